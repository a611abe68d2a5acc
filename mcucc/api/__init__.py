"""The functions of the Python API that join several packages."""

from __future__ import annotations

import os
from typing import Unpack

from mcucc.driver.build import Build, compile_within_budget, emit_build, loaded
from mcucc.driver.options import BuildOptions, Options
from mcucc.formats import Source
from mcucc.ir import Model
from mcucc.verify.self_test import make_self_test


def build(
    model: Source | Model, output: str | os.PathLike[str] | None = None, **options: Unpack[BuildOptions]
) -> Build:
    """Compiles a model, given as a path, as a file's bytes or loaded, and writes its files if `output` is a folder."""
    result = generate(model, Options.of(**options)).with_module().with_firmware()
    if output is not None:
        result.write(output)
    return result


def generate(model: Source | Model, options: Options) -> Build:
    """For the commands: all of a build but its firmware and module, so it needs no C compiler."""
    source, model = model, loaded(model)
    program = compile_within_budget(model, options)
    self_test = make_self_test(source, program, options) if options.self_test else None
    return emit_build(model, program, options, self_test)
