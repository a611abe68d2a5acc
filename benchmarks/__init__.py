"""Measures what compiled models cost on emulated chips. README.md describes the method."""
