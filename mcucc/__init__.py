"""Compiles TensorFlow Lite models to standalone, bit-exact C for Cortex-M."""

from mcucc.api import Build, build, inspect
from mcucc.errors import BudgetError, McuccError, ModelError, ToolError, UsageError, VerificationError
from mcucc.formats import load
from mcucc.graph import Model
from mcucc.options import BuildOptions, Options
from mcucc.report import Report

__all__ = [
    "BudgetError",
    "Build",
    "BuildOptions",
    "McuccError",
    "Model",
    "ModelError",
    "Options",
    "Report",
    "ToolError",
    "UsageError",
    "VerificationError",
    "build",
    "inspect",
    "load",
]
