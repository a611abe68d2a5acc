"""The constants of a float layer, and their layout for runtime_c/fpu/line.S."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mcucc.ir import Array, DType
from mcucc.ir.step import table
from mcucc.kernels import Unmet
from mcucc.kernels.common.arithmetic import Arithmetic
from mcucc.util.integers import round_up

VECTOR_BYTES = 16


@dataclass(frozen=True)
class Filters:
    weights: Array
    """A row for each output channel, of float32, float16 or int8."""
    scales: Array
    biases: Array

    @staticmethod
    def of(arithmetic: Arithmetic) -> Filters | Unmet:
        weights, bias, channels = arithmetic.weights, arithmetic.bias, arithmetic.channels
        if not weights.is_constant or (bias and not bias.is_constant):
            return Unmet("its weights or biases are computed at run time")
        if weights.dtype not in (DType.FLOAT32, DType.FLOAT16, DType.INT8):
            return Unmet(f"it is a float layer with {weights.dtype} weights")
        scales = np.broadcast_to(np.array(arithmetic.scales or 1, np.float32), channels)
        return Filters(arithmetic.filters, scales, bias.value.ravel() if bias else np.zeros(channels, np.float32))

    @staticmethod
    def stacked(parts: Sequence[Filters], channels: int) -> Filters:
        """Returns one layer, in which filters of zeros fill up each part to this many channels."""

        def joined(arrays: Sequence[Array]) -> Array:
            return np.concatenate([np.pad(a, [(0, channels - len(a))] + [(0, 0)] * (a.ndim - 1)) for a in arrays])

        return Filters(*(joined([getattr(part, name) for part in parts]) for name in ("weights", "scales", "biases")))

    @property
    def weight_bytes(self) -> int:
        return self.weights.itemsize

    def packed(self, size: int, groups: int = 1) -> Array:
        """Returns blocks of `size` filters. Each group of channels has blocks of its own."""
        channels = len(self.weights) // groups
        starts = np.minimum(np.arange(0, channels, size), channels - size)
        blocks = (np.arange(groups)[:, None] * channels + starts).reshape(-1, 1) + np.arange(size)
        filling = weights_stride(size, self.weight_bytes) - size
        weights = np.pad(self.weights[blocks].transpose(0, 2, 1), ((0, 0), (0, 0), (0, filling)))
        floats = {"scales": self.scales} if self.weight_bytes == 1 else {}
        floats["biases"] = self.biases
        data = np.hstack([_words(each) for each in (weights, *(each[blocks] for each in floats.values()))]).ravel()
        # Helium loads a whole vector, even for fewer than four filters.
        data = np.pad(data, (0, max(0, VECTOR_BYTES // 4 - size)))
        layout = (
            f"{len(blocks)} blocks x [{weights.shape[1]} positions x {weights.shape[2]} {weights.dtype} weights, "
            f"{', '.join(f'{size} {name}' for name in floats)}]."
        )
        return table(data.view(np.float32) if self.weight_bytes == 4 else data, "weights", layout)


def weights_stride(size: int, weight_bytes: int) -> int:
    """The weights that a block of `size` filters has for one position. An FPU loads float16 values in pairs."""
    return round_up(size, 2) if weight_bytes == 2 else size


def _words(blocks: Array) -> Array:
    """Returns a row of words for each block, with zeros to fill the last."""
    data = np.ascontiguousarray(blocks).reshape(len(blocks), -1).view(np.uint8)
    return np.ascontiguousarray(np.pad(data, ((0, 0), (0, -data.shape[1] % 4)))).view(np.uint32)
