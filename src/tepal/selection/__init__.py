"""From out-of-fold predictions to a ranking, a choice and a bias-corrected estimate."""
