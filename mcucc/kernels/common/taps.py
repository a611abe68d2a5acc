"""Depthwise convolutions and pools share generic/taps.h, which fills a table with the address of each tap."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from mcucc.ir import DType
from mcucc.ir.cost import Rereads
from mcucc.ir.step import Kernel, Step
from mcucc.kernels.common import bounds, channelwise, forms
from mcucc.kernels.common.layers import AveragePool, Spatial
from mcucc.kernels.common.shared_kernel import SharedKernel
from mcucc.kernels.common.steps import Params, clamp_params, window_step
from mcucc.util.integers import ceil_div


@dataclass(frozen=True)
class Taps:
    """One instruction set's use of the table."""

    isa: str
    stack: int
    pointer_bytes: int = 4
    pace: float = 1
    """The time that its cores take to fill the table, where a Cortex-M0+ takes 1."""

    def step(
        self, layer: Spatial, body: Kernel, params: Params, *, padding: int, pixels: int, block_cycles: int
    ) -> Step:
        """`body` computes a block of `pixels` in `block_cycles`, and `padding` is the value that padded taps read."""
        rows, columns, taps = layer.rows, layer.columns, layer.taps
        # Blocks in the middle of a row reuse the table of the block before. Others pay for each column and each tap.
        reused = max(0, len(forms.inner_outputs(columns)) // pixels - 2) * pixels
        row = 90 + 18 * rows.kernel + (columns.output - reused) * (60 + 20 * columns.kernel + 12 * taps)

        def cycles(count: int) -> int:
            blocks = ceil_div(count * columns.output, pixels)
            return round(self.pace * (70 + count * row + 30 * blocks)) + blocks * block_cycles

        variant = body.name.removeprefix(f"{self.isa}_")
        step = window_step(
            layer,
            SharedKernel("generic/taps", variant, {"body": body, "pixels": pixels}, self.stack, self.isa),
            {**channelwise.params(layer, padding), "body": params},
            cycles,
            scratch=self.pointer_bytes * (rows.kernel + pixels * taps),
            late=(pixels - 1) * layer.output_channels,
        )
        return replace(step, rereads=Rereads(layer.batches * ceil_div(rows.output * columns.output, pixels)))

    def pool(self, layer: Spatial, channel_cycles: int) -> Step | None:
        """A max or average pool of int8 values. A pool over the whole image is left to the portable kernel."""
        taps, channels = layer.taps, layer.input_channels
        if (
            layer.input.dtype is not DType.INT8
            or channels < 4
            or taps > channelwise.MOST_TAPS
            or forms.is_global(layer)
        ):
            return None
        averages, clamps = isinstance(layer, AveragePool), bounds.needs_clamp(layer)
        params: Params = {"channels": channels, "taps": taps, **clamp_params(layer)}
        if averages:
            # Rounding one up moves a mean of n values by less than 129 n / 2^24, which is below 1 / n up to n = 360.
            reciprocals = np.array([ceil_div(1 << 24, max(count, 1)) for count in range(taps + 1)], np.int32)
            params = {**params, "padding": channelwise.padding(layer, 0), "reciprocals": reciprocals}
        variant = ("average" if averages else "max") + "_clamped" * clamps
        body = SharedKernel("generic/pool", variant, {"averages": int(averages), "clamps": int(clamps)}, isa=self.isa)
        cycles = round(50 * self.pace) + channels * channel_cycles
        return self.step(layer, body, params, padding=0 if averages else -128, pixels=1, block_cycles=cycles)
