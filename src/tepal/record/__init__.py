"""The typed, plain data that a run leaves behind. The report reads nothing else."""
