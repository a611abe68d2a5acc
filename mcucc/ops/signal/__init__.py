"""Fourier transforms, and TFLM's Signal library."""
