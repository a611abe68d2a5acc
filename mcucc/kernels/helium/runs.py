"""Depthwise convolutions and pools share runs.h, which cuts each row into runs of pixels that are padded alike."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mcucc.ir import Array
from mcucc.ir.step import Kernel, Step
from mcucc.kernels.common import channelwise, forms
from mcucc.kernels.common.layers import Spatial
from mcucc.kernels.common.steps import Params, window_step
from mcucc.util.integers import ceil_div


@dataclass(frozen=True)
class Groups:
    """A layer's channels, in groups that fill a vector. The first two overlap if the channels do not divide evenly."""

    layer: Spatial
    lanes: int

    @property
    def count(self) -> int:
        return ceil_div(self.layer.input_channels, self.lanes)

    @property
    def masked(self) -> int:
        return int(self.layer.input_channels < self.lanes)

    @property
    def first_step(self) -> int:
        return self.layer.input_channels - (self.count - 1) * self.lanes

    @property
    def channels(self) -> Array:
        """The channel in each lane of each group. Masked lanes repeat the last one."""
        starts = np.maximum(self.first_step + self.lanes * np.arange(-1, self.count - 1), 0)
        return np.asarray(np.minimum(starts[:, None] + np.arange(self.lanes), self.layer.input_channels - 1))

    def params(self, packed: Array | None) -> Params:
        skip = (self.layer.columns.stride - 1) * self.layer.input_channels
        return {"packed": packed, "first_step": self.first_step, "count": self.count, "skip": skip}

    def step(self, body: Kernel, params: Params, padding: int, group_cycles: int) -> Step:
        """`padding` is the value that padded taps read."""
        layer = self.layer
        rows, columns, channels = layer.rows, layer.columns, layer.input_channels
        inner = forms.inner_outputs(columns)
        longest = (channelwise.padding_bytes(layer) - channels) // (columns.stride * channels) + 1
        fields = {**channelwise.params(layer, padding), "longest": longest, "body": params}
        runs = columns.output - len(inner) + bool(inner)
        # C finds each kernel row once for an output row, and fills the table of taps once for each run.
        tables = 25 + 12 * rows.kernel + runs * (45 + 10 * columns.kernel + 7 * layer.taps)
        row_cycles = tables + columns.output * (5 + self.count * (5 + group_cycles))
        kernel = Kernel("helium/runs", body.name.removeprefix("helium_"), {"body": body}, stack=192)
        return window_step(
            layer,
            kernel,
            fields,
            lambda count: 30 + count * row_cycles,
            scratch=4 * (rows.kernel + layer.taps),
            passes=layer.pixels,
        )
