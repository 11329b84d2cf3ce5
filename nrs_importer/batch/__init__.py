"""Many packages, each in a process that may die: naming, resuming, progress and the summary."""
