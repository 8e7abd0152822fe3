"""Study files, and the five built-in studies."""
