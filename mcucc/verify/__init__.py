"""Checks a compiled model against a reference."""
