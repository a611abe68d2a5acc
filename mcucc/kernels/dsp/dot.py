"""A dot product with SMLAD for the portable kernels. It mainly serves int16 layers."""

from __future__ import annotations

from mcucc.ir import DType
from mcucc.kernels import offers
from mcucc.kernels.common.dot import Dot
from mcucc.kernels.common.inner_loop import InnerLoop
from mcucc.kernels.dsp.matrix import as_widened
from mcucc.targets.target import Isa, Target


@offers(Isa.DSP, Dot)
def pairs(dot: Dot, target: Target) -> InnerLoop | None:
    source = dot.arithmetic.source.dtype
    if not dot.has_symmetric_int8_filters or not dot.takes(4) or dot.depth * source.itemsize % 4:
        return None
    blocks = dot.blocks(4).transpose(0, 2, 1)
    ordered = as_widened(blocks) if source is DType.INT8 else blocks
    words = ordered.reshape(len(blocks), 2, 2, -1, 2).transpose(0, 3, 1, 4, 2)
    mac = "smlald %Q0, %R0, %1, %2" if dot.arithmetic.sum_type == "int64_t" else "smlad %0, %1, %2, %0"
    weights = dot.arithmetic.stored(words, "block of 4 filters, pair of inputs, pair of filters, input, and filter")
    # Two inputs take 3 loads, 4 unpackings and 4 SMLADs, and a share of the loop: about 15 cycles.
    return dot.loop("dsp/matrix/dot", 4, weights, 7.5, mac=mac)
