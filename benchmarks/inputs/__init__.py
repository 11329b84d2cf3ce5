"""What the cases work on. All of it is seeded, so that every run measures the same bytes."""
