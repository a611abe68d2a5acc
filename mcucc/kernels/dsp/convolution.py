"""A convolution of any geometry gathers its windows into scratch, and multiplies them with pair_product.S."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from mcucc.ir import Array
from mcucc.ir.step import Kernel, Step
from mcucc.kernels import Unmet, offers
from mcucc.kernels.common import forms
from mcucc.kernels.common.layers import Convolution, Depthwise
from mcucc.kernels.common.steps import Params, padding_table, window_step
from mcucc.kernels.dsp.chunks import pieces
from mcucc.kernels.dsp.copies import best_product
from mcucc.kernels.dsp.matrix import Matrix, as_widened
from mcucc.kernels.dsp.packing import zero_filled
from mcucc.kernels.dsp.pair_product import STEP_BYTES, PairProduct
from mcucc.kernels.dsp.scaling import activation, activation_cycles, prepared
from mcucc.kernels.dsp.winograd import winograd
from mcucc.targets.target import Isa, Target
from mcucc.util.integers import ceil_div


def as_gathered(weights: Array) -> Array:
    """Puts each filter's weights in the order in which gather.h leaves a window's values."""
    count, _, width, channels = weights.shape
    columns, even = weights.transpose(0, 2, 1, 3), channels & ~1
    parts = [as_widened(columns[..., :even]), columns[..., even:]]
    joined = np.concatenate([part.reshape(count, width, -1) for part in parts], axis=2)
    return zero_filled(joined, 2).reshape(count, -1)


@offers(Isa.DSP, Convolution)
def convolution(layer: Convolution, target: Target) -> Step | Unmet | None:
    if layer.is_pointwise:
        return None
    if not (ready := prepared(layer)):
        return ready
    layer, scaling = ready
    rows, columns, depth = layer.rows, layer.columns, layer.input_channels
    plain = PairProduct(Matrix(layer, scaling, as_gathered(layer.weights)), target)
    column_bytes = STEP_BYTES * plain.steps // columns.kernel
    column_step = columns.dilation if columns.kernel > 1 else columns.stride
    # Windows can share gathered columns only if they all fall on the same ones.
    advance, off_grid = divmod(columns.stride, column_step)
    # Widening 8 channels takes 13 cycles, each channel left over 3, and the loop over a row's columns 3 to 6.
    run_cycles = 13 * (depth & ~3) // 8 + 3 * (depth & 3) + (3 if depth < 4 else 6)

    def gathered(pairs: int) -> int:
        return (pairs - 1) * advance + columns.kernel

    def chunk_cycles(product: PairProduct, pairs: int) -> int:
        gathering = 80 + rows.kernel * (30 + gathered(pairs) * run_cycles)
        return 70 + product.call_cycles + 2 * gathering + pairs * product.pair_cycles

    def cycles(count: int, product: PairProduct, pairs: int) -> int:
        two_rows = sum(n * chunk_cycles(product, size) for n, size in pieces(columns.output, pairs))
        one_row = sum(n * chunk_cycles(product, ceil_div(size, 2)) for n, size in pieces(columns.output, 2 * pairs))
        outputs = count * columns.output * layer.output_channels
        work = count // 2 * two_rows + count % 2 * one_row
        return 50 + product.start_cycles + work + activation_cycles(layer, outputs)

    def passes(product: PairProduct, pairs: int) -> float:
        return product.passes(layer.pixels / 2, ceil_div(rows.output, 2) * ceil_div(columns.output, pairs))

    most = 1 if off_grid else columns.output
    product, pairs = best_product(
        plain, most, lambda n: gathered(n) * column_bytes, partial(cycles, rows.output), passes
    )
    scratch = gathered(pairs) * column_bytes
    gather = Kernel("dsp/matrix/gather", f"{rows.kernel}x{depth}", {"height": rows.kernel, "channels": depth})
    variant = "_".join(filter(None, [gather.variant, product.kernel.variant]))
    kernel = Kernel(
        "dsp/matrix/conv", variant, {"gather": gather, "product": product.kernel}, stack=136 + product.kernel.stack
    )
    params: Params = {
        "matrix": product.fields(advance * column_bytes, scratch),
        "geometry": {
            **layer.geometry,
            "column_step": column_step,
            "padding": padding_table(depth, layer.input.zero_point),
        },
        "output_channels": layer.output_channels,
        "chunk": pairs,
        "column_advance": advance,
        "activation": activation(layer),
    }
    step = window_step(
        layer,
        kernel,
        params,
        lambda count: cycles(count, product, pairs),
        scratch=scratch + product.copy_bytes,
        late=layer.lead(2) - layer.lead(),
        passes=passes(product, pairs),
    )
    return replace(step, with_more_scratch=partial(winograd, layer, scaling, target))


@offers(Isa.DSP, Depthwise)
def single_channel(layer: Depthwise, target: Target) -> Step | Unmet | None:
    """A depthwise layer on one channel is an ordinary convolution."""
    return convolution(forms.as_convolution(layer), target) if layer.input_channels == 1 else None
