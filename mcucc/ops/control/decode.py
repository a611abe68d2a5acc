"""TFLM_DECODE, which TFLM's compression tool puts before each layer whose weights it has packed.

Its inputs are pairs: the packed weights, and the tables that expand them. It runs at compile time.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from mcucc.formats.tflite.compression import DECODE, LOOK_UP, channel_axis, decoded, table_axis
from mcucc.ir import Array, DType, Node, Tensor
from mcucc.ops.core.operator import ANY_TYPE, MANY, Operator, register


def check(node: Node) -> Iterator[str]:
    if len(node.inputs) != 2 * len(node.outputs):
        yield f"it has {len(node.inputs)} inputs and {len(node.outputs)} outputs, and needs two inputs for each output"
    # The reader has changed the bytes of these two types.
    if not all(each.is_constant and each.dtype not in (DType.BOOL, DType.INT4) for each in node.inputs):
        yield "its inputs must be constant bytes; compress only the model's weights"


def _bytes_of(tensors: list[Tensor]) -> list[Array]:
    return [np.frombuffer(tensor.value.tobytes(), np.uint8) for tensor in tensors]


def fold(node: Node) -> list[Array]:
    return list(map(decoded, node.outputs, _bytes_of(node.inputs[::2]), _bytes_of(node.inputs[1::2])))


def has_tables_unlike_scales(node: Node) -> bool:
    """Whether the look-up tables go along another axis than the scales, in which case TFLM decodes wrongly."""
    return any(
        ancillary[0] == LOOK_UP and table_axis(tensor, ancillary) != channel_axis(tensor)
        for tensor, ancillary in zip(node.outputs, _bytes_of(node.inputs[1::2]), strict=True)
    )


register(
    Operator(
        name=DECODE,
        is_custom=True,
        types=ANY_TYPE,
        inputs=2,
        optional_inputs=MANY,
        outputs=None,
        keeps_type=False,
        check=check,
        shape=lambda node: [tensor.shape for tensor in node.outputs],
        fold=fold,
        lower=lambda *_: (),
        note="Look-up tables, Huffman codes and pruning. The weights are expanded at compile time",
        difference="TFLM takes a look-up table for each scale, whatever axis the tool states. mcucc follows the tool",
    )
)
