"""The stages from a table to a final model. `tepal.pipeline` puts them in order."""
