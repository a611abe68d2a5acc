"""Compiles TensorFlow Lite models to standalone, bit-exact C for Cortex-M."""

import os
from typing import Unpack

from mcucc.driver.build import Build, compile_within_budget, emit_build, loaded
from mcucc.driver.options import BuildOptions, Options
from mcucc.formats import Source, load
from mcucc.ir import Model
from mcucc.report import Report
from mcucc.report.inspection import inspect
from mcucc.util.errors import BudgetError, McuccError, ModelError, ToolError, UsageError, VerificationError
from mcucc.verify.self_test import make_self_test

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


def build(
    model: Source | Model, output: str | os.PathLike[str] | None = None, **options: Unpack[BuildOptions]
) -> Build:
    """Compiles a model, given as a path, as a file's bytes or loaded, and writes its files if `output` is a folder."""
    result = generate(model, Options.of(**options)).with_firmware()
    if output is not None:
        result.write(output)
    return result


def generate(model: Source | Model, options: Options) -> Build:
    """For the commands: all of a build but its firmware, so it needs no C compiler."""
    program = compile_within_budget(loaded(model), options)
    return emit_build(program, options, make_self_test(model, program, options) if options.self_test else None)
