"""Makes one dilated convolution of SPACE_TO_BATCH_ND, a convolution and BATCH_TO_SPACE_ND."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from mcucc.ir import Node, like
from mcucc.ir.options import NO_MARGINS, ConvolutionOptions
from mcucc.ops.core.traits import Kind
from mcucc.passes.editing import keeps_values, reshape, with_tensors
from mcucc.passes.rewrites.padding import as_pairs, pads_like_convolution
from mcucc.passes.rewrites.rules import Links, Replacement, rule


@rule("BATCH_TO_SPACE_ND")
def dilate_convolution(node: Node, links: Links) -> Replacement:
    convolution = links.sole_producer(links.before_reshape(node.inputs[0]), Kind.CONVOLUTION)
    spread = convolution and links.producer(links.before_reshape(convolution.inputs[0]), "SPACE_TO_BATCH_ND")
    if not (convolution and spread and keeps_values(node) and keeps_values(spread) and pads_like_convolution(spread)):
        return None
    options = convolution.options_as(ConvolutionOptions)
    if (
        options.padding != "VALID"
        or options.extra_padding != NO_MARGINS
        or {*options.strides, *options.dilations} != {1}
    ):
        return None
    block = spread.inputs[1].value.ravel().tolist()
    if block != node.inputs[1].value.ravel().tolist() or len(block) > 2:
        return None
    if {spread.output.rank, node.output.rank} != {len(block) + 2}:
        return None
    # Cropping the output is the same as padding the input less.
    amounts = spread.inputs[2].value.reshape(-1, 2).astype(np.int64) - node.inputs[2].value.reshape(-1, 2)
    shapes = [tensor.shape for tensor in (spread.inputs[0], spread.output, node.inputs[0], node.output)]
    if len(block) == 1 or (block[0] == 1 and all(shape[1] == 1 for shape in shapes)):
        # time_rows.py has already made a one-dimensional convolution vertical.
        block, amounts = block[-1:], np.array([amounts[-1], (0, 0)])
        shapes = [(shape[0], shape[-2], 1, shape[-1]) for shape in shapes]
    if shapes[1:3] != [convolution.inputs[0].shape, convolution.output.shape] or amounts.min() < 0:
        return None
    source, output = like(spread.inputs[0], shapes[0]), like(node.output, shapes[3])
    dilated = replace(options, dilations=(*block, 1)[:2], extra_padding=as_pairs(amounts))
    inputs = [source, *convolution.inputs[1:]]
    return [
        reshape(spread.inputs[0], source, spread.origins),
        with_tensors(convolution, inputs, output, spread, node, options=dilated),
        reshape(output, node.output, node.origins),
    ]
