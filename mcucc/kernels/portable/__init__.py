"""Blocked kernels in C99, for any CPU."""
