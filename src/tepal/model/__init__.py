"""The saved file and the predictor. Nothing here needs a training library."""
