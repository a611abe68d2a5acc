"""Offers the float routines for convolutions of every kind, dense layers, pools and the gates of recurrent layers."""

from __future__ import annotations

import math
from dataclasses import replace

from mcucc.ir import DType
from mcucc.ir.cost import Rereads
from mcucc.ir.step import Kernel, Step
from mcucc.kernels import Unmet, offers
from mcucc.kernels.common.forms import is_global
from mcucc.kernels.common.general import GeneralConvolution
from mcucc.kernels.common.inner_loop import InnerLoop
from mcucc.kernels.common.layers import AveragePool, MaxPool, Spatial
from mcucc.kernels.common.recurrent import Product, gate_stride
from mcucc.kernels.common.steps import pointwise_step
from mcucc.kernels.dsp.tuning import issues_in_pairs
from mcucc.kernels.fpu.filters import Filters
from mcucc.kernels.fpu.routines import STACK, Operation, Routine
from mcucc.kernels.fpu.spans import transposed_taps
from mcucc.kernels.fpu.windows import Sliding
from mcucc.targets.target import Goal, Isa, Target

UNBOUNDED = -math.inf, math.inf


def is_wanted(dtype: DType, target: Target) -> bool:
    """The routines are unrolled for each size of block, so the portable kernels are smaller."""
    return dtype is DType.FLOAT32 and target.has_fpu and target.goal is not Goal.FLASH


def has_vectors(target: Target) -> bool:
    return Isa.HELIUM in target.isas


def _with_weights(
    operation: Operation, channels: int, clamp: tuple[float, float], filters: Filters, target: Target
) -> Routine:
    fuses = operation is Operation.PRODUCT and issues_in_pairs(target) and not has_vectors(target)
    return Routine(operation, channels, clamp, has_vectors(target), filters.weight_bytes, fuses=fuses)


@offers(Isa.FPU, GeneralConvolution)
def convolution(general: GeneralConvolution, target: Target) -> Step | Unmet | None:
    layer, arithmetic = general.layer, general.arithmetic
    if not is_wanted(layer.input.dtype, target):
        return None
    if isinstance(filters := Filters.of(arithmetic), Unmet):
        return filters
    is_depthwise = arithmetic.axis != 0
    depth = 1 if is_depthwise else arithmetic.weights.shape[-1]
    groups = 1 if is_depthwise else layer.input_channels // depth
    operation = Operation.DEPTHWISE if is_depthwise else Operation.PRODUCT
    routine = _with_weights(operation, layer.output_channels // groups, layer.clamp, filters, target)
    if layer.is_pointwise and not (is_depthwise or general.is_transposed) and groups == 1:
        step: Step | Unmet = _pointwise(layer, routine, filters)
    else:
        has_gaps = not is_depthwise and (groups > 1 or layer.columns.dilation > 1)
        if general.is_transposed:
            weights = arithmetic.weights.value[:, transposed_taps(layer.rows)][:, :, transposed_taps(layer.columns)]
            filters = replace(filters, weights=weights.reshape(len(weights), -1))
        sliding = Sliding(layer, general.window, depth, groups, general.band, general.is_transposed)
        step = sliding.step(replace(routine, has_window=True, has_gaps=has_gaps), filters)
    image = layer.input if general.is_transposed else layer.output
    channels = layer.input_channels if general.is_transposed else layer.output_channels
    return step and replace(step, macs=image.size // channels * arithmetic.weights.size)


def _pointwise(layer: Spatial, wanted: Routine, filters: Filters) -> Step:
    width, depth = layer.columns.output, layer.input_channels
    pixels = layer.rows.output * width
    # Streamed, it gets a row at a time. So a block that leaves much of a row over is a little worse.
    routine = wanted.fastest(
        lambda form: 0.8 * form.cycles(pixels, depth) + 0.2 * layer.rows.output * form.cycles(width, depth)
    )
    block = min(routine.pixels, pixels)
    lead = 4 * max(block * layer.output_channels, pixels * layer.output_channels - (pixels - block) * depth)
    params = routine.params(filters.packed(routine.filters), depth)
    step = pointwise_step(layer, routine.kernel, params, lambda rows: routine.cycles(rows * width, depth), lead=lead)
    return replace(step, rereads=Rereads(routine.passes(pixels)))


@offers(Isa.FPU, MaxPool)
def max_pool(layer: MaxPool, target: Target) -> Step | Unmet | None:
    return _pool(layer, Operation.MAXIMUM, target)


@offers(Isa.FPU, AveragePool)
def average_pool(layer: AveragePool, target: Target) -> Step | Unmet | None:
    return _pool(layer, Operation.AVERAGE, target)


def _pool(layer: Spatial, operation: Operation, target: Target) -> Step | Unmet | None:
    if not is_wanted(layer.input.dtype, target) or is_global(layer):  # A global pool needs only a row at a time.
        return None
    sliding, is_vector = Sliding(layer, layer.rows.window, depth=1), has_vectors(target)
    has_odd_count = any(span.taps.bit_count() > 1 for span in (*sliding.row_spans, *sliding.column_spans))
    divides = operation is Operation.AVERAGE and has_odd_count
    return sliding.step(
        Routine(operation, layer.output_channels, layer.clamp, is_vector, has_window=True, divides=divides), None
    )


@offers(Isa.FPU, Product)
def gate_product(product: Product, target: Target) -> InnerLoop | None:
    gates = [each for gate in product.gates if gate.is_float and (each := Filters.of(gate))]
    if len(gates) < len(product.gates) or not is_wanted(DType.FLOAT32, target):
        return None
    filters = Filters.stacked(gates, gate_stride(product.rows))
    wanted = _with_weights(Operation.PRODUCT, product.outputs, UNBOUNDED, filters, target)
    routine = wanted.fastest(lambda form: form.cycles(1, product.depth))
    return InnerLoop(
        Kernel("fpu/gate_product", routine.kernel.variant, {"line": routine.kernel}, stack=STACK),
        {"count": len(gates), "line": routine.params(filters.packed(routine.filters), product.depth)},
        routine.cycles(1, product.depth),
        macs=product.macs,
    )
