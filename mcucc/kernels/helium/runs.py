"""What depthwise convolutions and pools share: a window that slides over groups of channels."""

from __future__ import annotations

from dataclasses import asdict, dataclass

import numpy as np

from mcucc.graph import Array
from mcucc.kernels import forms
from mcucc.kernels.layers import Spatial
from mcucc.kernels.steps import Params, window_step
from mcucc.step import Kernel, Step

PADDING_BYTES = 512
"""Padded taps read a constant. Its size is a multiple of this, so that layers share it."""


@dataclass(frozen=True)
class Groups:
    layer: Spatial
    lanes: int

    @property
    def count(self) -> int:
        return -(-self.layer.input_channels // self.lanes)

    @property
    def taps(self) -> int:
        return self.layer.rows.kernel * self.layer.columns.kernel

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

    def params(self, stream: Array | None) -> Params:
        skip = (self.layer.columns.stride - 1) * self.layer.input_channels
        return {"stream": stream, "first_step": self.first_step, "count": self.count, "skip": skip}

    @property
    def padding_bytes(self) -> int:
        return self.layer.input_channels + -self.layer.input_channels % PADDING_BYTES

    def padding(self, value: int) -> Array | None:
        is_padded = any(axis.padding or axis.padding_after for axis in (self.layer.rows, self.layer.columns))
        return np.full(self.padding_bytes, value, np.int8) if is_padded else None

    def step(self, body: Kernel, params: Params, padding: int, group_cycles: int) -> Step:
        """`padding` is the value that padded taps read."""
        layer = self.layer
        rows, columns, channels = layer.rows, layer.columns, layer.input_channels
        inner = forms.inner_outputs(columns)
        fields: Params = {
            "rows": asdict(rows),
            "columns": asdict(columns),
            "channels": channels,
            "inner_first": inner.start,
            "inner_end": inner.stop,
            "padding": self.padding(padding),
            "longest": (self.padding_bytes - channels) // (columns.stride * channels) + 1,
            "body": params,
        }
        runs = columns.output - len(inner) + bool(inner)
        tables = 25 + 12 * rows.kernel + runs * (45 + 10 * columns.kernel + 7 * self.taps)
        row_cycles = tables + columns.output * (5 + self.count * (5 + group_cycles))
        kernel = Kernel("helium/runs", body.name.removeprefix("helium_"), {"body": body}, stack=192)
        return window_step(
            layer, kernel, fields, lambda count: 30 + count * row_cycles, scratch=4 * (rows.kernel + self.taps)
        )
