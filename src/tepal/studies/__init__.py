"""The study file, which holds everything that a run can be told, and the built-in studies."""
