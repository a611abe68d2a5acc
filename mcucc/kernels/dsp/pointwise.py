"""A 1x1 convolution, or a fully connected layer on several vectors, widens its pixels for pair_product.S."""

from __future__ import annotations

from mcucc.ir.cost import Rereads
from mcucc.ir.step import Kernel, ReadRows, RowCount, Scratch, Step, WriteRows, forward_lead
from mcucc.kernels import Unmet, offers
from mcucc.kernels.common.layers import Convolution
from mcucc.kernels.dsp import pair_product
from mcucc.kernels.dsp.chunks import least_chunk, pieces
from mcucc.kernels.dsp.matrix import Matrix, as_widened
from mcucc.kernels.dsp.packing import zero_filled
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
    product = pair_product.PairProduct(Matrix(layer, scaling, zero_filled(as_widened(layer.filters), 2)), target.goal)
    depth, pair_bytes = layer.input_channels, pair_product.STEP_BYTES * product.steps
    # Widening 4 channels of both pixels takes 13 cycles. With channels left over, each pixel needs its own loop.
    widening = 13 * depth // 4 + (60 if depth % 4 else 0)

    def cycles(count: int, pairs: int) -> int:
        chunks = pieces(count, 2 * pairs)
        work = sum(
            n * (product.call_cycles + 95 + ceil_div(size, 2) * (product.pair_cycles + widening)) for n, size in chunks
        )
        return 30 + work + activation_cycles(layer, count * layer.output_channels)

    pairs = least_chunk(ceil_div(pixels, 2), lambda n: n * pair_bytes, lambda n: cycles(pixels, n), target)
    return Step(
        Kernel(
            "dsp/matrix/pointwise", product.kernel.variant, {"product": product.kernel}, stack=56 + pair_product.STACK
        ),
        {
            "matrix": product.fields(pair_bytes),
            "input_channels": depth,
            "output_channels": layer.output_channels,
            "chunk": 2 * pairs,
            "activation": activation(layer),
        },
        (
            ReadRows(layer.input, lead=forward_lead(pixels, depth, layer.output_channels)),
            Scratch(pairs * pair_bytes),
            WriteRows(layer.output),
            RowCount(pixels // rows),
        ),
        cycles=cycles(pixels, pairs),
        partial_cycles=lambda count: cycles(count * pixels // rows, pairs),
        macs=layer.macs,
        rows=rows,
        rereads=Rereads(ceil_div(pixels, 2)),
    )
