"""The parts of a recurrent layer that have tuned kernels. The layer's own kernel calls them as inner loops."""

from __future__ import annotations

from dataclasses import dataclass

from mcucc.ir import Array, DType
from mcucc.ir.step import Field
from mcucc.kernels.common.arithmetic import Arithmetic
from mcucc.kernels.common.layers import Axis, Convolution
from mcucc.util.integers import round_up


def gate_stride(units: int) -> int:
    """Each gate's values are padded to this many, so that kernels can write whole blocks."""
    return round_up(units, 4)


@dataclass(frozen=True)
class Product:
    """One vector times a constant matrix for each gate, as in runtime_c/portable/recurrent/product.h.

    The matrices have one shape and one variant.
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
    def is_symmetric_int8(self) -> bool:
        """Whether it takes int8 to int16, with symmetric int8 weights and one non-zero multiplier for each gate."""
        return all(
            gate.variant == "s8_to_s16" and gate.scaling[0].size == 1 and gate.scaling[0].all() for gate in self.gates
        )

    def layers(self) -> list[Convolution]:
        """Returns each gate of a symmetric int8 product as a fully connected layer."""
        layers = []
        for gate in self.gates:
            fields, point = gate.filtering(), Axis(1, 1)
            assert fields
            sizes = 1, point, point, self.depth, self.rows
            layers.append(Convolution(gate.source, gate.output, *sizes, gate.clamp, **fields))
        return layers


@dataclass(frozen=True)
class LstmCells:
    """All that an integer LSTM does after its products. These are the fields of portable/recurrent/lstm_cells.h."""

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

    @property
    def params(self) -> dict[str, Field]:
        fields = {key: value for key, value in vars(self).items() if key != "dtype"}
        return {**fields, "stride": gate_stride(self.units)}
