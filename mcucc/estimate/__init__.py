"""Estimates how long a model takes on a chip, and how large its code is, without a C compiler.

A kernel counts its cycles for one core and for memory that never waits. kernels.toml says how other cores compare, and
waiting.py adds the waits for flash. docs/internals/estimates.md explains the method.
"""
