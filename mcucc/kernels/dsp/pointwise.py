"""A 1x1 convolution, or a fully connected layer on several vectors, widens its pixels for pair_product.S."""

from __future__ import annotations

from functools import partial

from mcucc.ir.cost import Rereads
from mcucc.ir.step import Kernel, ReadRows, RowCount, Scratch, Step, WriteRows, forward_lead
from mcucc.kernels import Unmet, offers
from mcucc.kernels.common.layers import Convolution
from mcucc.kernels.dsp.chunks import pieces
from mcucc.kernels.dsp.copies import best_product
from mcucc.kernels.dsp.matrix import Matrix, as_widened
from mcucc.kernels.dsp.packing import zero_filled
from mcucc.kernels.dsp.pair_product import STEP_BYTES, PairProduct
from mcucc.kernels.dsp.scaling import activation, activation_cycles, prepared
from mcucc.targets.target import Isa, Target
from mcucc.util.integers import ceil_div


@offers(Isa.DSP, Convolution)
def pointwise(layer: Convolution, target: Target) -> Step | Unmet | None:
    rows = layer.rows.output if layer.batches == 1 else 1
    pixels = layer.output.size // layer.output_channels
    if not layer.is_pointwise or pixels == 1:
        return None
    if not (ready := prepared(layer)):
        return ready
    layer, scaling = ready
    plain = PairProduct(Matrix(layer, scaling, zero_filled(as_widened(layer.filters), 2)), target)
    depth, pair_bytes = layer.input_channels, STEP_BYTES * plain.steps
    # Widening 4 channels of both pixels takes 13 cycles. With channels left over, each pixel needs its own loop.
    widening = 13 * depth // 4 + (60 if depth % 4 else 0)

    def cycles(count: int, product: PairProduct, pairs: int) -> int:
        call, pair = product.call_cycles + 95, product.pair_cycles + widening
        work = sum(n * (call + ceil_div(size, 2) * pair) for n, size in pieces(count, 2 * pairs))
        return 30 + product.start_cycles + work + activation_cycles(layer, count * layer.output_channels)

    def passes(product: PairProduct, pairs: int) -> float:
        return product.passes(ceil_div(pixels, 2), ceil_div(pixels, 2 * pairs))

    product, pairs = best_product(plain, ceil_div(pixels, 2), lambda n: n * pair_bytes, partial(cycles, pixels), passes)
    inner = product.kernel
    return Step(
        Kernel("dsp/matrix/pointwise", inner.variant, {"product": inner}, stack=56 + inner.stack),
        {
            "matrix": product.fields(pair_bytes, pairs * pair_bytes),
            "input_channels": depth,
            "output_channels": layer.output_channels,
            "chunk": 2 * pairs,
            "activation": activation(layer),
        },
        (
            ReadRows(layer.input, lead=forward_lead(pixels, depth, layer.output_channels)),
            Scratch(pairs * pair_bytes + product.copy_bytes),
            WriteRows(layer.output),
            RowCount(pixels // rows),
        ),
        cycles=cycles(pixels, product, pairs),
        partial_cycles=lambda count: cycles(count * pixels // rows, product, pairs),
        macs=layer.macs,
        rows=rows,
        rereads=Rereads(passes(product, pairs)),
    )
