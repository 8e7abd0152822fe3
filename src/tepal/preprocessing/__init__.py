"""Typed columns to the numbers that a model sees, fitted on the training rows of a fold."""
