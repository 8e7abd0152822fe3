"""What the three network families share: layers, one training loop, and the fitted model."""
