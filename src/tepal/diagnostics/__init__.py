"""What the report shows of the table and the models, computed as plain data."""
