"""TFLM_DECODE, which TFLM's compression tool puts before each layer whose weights it has packed.

Its inputs are pairs: the packed weights, and the tables that expand them. It runs at compile time.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from mcucc.formats.tflite.compression import DECODE, decoded
from mcucc.ir import Array, DType, Node
from mcucc.ops.core.operator import ANY_TYPE, MANY, Operator, register


def check(node: Node) -> Iterator[str]:
    if len(node.inputs) != 2 * len(node.outputs):
        yield f"it has {len(node.inputs)} inputs and {len(node.outputs)} outputs, and needs two inputs for each output"
    # The reader has changed the bytes of these two types.
    if not all(each.is_constant and each.dtype not in (DType.BOOL, DType.INT4) for each in node.inputs):
        yield "its inputs must be constant bytes; compress only the model's weights"


def fold(node: Node) -> list[Array]:
    raw = [np.frombuffer(tensor.value.tobytes(), np.uint8) for tensor in node.inputs]
    return list(map(decoded, node.outputs, raw[::2], raw[1::2]))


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
    )
)
