"""The C kernel library."""
