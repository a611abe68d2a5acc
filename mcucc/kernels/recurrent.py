"""The parts of a recurrent layer that have tuned kernels. The layer's own kernel calls their Steps."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from mcucc.graph import Array, DType
from mcucc.step import Field

if TYPE_CHECKING:
    from mcucc.ops.arithmetic import Arithmetic


def gate_stride(units: int) -> int:
    """Each gate's values are padded to this many, so that kernels can write whole blocks."""
    return units + -units % 4


@dataclass(frozen=True)
class Product:
    """One vector times a constant matrix for each gate, as in runtime_c/portable/product.h.

    The matrices have one shape and one variant. A Step's arguments are a Scratch for `work`, or nothing.
    """

    gates: tuple[Arithmetic, ...]

    @property
    def rows(self) -> int:
        return self.gates[0].weights.shape[0]

    @property
    def depth(self) -> int:
        return self.gates[0].weights.shape[1]

    @property
    def macs(self) -> int:
        return len(self.gates) * self.rows * self.depth

    @property
    def outputs(self) -> int:
        return len(self.gates) * gate_stride(self.rows)

    @property
    def is_plain_int8(self) -> bool:
        """It takes int8 to int16, with symmetric int8 weights and one multiplier for each gate."""
        return all(gate.variant == "s8_to_s16" and len(gate.scaling[0]) == 1 for gate in self.gates)

    def scalings(self) -> list[tuple[int, int]]:
        """The multiplier and shift of each gate of a plain int8 product."""
        return [(int(gate.scaling[0][0]), int(gate.scaling[1][0])) for gate in self.gates]

    def padded(self, depth_multiple: int) -> tuple[Array, Array]:
        """Its weights as [gate, row, depth] and its biases, into which the input's zero point is folded."""
        weights = np.array([gate.weights.value for gate in self.gates])
        biases = np.array([gate.bias.value.ravel() if gate.bias else np.zeros(self.rows) for gate in self.gates])
        biases = biases.astype(np.int64) - self.gates[0].source.zero_point * weights.sum(axis=2, dtype=np.int64)
        rows = (0, 0), (0, -self.rows % 4)
        return np.pad(weights, (*rows, (0, -self.depth % depth_multiple))), np.pad(biases, rows)


@dataclass(frozen=True)
class LstmCells:
    """All that an integer LSTM does after its products. These are the fields of runtime_c/portable/lstm_cells.h."""

    dtype: DType
    units: int
    input_scaling: tuple[int, int]
    output_scaling: tuple[int, int]
    zero_point: int
    cell_limit: int
    """The cell state is clipped to this and its negative; 32768 if it only saturates."""
    tanh_scaling: tuple[int, int]
    """The factor and the right shift that take the cell state to 3 times Q3.12."""
    table: Array
    """For sigmoid.h."""

    @property
    def params(self) -> dict[str, Field]:
        fields = {key: value for key, value in vars(self).items() if key != "dtype"}
        return {**fields, "stride": gate_stride(self.units)}
