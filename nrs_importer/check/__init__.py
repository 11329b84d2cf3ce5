"""`nrs check`: read everything, apply every check, and report in a form fit for a bug report."""
