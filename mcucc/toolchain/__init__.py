"""Finds a C compiler, builds firmware, and reads its sizes back."""
