"""Depthwise convolutions and pools share taps.h, which fills a table with the address of each tap of a block."""

from __future__ import annotations

from mcucc.ir.step import Kernel, Step
from mcucc.kernels.common import channelwise, forms
from mcucc.kernels.common.layers import Spatial
from mcucc.kernels.common.steps import Params, window_step
from mcucc.kernels.thumb.blocks import block_count


def taps_step(layer: Spatial, body: Kernel, params: Params, *, padding: int, pixels: int, block_cycles: int) -> Step:
    """`padding` is the value that padded taps read."""
    rows, columns, taps = layer.rows, layer.columns, layer.taps
    # Blocks in the middle of a row reuse the table of the block before. Others pay for each column and each tap.
    reused = max(0, len(forms.inner_outputs(columns)) // pixels - 2) * pixels
    row = 90 + 18 * rows.kernel + (columns.output - reused) * (60 + 20 * columns.kernel + 12 * taps)
    return window_step(
        layer,
        Kernel("thumb/taps", body.name.removeprefix("thumb_"), {"body": body, "pixels": pixels}, stack=200),
        {**channelwise.params(layer, padding), "body": params},
        lambda count: 70 + count * row + block_count(layer, count, pixels) * (30 + block_cycles),
        scratch=4 * (rows.kernel + pixels * taps),
        late=(pixels - 1) * layer.output_channels,
    )
