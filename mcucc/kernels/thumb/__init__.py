"""Kernels for Thumb without extensions: Cortex-M0, M0+ and M3."""
