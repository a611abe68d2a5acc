"""The innermost loop of the general kernels with weights, for which instruction sets offer blocked forms."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from mcucc.graph import Array
from mcucc.step import Argument, Kernel, Step

if TYPE_CHECKING:
    from mcucc.ops.arithmetic import Arithmetic

RUN_CYCLES = 14


@dataclass(frozen=True)
class Dot:
    """An offer is an inline function like runtime_c/portable/dot.h, with the binding `lanes`.

    Its Step's one argument is the weights, and its cycles are for all channels at one tap.
    """

    arithmetic: Arithmetic
    depth: int
    """Every run is a multiple of this long, and starts at one."""
    group: int
    """So many output channels in a row read the same inputs."""

    def takes(self, lanes: int) -> bool:
        return self.group % lanes == 0 or self.group == self.arithmetic.channels

    def blocks(self, lanes: int) -> Array:
        """Constant weights as [block, position, lane], with filters of zeros to fill the last block."""
        filters = np.pad(self.arithmetic.filters, ((0, -self.arithmetic.channels % lanes), (0, 0)))
        return filters.reshape(-1, lanes, filters.shape[1]).transpose(0, 2, 1)

    def step(self, source: str, lanes: int, weights: Argument, cycles: float, *, spread: bool = False) -> Step:
        """`cycles` is for one input in all lanes. With `spread` each lane has an input of its own."""
        variant = f"{self.arithmetic.variant}_{'spread' if spread else 'x'}{lanes}"
        kernel = Kernel(source, variant, {**self.arithmetic.bindings, "lanes": lanes, "spread": int(spread)})
        blocks = -(-self.arithmetic.channels // lanes)
        return Step(kernel, None, (weights,), cycles=round(blocks * (RUN_CYCLES + self.depth * cycles)))

    def portable(self, lanes: int, weights: Argument, *, spread: bool = False) -> Step:
        return self.step("portable/dot", lanes, weights, 6 + (5 if spread else 4) * lanes, spread=spread)
