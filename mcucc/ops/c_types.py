"""How kernel templates spell the element types."""

from __future__ import annotations

from mcucc.graph import DType

_KIND_LETTERS = {"i": "s", "u": "u", "b": "u", "f": "f", "c": "c"}


def suffix(dtype: DType) -> str:
    """`s8`, `u8`, `f32` and so on, for a kernel's variant. A bool is a `u8` that is 0 or 1."""
    return f"{_KIND_LETTERS[dtype.numpy.kind]}{8 * dtype.itemsize}"


def c_type(dtype: DType) -> str:
    """The typedef of runtime_c/portable/common.h through which kernels reach a tensor."""
    return f"mcucc_{suffix(dtype)}"
