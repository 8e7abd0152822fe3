"""Cells to typed columns: their kinds, the class, the audit and the structure of the rows."""
