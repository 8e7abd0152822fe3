"""A run's folder: the record, the other files, and how they are replaced safely."""
