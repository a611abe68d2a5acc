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
from mcucc.kernels.dsp.tuning import has_small_code_cache, issues_in_pairs
from mcucc.targets.target import Goal, Isa, Target
from mcucc.util.integers import ceil_div

WORTH_WIDENING = 48
"""Widening the vector once saves a cycle in 20, and costs as much as that saves on about this many units."""
WORTH_STAGGERING = 8
"""The same on a core that issues in pairs, where only a widened vector leaves the registers for that."""


def loop_bindings(matrix: Matrix, target: Target) -> dict[str, int]:
    """`unrolled` is the steps in one pass of the loop. Twelve unpaired ones would overflow a cache of 1 KiB."""
    unrolled = 2 if target.goal is Goal.FLASH else 9 if has_small_code_cache(target) and not matrix.paired else 12
    return {**matrix.bindings, "unrolled": unrolled, "dual_issue": int(issues_in_pairs(target))}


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
    enough = WORTH_STAGGERING if issues_in_pairs(target) and matrix.paired else WORTH_WIDENING
    widened = depth % 4 != 0 or (units >= enough and 2 * depth <= MOST_SCRATCH and target.goal is Goal.SPEED)
    shared_scale = bool((scaling.words == scaling.words[0]).all())

    bindings = loop_bindings(matrix, target)
    length, unrolled = steps * (8 if widened else 4), bindings["unrolled"]
    variant = "_".join(["wide"] * widened + ["scales"] * (not shared_scale) + matrix.suffixes)
    bindings |= {"widened": int(widened), "shared_scale": int(shared_scale), "gate": 0}
    product = Kernel("dsp/matrix/vector_product", variant, bindings)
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
        inner_cycles={product.name: len(matrix.channels) * steps * step},
    )
