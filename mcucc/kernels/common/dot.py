"""The innermost loop of the general kernels with weights, for which instruction sets offer blocked forms."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mcucc.ir import Array, DType
from mcucc.ir.step import Argument, Binding, Kernel, Step
from mcucc.kernels.common.arithmetic import Arithmetic

RUN_CYCLES = 14
ASSEMBLY_STACK = 144


def assembly_run(source: str, itemsize: int) -> Kernel:
    """An instruction set's dot.S, for inputs of this many bytes."""
    return Kernel(source, str(8 * itemsize), {"bytes": itemsize})


@dataclass(frozen=True)
class Dot:
    """An offer is an inline function like runtime_c/portable/core/dot.h, with the binding `lanes`.

    Its Step's one argument is the weights, and its cycles are for all channels at one tap.
    """

    arithmetic: Arithmetic
    depth: int
    """Every run is a multiple of this long, and starts at one."""
    group: int
    """So many output channels in a row read the same inputs."""

    def takes(self, lanes: int) -> bool:
        return self.group % lanes == 0 or self.group == self.arithmetic.channels

    @property
    def fills_eight(self) -> bool:
        return self.takes(8) and self.arithmetic.channels > 4

    @property
    def is_plain_integer(self) -> bool:
        """An integer layer whose channels share their inputs, with symmetric int8 weights."""
        arithmetic, weights = self.arithmetic, self.arithmetic.weights
        return not (arithmetic.is_float or arithmetic.axis or weights.zero_point) and weights.dtype is DType.INT8

    def blocks(self, lanes: int) -> Array:
        """Constant weights as [block, position, lane], with filters of zeros to fill the last block."""
        filters = np.pad(self.arithmetic.filters, ((0, -self.arithmetic.channels % lanes), (0, 0)))
        return filters.reshape(-1, lanes, filters.shape[1]).transpose(0, 2, 1)

    def step(self, source: str, lanes: int, weights: Argument, cycles: float, form: str = "", **own: Binding) -> Step:
        """`cycles` is for one input in all lanes, and `form` tells apart kernels whose `own` bindings differ."""
        variant = f"{self.arithmetic.variant}_{form or f'x{lanes}'}"
        kernel = Kernel(
            source,
            variant,
            {**self.arithmetic.blocked(lanes), **own},
            stack=ASSEMBLY_STACK if "run" in own else 0,
        )
        blocks = -(-self.arithmetic.channels // lanes)
        return Step(kernel, None, (weights,), cycles=round(blocks * (RUN_CYCLES + self.depth * cycles)))

    def portable(self, lanes: int, weights: Argument) -> Step:
        return self.step("portable/core/dot", lanes, weights, 6 + 4 * lanes, spread=0)

    def assembly(self, source: str, cycles: float) -> Step:
        """Through runtime_c/portable/core/assembly_dot.h."""
        arithmetic, size = self.arithmetic, self.arithmetic.source.dtype.itemsize
        part = "int32_t" if arithmetic.wide else arithmetic.sum_type
        own: dict[str, Binding] = {"Part": part, "Weight": "float" if arithmetic.is_float else "int8_t"}
        own["run"] = assembly_run(source, size)
        return self.step("portable/core/assembly_dot", 8, arithmetic.stored(self.blocks(8)), cycles, form="", **own)
