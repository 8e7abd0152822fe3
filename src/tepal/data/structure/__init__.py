"""How rows belong together: in subjects, in time, in runs of the file, or as copies."""
