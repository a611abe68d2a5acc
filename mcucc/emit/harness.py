"""The serial harness as portable source, for the user's own firmware. mcucc's firmware is made of the same parts."""

from __future__ import annotations

import re
from collections.abc import Mapping

from mcucc.emit.fingerprint import fingerprint
from mcucc.emit.options import CodeOptions
from mcucc.emit.templates import fill
from mcucc.ir import Tensor
from mcucc.ir.program import Program
from mcucc.targets import BOARDS_FOLDER

USER_TIMER = 4
"""The protocol's number for the timer that the user's firmware supplies."""


def harness_sources(
    program: Program, options: CodeOptions, custom: Mapping[str, str], values: Mapping[str, object]
) -> dict[str, str]:
    """By file name. `custom` are the user's own sources, which count for the fingerprint."""
    name = options.name
    parts = {f"{part}_h": _pasted(f"{part}.h") for part in ("tensor", "frame", "protocol")}
    glue = model_glue(name, program, fingerprint(program, custom), linkage="static ")
    board_name = options.hardware.name[:40] if options.hardware else options.cpu
    return {
        f"{name}_harness.h": fill("harness/harness.h", **values),
        f"{name}_harness.c": fill(
            "harness/harness.c", glue=glue, board_name=board_name, timer_kind=USER_TIMER, **parts, **values
        ),
    }


def model_glue(name: str, program: Program, identity: bytes, linkage: str = "") -> str:
    """The C that gives the model's tensors and functions the names which the harness uses."""
    return fill("harness/model", name=name, program=program, fingerprint=identity, linkage=linkage, element=_element)


def _pasted(file: str) -> str:
    """A file of boards/harness/ without its opening comment and its includes, which are about that folder."""
    text = (BOARDS_FOLDER / "harness" / file).read_text(encoding="utf-8")
    return re.sub(r"#include .*\n", "", text.partition("*/")[2]).lstrip()


def _element(tensor: Tensor) -> str:
    """How the demo prints the tensor: complex numbers as pairs, and other floats than float32 as their bits."""
    dtype = tensor.dtype.numpy
    if dtype.name in ("float32", "complex64"):
        return "4, KIND_FLOAT"
    return f"{min(dtype.itemsize, 8)}, {'KIND_SIGNED' if dtype.kind == 'i' else 'KIND_UNSIGNED'}"
