"""Read a file, decide what its columns are, and check it."""
