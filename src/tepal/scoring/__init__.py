"""Figures with their uncertainty. NumPy only, since a saved model uses them too."""
