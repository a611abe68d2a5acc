"""What `mcucc inspect` knows about a model, as one value, and its views."""

from mcucc.report.value import Report

__all__ = ["Report"]
