"""Element types, under the schema's names."""

from __future__ import annotations

from enum import Enum, auto
from functools import cached_property
from typing import Any

import numpy as np


class DType(Enum):
    FLOAT32 = auto()
    FLOAT16 = auto()
    FLOAT64 = auto()
    INT4 = auto()
    INT8 = auto()
    INT16 = auto()
    INT32 = auto()
    INT64 = auto()
    UINT8 = auto()
    UINT16 = auto()
    UINT32 = auto()
    UINT64 = auto()
    BOOL = auto()
    COMPLEX64 = auto()
    COMPLEX128 = auto()
    STRING = auto()
    RESOURCE = auto()
    VARIANT = auto()

    def __str__(self) -> str:
        return self.name.lower()

    @property
    def is_numeric(self) -> bool:
        return self not in (DType.STRING, DType.RESOURCE, DType.VARIANT)

    @cached_property
    def numpy(self) -> np.dtype[Any]:
        """How `Tensor.data` holds it: int4 unpacked to int8, and what is no number as raw bytes."""
        return np.dtype("int8" if self is DType.INT4 else str(self) if self.is_numeric else "uint8")

    @cached_property
    def itemsize(self) -> int:
        return self.numpy.itemsize

    @property
    def limits(self) -> tuple[int, int]:
        """The least and greatest value of an integer type."""
        return (-8, 7) if self is DType.INT4 else (int(np.iinfo(self.numpy).min), int(np.iinfo(self.numpy).max))

    @staticmethod
    def of(dtype: np.dtype[Any]) -> DType:
        return DType[dtype.name.upper()]


# The numbers by which generated C names a type. Users' functions depend on them.
TYPE_CODES = {
    DType.FLOAT32: 0,
    DType.FLOAT16: 1,
    DType.INT32: 2,
    DType.UINT8: 3,
    DType.INT64: 4,
    DType.BOOL: 6,
    DType.INT16: 7,
    DType.COMPLEX64: 8,
    DType.INT8: 9,
    DType.FLOAT64: 10,
    DType.UINT64: 12,
    DType.UINT32: 15,
    DType.UINT16: 16,
}
