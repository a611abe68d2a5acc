"""Kernels for plain Thumb: Cortex-M0, M0+ and M3."""
