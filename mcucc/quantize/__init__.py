"""Turns a float Graph and samples of its input into an integer Graph. quantizer.py has the order of the work."""
