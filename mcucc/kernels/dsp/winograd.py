"""3x3 convolutions by Winograd's F(2x2, 3x3) in integers, which is faster but needs kilobytes of scratch."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from mcucc.ir import Array
from mcucc.ir.step import Kernel, Resumable, Step, table
from mcucc.kernels.common.layers import Convolution
from mcucc.kernels.common.steps import Params, padding_table, window_step
from mcucc.kernels.dsp.chunks import pieces
from mcucc.kernels.dsp.packing import BLOCK, blocks_of, words_of
from mcucc.kernels.dsp.scaling import Rounding, Scaling, activation, activation_cycles
from mcucc.kernels.dsp.tuning import issues_in_pairs
from mcucc.targets.target import Target
from mcucc.util.integers import ceil_div

MOST_CHANNELS = 256
"""The terms add up to four times a filter's sum, which is then below 2^28 whatever the weights."""
BATCHES = range(4, 17, 2)
"""The numbers of tiles, of 2x2 outputs each, that may share one transformation of the weights."""
# Among the 18 pairs of weights of four input channels, as 9 * (channels 1 and 3) + tap: the two in each word.
WORD_PAIRS = [(0, 1), (2, 6), (7, 8), (3, 4), (5, 14), (9, 10), (11, 15), (16, 17), (12, 13)]


def winograd(layer: Convolution, scaling: Scaling, target: Target, most_scratch: int) -> Step | None:
    rows, columns, depth, channels = layer.rows, layer.columns, layer.input_channels, layer.output_channels
    is_3x3 = all(axis.kernel == axis.span == 3 and axis.stride == 1 for axis in (rows, columns))
    if (
        not is_3x3
        or depth % 4
        or depth > MOST_CHANNELS
        or channels < BLOCK
        or scaling.rounding is not Rounding.TWO_MULTIPLIES
    ):
        return None
    tiles = ceil_div(columns.output, 2)

    def scratch(batch: int) -> int:
        # The terms of the tiles and of four filters, 128 sums, each tile's address, and room for unwanted outputs.
        return (batch + 4) * 32 * depth + 512 + 12 * batch + channels

    def block_cycles(size: int) -> int:
        """Four filters on so many tiles."""
        # tile_product.S takes 16 cycles for two channels of a term, and 730 to turn 16 terms into 32 outputs.
        # For each input channel, tile_filters.S takes 119 cycles and tile_inputs.S 54.
        term = 8 * depth + (19 if depth <= 32 else 24 + 8 * ceil_div(depth, 32))
        return 145 + 119 * depth + ceil_div(size, 2) * (16 * term + 730)

    def cycles(count: int, batch: int) -> int:
        tile_rows, outputs = ceil_div(count, 2), count * columns.output * channels
        block = sum(n * block_cycles(size) for n, size in pieces(tile_rows * tiles, batch))
        patches = tile_rows * (tiles * (220 + 54 * depth) + 2 * (150 + 36 * depth))
        return 80 + patches + ceil_div(channels, BLOCK) * block + activation_cycles(layer, outputs)

    # More than one row of tiles would be wasted when rows are streamed.
    batches = [batch for batch in BATCHES if scratch(batch) <= most_scratch and batch <= max(tiles + 1, BATCHES[0])]
    if not batches:
        return None
    batch = min(batches, key=lambda batch: cycles(2, batch))
    product = Kernel(
        "dsp/winograd/tile_product", str(depth), {"channels": depth, "dual_issue": int(issues_in_pairs(target))}
    )
    kernel = Kernel("dsp/winograd/winograd", str(depth), {"channels": depth, "product": product}, stack=296)
    params: Params = {
        **layer.geometry,
        "output_channels": channels,
        "zero_point": layer.output.zero_point,
        "batch": batch,
        "blocks": _blocks(layer, scaling),
        "padding": padding_table(4 * depth, layer.input.zero_point),
        "activation": activation(layer),
    }
    late, passes = layer.lead(2) - layer.lead(), ceil_div(rows.output, 2) * tiles / batch
    step = window_step(
        layer, kernel, params, lambda count: cycles(count, batch), scratch=scratch(batch), late=late, passes=passes
    )
    in_pieces = Kernel("dsp/winograd/winograd_pieces", str(depth), {**kernel.bindings, "whole": kernel}, stack=312)
    piece = max(block_cycles(batch), batch * (370 + 90 * depth), activation_cycles(layer, columns.output * channels))
    resumable = Resumable(in_pieces, {"layer": params}, piece / cycles(rows.output, batch))
    return replace(step, row_multiple=2, resumable=resumable)


def _blocks(layer: Convolution, scaling: Scaling) -> Array:
    blocks = blocks_of(layer.output_channels)
    # By block, four channels, filter, pair of weights, and weight.
    weights = layer.weights[blocks].reshape(len(blocks), BLOCK, 9, -1, 2, 2).transpose(0, 3, 1, 5, 2, 4)
    words = weights.reshape(len(blocks), -1, 18, 2)[:, :, WORD_PAIRS].swapaxes(3, 4)
    scales = np.column_stack([layer.folded_bias(), scaling.words])[blocks]
    layout = (
        f"{len(blocks)} x [{layer.input_channels // 4} groups of 4 input channels x 4 filters x 36 int8 weights, "
        "4 x [int32 bias, multiplier, divisor]]."
    )
    return table(np.hstack([words_of(words, "i1"), words_of(scales, "<u4")]).ravel(), "filters", layout)
