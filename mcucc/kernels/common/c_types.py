"""How kernel templates spell element types, the fields of their parameters, and includes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import is_dataclass
from typing import Any

import numpy as np

from mcucc.ir import DType
from mcucc.ir.step import Field, Kernel

_KIND_LETTERS = {"i": "s", "u": "u", "b": "u", "f": "f", "c": "c"}


def suffix(dtype: DType) -> str:
    """`s8`, `u8`, `f32` and so on, for a kernel's variant. A bool is a `u8` that is 0 or 1."""
    return f"{_KIND_LETTERS[dtype.numpy.kind]}{8 * dtype.itemsize}"


def c_type(dtype: DType) -> str:
    """The typedef of runtime_c/portable/core/common.h through which kernels reach a tensor."""
    return f"mcucc_{suffix(dtype)}"


def declarations(params: Mapping[str, Any]) -> str:
    """The fields of a C struct. A dataclass stands for the struct of its name."""

    def field_type(value: object) -> str:
        if isinstance(value, np.ndarray):
            return f"const {'float' if value.dtype.kind == 'f' else f'{value.dtype}_t'} *"
        if is_dataclass(value):
            return f"struct mcucc_{type(value).__name__.lower()} "
        return "float " if isinstance(value, float) else "int32_t "

    return "\n    ".join(f"{field_type(value)}{name};" for name, value in params.items())


def initializers(params: Mapping[str, Any]) -> dict[str, Field]:
    """The values for those fields."""
    return {name: vars(value) if is_dataclass(value) else value for name, value in params.items()}


def needs(header: str) -> Kernel:
    """A binding that includes a file of runtime_c/portable/."""
    return Kernel(f"portable/{header}")
