"""Jinja templates for everything that is generated."""
