"""Folds, the schedule of fits, and the workers that run them."""
