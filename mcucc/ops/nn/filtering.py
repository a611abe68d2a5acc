"""The choice of a kernel for a convolution of any kind, or a fully connected layer."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from mcucc import kernels
from mcucc.estimate.steps import on_target
from mcucc.ir import DType
from mcucc.ir.cost import Rereads
from mcucc.ir.step import Field, FirstRow, Kernel, ReadWindow, RowCount, Step, Window, WriteRows
from mcucc.kernels.common.arithmetic import Arithmetic
from mcucc.kernels.common.dot import RUN_CYCLES, Dot
from mcucc.kernels.common.general import GeneralConvolution
from mcucc.kernels.common.inner_loop import InnerLoop
from mcucc.kernels.common.layers import Convolution, Depthwise, Spatial
from mcucc.kernels.common.mixed.hybrid import as_hybrid
from mcucc.kernels.common.mixed.layers import as_mixed
from mcucc.kernels.common.weights import operand
from mcucc.ops.nn.missed import missed_by
from mcucc.targets.target import Goal, Target
from mcucc.util.integers import ceil_div


def convolve(layer: Spatial, arithmetic: Arithmetic, target: Target) -> Step:
    """The weights are [output channels, height, width, depth], or depthwise ones with the output channels last."""
    if step := tuned_convolution(layer, arithmetic, target):
        return step
    hybrid = hybrid_convolution(layer, arithmetic, target)
    missed, is_depthwise = missed_by(layer, arithmetic, target), arithmetic.axis != 0
    if is_depthwise and arithmetic.weights.is_constant and layer.output_channels > layer.input_channels:
        arithmetic = arithmetic.with_weights(arithmetic.filters[..., None])  # groups with one input each
    step = general(layer, arithmetic, target, layer.rows.window, missed=missed)
    return hybrid if hybrid and time_of([hybrid], target) < time_of([step], target) else step


def tuned_convolution(layer: Spatial, arithmetic: Arithmetic, target: Target) -> Step | None:
    """Asks the int8 kernels first, and then those for mixed layers."""
    if arithmetic.weights.is_constant and not arithmetic.is_float:
        arithmetic = _in_simplest_form(layer, arithmetic)
    is_depthwise, fields = arithmetic.axis != 0, arithmetic.filtering()
    if fields and (is_depthwise or arithmetic.weights.shape[-1] == layer.input_channels):
        kind = Depthwise if is_depthwise else Convolution
        if step := kernels.tuned(kind(**vars(layer), **fields), target):
            return step
    mixed = as_mixed(layer, arithmetic)
    return kernels.tuned(mixed, target) if mixed else None


def hybrid_convolution(layer: Spatial, arithmetic: Arithmetic, target: Target) -> Step | None:
    hybrid = as_hybrid(layer, arithmetic)
    return kernels.tuned(hybrid, target) if hybrid else None


def time_of(steps: Iterable[Step], target: Target) -> int:
    return sum(on_target(step, target).cycles for step in steps)


def _in_simplest_form(layer: Spatial, arithmetic: Arithmetic) -> Arithmetic:
    """Groups of one input are a depthwise layer. Its weights are few beside its scales, so int4 ones are unpacked."""
    weights = arithmetic.weights
    if arithmetic.axis == 0 and weights.shape[-1] == 1 < layer.input_channels:
        arithmetic = replace(arithmetic.with_weights(weights.value.transpose(3, 1, 2, 0)), axis=3)
    if arithmetic.axis and weights.dtype is DType.INT4:
        arithmetic = replace(arithmetic, weights=replace(arithmetic.weights, dtype=DType.INT8))
    return arithmetic


def choose_dot(arithmetic: Arithmetic, depth: int, group: int, target: Target) -> InnerLoop:
    """Returns the fastest dot product for a portable kernel. `Dot` explains the arguments."""
    dot = Dot(arithmetic, depth, group, may_pad=target.goal is not Goal.FLASH)
    blocked = kernels.tuned_loop(dot, target) if arithmetic.weights.is_constant else None
    return blocked or dot.portable(1, operand(arithmetic.weights))


def general(
    layer: Spatial,
    arithmetic: Arithmetic,
    target: Target,
    window: Window,
    *,
    band: int = 1,
    transposed: bool = False,
    missed: str = "",
) -> Step:
    """Returns a call of runtime_c/portable/nn/conv.h, for any layer. A row of the Step is `band` output rows.

    A float layer may still get a tuned kernel here. Otherwise `missed` says why it has none.
    """
    if step := kernels.tuned(GeneralConvolution(layer, arithmetic, window, band, transposed), target):
        return step
    is_depthwise = arithmetic.axis != 0
    depth = 1 if is_depthwise else arithmetic.weights.shape[-1]
    group = layer.output_channels * depth // layer.input_channels
    dot = choose_dot(arithmetic, depth, group, target)
    lanes = dot.kernel.bindings["lanes"]
    assert isinstance(lanes, int)
    side_by_side = lanes if is_depthwise else 1
    params: dict[str, Field] = {
        **layer.geometry,
        "input_channels": layer.input_channels,
        "output_channels": layer.output_channels,
        "depth": depth,
        "group_inputs": depth * side_by_side,
        "group_outputs": group * side_by_side,
        "filter_step": 1 if is_depthwise else arithmetic.weights.size // layer.output_channels,
        "tap_step": layer.output_channels if is_depthwise else depth * lanes,
        "band": band,
        "adjacent": not (is_depthwise or transposed) and depth == layer.input_channels and layer.columns.dilation == 1,
        "arithmetic": arithmetic.params,
    }
    variant = dot.kernel.name.replace("dot_", "transposed_" if transposed else "")
    bindings = {"dot": dot.kernel, "taps": "mcucc_transposed_taps" if transposed else "mcucc_taps"}
    kernel = Kernel(
        "portable/nn/conv", variant, {**dot.kernel.bindings, **bindings}, stack=max(344, 288 + dot.kernel.stack)
    )

    pixels = layer.input.size // layer.input_channels if transposed else layer.output.size // layer.output_channels
    source = ReadWindow(layer.input, window, lead=None if transposed else layer.lead())
    # Padded taps are skipped, and the taps of a row make one run if they are adjacent.
    taps = layer.taps if transposed else layer.rows.taps_inside * layer.columns.taps_inside
    runs = layer.rows.taps_inside if params["adjacent"] else taps
    starting = ceil_div(layer.output_channels, lanes) * RUN_CYCLES
    products = round(pixels * taps * max(dot.cycles - starting, 0))
    return Step(
        kernel,
        params,
        (source, dot.weights, arithmetic.bias_operand, WriteRows(layer.output), FirstRow(), RowCount()),
        cycles=round(pixels * (100 + runs * starting)) + products + 50 * layer.output.size,
        macs=pixels * arithmetic.weights.size,
        rows=layer.rows.output // band,
        batches=layer.batches,
        rereads=Rereads(pixels),
        missed="no tuned kernel for this CPU takes this transposed convolution" if transposed else missed,
        inner_cycles={dot.kernel.name: products},
    )
