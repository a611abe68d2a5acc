"""Errors, limits, sizes, names and progress: what every other package may use."""
