"""Operators that select, reorder or repeat elements without changing their values."""
