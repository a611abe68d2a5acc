"""The integer weights and biases of layers."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mcucc.ir import Array, DType, Node, Quantization, Tensor
from mcucc.ir.options import LstmOptions
from mcucc.ops import OPERATORS
from mcucc.ops.core.traits import Gates
from mcucc.quantize.forms import bias_of, weights_of, with_parameters
from mcucc.quantize.matrices import as_matrices, as_weights, channel_axis, patches
from mcucc.quantize.rounding import Moments, round_weights

MOST_PATCHES = 16_000

BIAS_TYPES = {DType.INT8: DType.INT32, DType.INT16: DType.INT64}
SUM_BITS = {DType.INT8: 21, DType.INT16: 29}
"""A bias, and the sum that spans the output's range, keep to this many bits.

A channel with tiny weights would otherwise get an extreme bias or shift, which forces a slow kernel on its whole layer.
The coarser weights that it gets instead change its output by far less than a step.
"""

LARGEST_CELL = 64
"""An LSTM's int16 cell state saturates here. LiteRT allows no more, and the steps are still finer than the output's."""


@dataclass(frozen=True)
class LayerWeights:
    tensor: Tensor
    bias_change: Array


def moments_of(layers: Sequence[Node], inputs: Iterator[tuple[Array, Array]]) -> Moments:
    """For layers that share their weights. `inputs` gives what each gets, and what it would get in the float model."""
    most = max(MOST_PATCHES // len(layers), 1)

    def chunks() -> Iterator[tuple[Array, Array]]:
        for layer, (actual, exact) in zip(layers, inputs, strict=True):
            if actual is exact:
                yield from ((chunk, chunk) for chunk in patches(layer, actual, most))
            else:
                yield from zip(patches(layer, actual, most), patches(layer, exact, most), strict=True)

    return Moments.of(chunks())


def quantize_weights(
    layer: Node, source: Tensor, output: Tensor, dtype: DType, moments: Moments | None, *, cancels: bool
) -> LayerWeights:
    """`layer` is the float node, and `source` and `output` are its integer tensors."""
    weights, bias, layout = weights_of(layer), bias_of(layer), OPERATORS[layer.op].weights
    assert weights and layout
    matrices = as_matrices(layer, weights.value)
    sizes = np.abs(bias.value).reshape(matrices.shape[:2]) if bias else np.zeros(matrices.shape[:2])
    least = np.maximum(sizes, output.scale * output.dtype.limits[1]) / (source.scale * 2.0 ** SUM_BITS[source.dtype])
    rounded = round_weights(matrices, dtype, least, moments, cancels=cancels, is_per_channel=layout.is_per_channel)
    scales = tuple(rounded.scales.ravel().tolist()[: None if layout.is_per_channel else 1])
    quantization = Quantization(scales, (0,) * len(scales), channel_axis(layer) if len(scales) > 1 else 0)
    tensor = Tensor(weights.name, dtype, weights.shape, quantization, as_weights(layer, rounded.steps, weights))
    return LayerWeights(tensor, rounded.bias_change.ravel())


def quantize_bias(bias: Tensor | None, source: Tensor, weights: LayerWeights) -> Tensor:
    assert weights.tensor.quantization
    scales = (np.array(weights.tensor.quantization.scales) * source.scale).astype(np.float32)
    real, dtype = weights.bias_change + (bias.value.ravel() if bias else 0), BIAS_TYPES[source.dtype]
    steps = np.rint(real / scales).clip(*DType.INT32.limits).astype(dtype.numpy)
    return Tensor.constant(
        bias.name if bias else "bias", steps, Quantization(tuple(scales.tolist()), (0,) * len(scales))
    )


def layer_inputs(layer: Node, source: Tensor, weights: Tensor, bias: Tensor) -> list[Tensor]:
    inputs = with_parameters(layer, weights, bias)
    inputs[OPERATORS[layer.op].key] = source
    return inputs


def quantize_recurrent(layer: Node, gates: Gates, source: Tensor, output: Tensor) -> Node:
    """An integer LSTM has one scale for each matrix, a hidden state like its output, and an int16 cell state."""
    inputs = [source, *layer.inputs[1:]]
    for position, recurrent, bias in zip(gates.weights, gates.recurrent, gates.biases, strict=True):
        least = float(np.abs(inputs[bias].value).max()) / (source.scale * 2.0 ** SUM_BITS[source.dtype])
        inputs[position], inputs[recurrent] = _matrix(inputs[position], least), _matrix(inputs[recurrent], 0)
        inputs[bias] = quantize_bias(inputs[bias], source, LayerWeights(inputs[position], np.zeros(1)))
    clip = layer.options_as(LstmOptions).cell_clip
    largest = 2 ** math.ceil(math.log2(min(max(clip, 8), LARGEST_CELL))) if clip > 0 else LARGEST_CELL
    hidden, cell = inputs[gates.hidden], inputs[gates.cell]
    inputs[gates.hidden] = replace(hidden, dtype=output.dtype, quantization=output.quantization, data=None)
    inputs[gates.cell] = replace(
        cell, dtype=DType.INT16, quantization=Quantization.per_tensor(largest / 32768), data=None
    )
    # LiteRT reads the hidden state's scale from the last of five such tensors. The others serve layer normalisation.
    intermediates = [Tensor(f"gate {index}", DType.INT16, (0,), Quantization.per_tensor(2**-12)) for index in range(4)]
    intermediates.append(Tensor("hidden", output.dtype, (0,), output.quantization))
    return replace(layer, inputs=inputs, outputs=[output], intermediates=intermediates)


def _matrix(weights: Tensor, least_scale: float) -> Tensor:
    quantization = Quantization.per_tensor(max(float(np.abs(weights.value).max()) / 127, least_scale, 2**-24))
    return Tensor.constant(weights.name, np.rint(weights.value / quantization.scales[0]).astype(np.int8), quantization)
