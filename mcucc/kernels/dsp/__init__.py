"""Kernels for the DSP extension: Cortex-M4, M7 and M33."""
