"""The API and the web page of a saved model. Needs no training library."""
