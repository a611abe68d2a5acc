"""The dot product is the inner loop of the portable kernels with weights. Each instruction set offers its own."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mcucc.ir import Array, DType
from mcucc.ir.step import Argument, Binding, Kernel
from mcucc.kernels.common.arithmetic import Arithmetic
from mcucc.kernels.common.inner_loop import InnerLoop
from mcucc.util.integers import ceil_div

RUN_CYCLES = 14
"""The cost of setting up the loop's pointers and count, once for each run of adjacent inputs."""
ASSEMBLY_STACK = 144


def assembly_run(source: str, itemsize: int) -> Kernel:
    """Returns an instruction set's dot.S, for inputs of this many bytes."""
    return Kernel(source, str(8 * itemsize), {"bytes": itemsize})


@dataclass(frozen=True)
class Dot:
    """A request for a dot product. An offer is an inline function like runtime_c/portable/core/dot.h.

    It sums several output channels at once, and its binding `lanes` says how many. Its cycles are for all channels at
    one position of the window.
    """

    arithmetic: Arithmetic
    depth: int
    """Every run is a multiple of this long, and starts at one."""
    group: int
    """So many output channels in a row read the same inputs."""
    may_pad: bool = True
    """Whether filters of zeros may fill up a last block. They take flash."""

    def takes(self, lanes: int) -> bool:
        return self.group % lanes == 0 or (self.may_pad and self.group == self.arithmetic.channels)

    @property
    def suits_eight_lanes(self) -> bool:
        return self.takes(8) and self.arithmetic.channels > 4

    @property
    def has_symmetric_int8_filters(self) -> bool:
        """Whether it is an integer layer, not depthwise, whose weights are int8 with no zero point."""
        arithmetic, weights = self.arithmetic, self.arithmetic.weights
        return not (arithmetic.is_float or arithmetic.axis or weights.zero_point) and weights.dtype is DType.INT8

    def blocks(self, lanes: int) -> Array:
        """Returns constant weights as [block, position, lane], with filters of zeros to fill the last block."""
        filters = np.pad(self.arithmetic.filters, ((0, -self.arithmetic.channels % lanes), (0, 0)))
        return filters.reshape(-1, lanes, filters.shape[1]).transpose(0, 2, 1)

    def interleaved(self, lanes: int) -> Array:
        """Returns those blocks as they go to flash."""
        return self.arithmetic.stored(self.blocks(lanes), "block of filters, position in the filter, and filter")

    def loop(
        self, source: str, lanes: int, weights: Argument, cycles: float, form: str = "", **own: Binding
    ) -> InnerLoop:
        """`cycles` is for one input in all lanes, and `form` tells apart kernels whose `own` bindings differ."""
        variant = f"{self.arithmetic.variant}_{form or f'x{lanes}'}"
        kernel = Kernel(
            source,
            variant,
            {**self.arithmetic.blocked(lanes), **own},
            stack=ASSEMBLY_STACK if "run" in own else 0,
        )
        blocks = ceil_div(self.arithmetic.channels, lanes)
        return InnerLoop(kernel, None, round(blocks * (RUN_CYCLES + self.depth * cycles)), weights=weights)

    def portable(self, lanes: int, weights: Argument) -> InnerLoop:
        # An input costs its load and the loop's branch, and each lane a load and a multiply-accumulate.
        return self.loop("portable/core/dot", lanes, weights, 6 + 4 * lanes, spread=0)

    def assembly(self, source: str, cycles: float) -> InnerLoop:
        """Returns a loop that calls an assembly function, through runtime_c/portable/core/assembly_dot.h."""
        arithmetic, size = self.arithmetic, self.arithmetic.source.dtype.itemsize
        part = "int32_t" if arithmetic.wide else arithmetic.sum_type
        own: dict[str, Binding] = {"Part": part, "Weight": "float" if arithmetic.is_float else "int8_t"}
        own["run"] = assembly_run(source, size)
        return self.loop("portable/core/assembly_dot", 8, self.interleaved(8), cycles, form="", **own)
