"""Loops, branches, variables and the user's own operators."""
