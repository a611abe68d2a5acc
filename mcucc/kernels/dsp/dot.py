"""SMLAD in the general kernels, which serves int16 layers above all."""

from __future__ import annotations

from mcucc.ir import DType
from mcucc.ir.step import Step
from mcucc.kernels import offers
from mcucc.kernels.common.dot import Dot
from mcucc.kernels.dsp.matrix import as_widened
from mcucc.targets.target import Isa, Target


@offers(Isa.DSP, Dot)
def pairs(dot: Dot, target: Target) -> Step | None:
    source = dot.arithmetic.source.dtype
    if not dot.is_plain_integer or not dot.takes(4) or dot.depth * source.itemsize % 4:
        return None
    blocks = dot.blocks(4).transpose(0, 2, 1)
    ordered = as_widened(blocks) if source is DType.INT8 else blocks
    words = ordered.reshape(len(blocks), 2, 2, -1, 2).transpose(0, 3, 1, 4, 2)
    mac = "smlald %Q0, %R0, %1, %2" if dot.arithmetic.sum_type == "int64_t" else "smlad %0, %1, %2, %0"
    return dot.step("dsp/dot", 4, dot.arithmetic.stored(words), 7.5, mac=mac)
