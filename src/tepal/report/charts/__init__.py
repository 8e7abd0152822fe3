"""Vega-Lite specs as plain dicts."""
