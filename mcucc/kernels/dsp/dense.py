"""A fully connected layer on one vector goes through vector_product.S, four filters at a time."""

from __future__ import annotations

from mcucc.ir.step import Kernel, Read, Scratch, Step, Write
from mcucc.kernels import Unmet, offers
from mcucc.kernels.common import forms
from mcucc.kernels.common.layers import Convolution
from mcucc.kernels.dsp.chunks import MOST_SCRATCH
from mcucc.kernels.dsp.matrix import Matrix, as_widened
from mcucc.kernels.dsp.packing import zero_filled
from mcucc.kernels.dsp.scaling import activation, activation_cycles, prepared
from mcucc.targets.target import Goal, Isa, Target
from mcucc.util.integers import ceil_div

UNROLLED = {Goal.SPEED: 12, Goal.RAM: 12, Goal.FLASH: 2}
"""The steps in one pass of the loop."""
WORTH_WIDENING = 48
"""Widening the vector once saves a cycle in 20, and costs as much as that saves on about this many units."""


@offers(Isa.DSP, Convolution)
def dense(layer: Convolution, target: Target) -> Step | Unmet | None:
    """It also serves a convolution whose one window is its whole input."""
    depth, units = layer.input.size, layer.output_channels
    if layer.batches > 1 or not forms.is_fully_connected(layer):
        return None
    if not (ready := prepared(layer)):
        return ready
    layer, scaling = ready
    matrix = Matrix(layer, scaling, zero_filled(as_widened(layer.filters), 4))
    steps = matrix.filters.shape[1] // 4
    widened = depth % 4 != 0 or (units >= WORTH_WIDENING and 2 * depth <= MOST_SCRATCH and target.goal is Goal.SPEED)
    shared_scale = bool((scaling.words == scaling.words[0]).all())

    length, unrolled = steps * (8 if widened else 4), UNROLLED[target.goal]
    variant = "_".join(["wide"] * widened + ["scales"] * (not shared_scale) + matrix.suffixes)
    bindings = {**matrix.bindings, "widened": int(widened), "shared_scale": int(shared_scale), "gate": 0}
    product = Kernel("dsp/matrix/vector_product", variant, {**bindings, "unrolled": unrolled})
    # A step is 5 loads (6 cycles), 8 SMLADs and 6 unpackings. A block also loads its biases and scales, and branches.
    step = 20 - widened + 5 * (not matrix.paired)
    block = steps * step + 4 * ceil_div(steps, unrolled) + 4 * scaling.cycles + (19 if shared_scale else 29)
    return Step(
        Kernel("dsp/matrix/dense", variant, {"product": product, "widened": int(widened)}, stack=112),
        {
            "matrix": matrix.fields(shared_scale=shared_scale, length=length, skipped=-steps % unrolled),
            "depth": depth,
            "units": units,
            "activation": activation(layer),
        },
        (
            Read(layer.input, lead=0 if widened else None),
            Scratch(length) if widened else None,
            Write(layer.output),
        ),
        cycles=75 + widened * (25 + 2 * depth) + len(matrix.channels) * block + activation_cycles(layer, units),
        macs=layer.macs,
    )
