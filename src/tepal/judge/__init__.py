"""Turn held-out scores into a ranking, a choice and an honest estimate."""
