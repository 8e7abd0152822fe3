"""Folds, successive halving and the time budget: which settings are fitted on which rows."""
