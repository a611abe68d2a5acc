"""SPECTROGRAM gives the first bins of a frame's spectrum, as magnitudes or powers. Its inputs are PCM and a window."""

from __future__ import annotations

import numpy as np

from mcucc.ir import DType, Node
from mcucc.ir.options import NodeOptions, options_class
from mcucc.ir.step import Kernel, Read, Scratch, Step, Write, table
from mcucc.kernels.common.signals import twiddle_order
from mcucc.kernels.common.steps import Params
from mcucc.ops.core.operator import Operator, register
from mcucc.ops.signal.fft import real_plan
from mcucc.targets.target import Target

LEAST_LENGTH = 16


@options_class
class SpectrogramOptions(NodeOptions):
    length: int
    power: int


def has_fast_spectrogram(length: int) -> bool:
    return length >= LEAST_LENGTH and length & (length - 1) == 0


def lower(node: Node, target: Target) -> list[Step]:
    (frame, window), options, bins = node.inputs, node.options_as(SpectrogramOptions), node.output.size
    points, plan = options.length // 2, real_plan(options.length, DType.FLOAT32, -1)
    stages, is_odd = divmod(points.bit_length() - 2, 2)
    radix = 4 if is_odd else 2
    angles = np.concatenate([twiddle_order(points, radix << 2 * stage) for stage in range(stages)])
    params: Params = {
        "window": table(window.value / 2, "window", "Halved, as parting the even and odd samples' spectra needs."),
        "places": table(plan["fft"]["places"][: points // radix], "places", "Where each first butterfly goes."),
        "twiddles": table(plan["fft"]["twiddles"][angles], "twiddles", "Three for each butterfly of a group."),
        "turns": table(plan["turns"], "turns", "They part the spectra of the even and the odd samples."),
    }
    sizes = {"points": points, "samples": frame.size, "bins": bins, "power": options.power}
    variant = "_".join(["f32", *map(str, sizes.values())])
    kernel = Kernel(
        "portable/audio/spectrogram",
        variant,
        sizes | {"radix": radix, "stages": stages},
        stack=256,
        code_bytes=1500 + 500 * stages,
    )
    # A point takes 17 cycles in the first stage, 14 in each later one and 11 to part. A square root takes 14.
    cycles = 300 + points * (28 + 14 * stages) + bins * (22 if options.power == 1 else 8)
    return [Step(kernel, params, (Read(frame), Scratch(8 * points), Write(node.output)), cycles)]


register(
    Operator(
        name="SPECTROGRAM",
        is_internal=True,
        types=(DType.INT16,),
        inputs=2,
        constants=(1,),
        keeps_type=False,
        shape=lambda node: node.output.shape,
        lower=lower,
    )
)
