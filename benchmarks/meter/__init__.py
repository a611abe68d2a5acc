"""Counts the cycles, flash and RAM of any C program on an emulated core."""
