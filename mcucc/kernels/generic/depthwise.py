"""Depthwise convolutions with a depth multiplier of 1, and pools."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from mcucc.ir.cost import Rereads
from mcucc.ir.step import Binding, Kernel, Scratch, Step, table
from mcucc.kernels import offers
from mcucc.kernels.common import channelwise, forms
from mcucc.kernels.common.layers import AveragePool, Depthwise, MaxPool, Spatial
from mcucc.kernels.common.steps import Params, window_step
from mcucc.kernels.common.taps import Taps
from mcucc.kernels.generic.blocks import best_block
from mcucc.kernels.generic.packing import in_groups
from mcucc.kernels.generic.scaling import scaled
from mcucc.targets.target import Isa, Target
from mcucc.util.integers import ceil_div

MOST_PIXELS = 4
"""With four channels, their sums take 16 registers."""


def _taps(target: Target) -> Taps:
    return Taps(Isa.GENERIC, stack=304, pointer_bytes=target.processor.architecture.pointer_bytes, pace=0.55)


@offers(Isa.GENERIC, Depthwise)
def any_window(given: Depthwise, target: Target) -> Step | None:
    fits = given.input_channels == given.output_channels >= 4 and given.taps <= channelwise.MOST_TAPS
    if not fits or not (prepared := scaled(given, target)):
        return None
    layer = prepared.layer
    groups = in_groups(channelwise.by_columns(layer), 4)
    layout = f"{len(groups)} groups x {layer.taps} taps, column by column, x 4 channels, from the last channels."
    weights = table(groups.astype(np.int8), "weights", layout)
    params: Params = {"weights": weights, "taps": layer.taps, "channels": prepared.channels()}

    def step(pixels: int) -> Step:
        body = Kernel("generic/depthwise", prepared.variant(str(pixels)), {"pixels": pixels, "scale": prepared.kernel})
        # A tap takes 4 loads of weights and 3 for the loop; in each pixel, 2 for its address and 3 for each channel.
        group = 40 + 4 * pixels * (3 + prepared.cycles) + layer.taps * (7 + 14 * pixels)
        cycles = 40 + len(groups) * group
        return _taps(target).step(
            layer, body, params, padding=layer.input.zero_point, pixels=pixels, block_cycles=cycles
        )

    return best_block([step(pixels) for pixels in range(1, MOST_PIXELS + 1)], target)


@offers(Isa.GENERIC, Depthwise)
def three_by_three(given: Depthwise, target: Target) -> Step | None:
    rows, columns, stride = given.rows, given.columns, given.columns.stride
    inner_end = forms.inner_outputs(columns).stop
    is_3x3 = all(
        axis.span == axis.kernel == 3 and max(axis.padding, axis.padding_after) < 2 for axis in (rows, columns)
    )
    fits = is_3x3 and stride <= 2 and inner_end > 0 and given.input_channels == given.output_channels
    if not fits or not (prepared := scaled(given, target)):
        return None
    layer = prepared.layer
    params: Params = {
        **layer.geometry,
        "zero_point": layer.input.zero_point,
        "inner_end": inner_end,
        "weights": table(channelwise.by_columns(layer).astype(np.int8), "weights", "By channel, column and row."),
        "channels": prepared.channels(),
    }
    # An output takes 18 for its products, 6 for each new column, and 2 for the loop.
    row = 130 + layer.output_channels * (40 + columns.output * (20 + 6 * stride + prepared.cycles))
    bindings: dict[str, Binding] = {"stride": stride, "scale": prepared.kernel}
    kernel = Kernel("generic/depthwise_3x3", prepared.variant(f"s{stride}"), bindings, stack=352)
    step = window_step(layer, kernel, params, lambda count: 40 + count * row, scratch=0)
    arguments = tuple(each for each in step.arguments if not isinstance(each, Scratch))
    return replace(step, arguments=arguments, rereads=Rereads(layer.batches * rows.output))


def pool(layer: Spatial, target: Target) -> Step | None:
    return _taps(target).pool(layer, 4 + 9 * isinstance(layer, AveragePool) + ceil_div(13 * layer.taps, 4))


offers(Isa.GENERIC, MaxPool)(pool)
offers(Isa.GENERIC, AveragePool)(pool)
