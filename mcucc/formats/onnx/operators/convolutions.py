"""Conv and ConvTranspose, in one to three dimensions."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from mcucc.formats.onnx.builder import Builder
from mcucc.formats.onnx.table import Ints, reads
from mcucc.formats.onnx.windows import AutoPad, Window, as_image, in_two_dimensions, sliding_options, windows_of
from mcucc.ir import ABSENT, Tensor
from mcucc.ir.options import ConvolutionOptions
from mcucc.util.errors import require


@reads("Conv")
def convolution(
    b: Builder,
    x: Tensor,
    weights: Tensor,
    bias: Tensor | None = None,
    *,
    auto_pad: AutoPad = "NOTSET",
    dilations: Ints = (),
    group: int = 1,
    kernel_shape: Ints = (),
    pads: Ints = (),
    strides: Ints = (),
) -> Tensor:
    windows = in_two_dimensions(windows_of(x, weights.shape[2:], strides, dilations, pads, auto_pad))
    require(x.shape[1] == weights.shape[1] * group, f"the channels of {x} do not match the weights {weights}")
    return as_image(b, x, lambda image: _convolved(b, image, _with_rows(b, weights), bias, windows))


def _with_rows(b: Builder, weights: Tensor) -> Tensor:
    require(weights.rank <= 5, f"it has {weights.rank - 2} spatial axes, and the limit is 3")
    return b.reshape(weights, (*weights.shape[:2], 1, -1)) if weights.rank == 3 else weights


def _convolved(b: Builder, image: Tensor, weights: Tensor, bias: Tensor | None, windows: Sequence[Window]) -> Tensor:
    """The image has its channels last, and the weights are ONNX's: [outputs, inputs of a group, *window]."""
    fields, groups = sliding_options(windows), image.shape[-1] // weights.shape[1]
    margins = fields.get("extra_padding")
    if margins and (b.for_tflite or len(windows) == 3 or min(map(min, margins)) < 0):
        image = b.pad(image, [(0, 0), *fields.pop("extra_padding"), (0, 0)])
    options = ConvolutionOptions(**fields)
    if len(windows) == 2:
        op, order = ("DEPTHWISE_CONV_2D", (1, 2, 3, 0)) if 1 == weights.shape[1] < groups else ("CONV_2D", (0, 2, 3, 1))
        return b.op(op, image, b.compact(b.transpose(weights, order)), bias or ABSENT, options=options)
    parts = zip(
        b.split(image, 4, [weights.shape[1]] * groups),
        b.split(b.transpose(weights, (2, 3, 4, 1, 0)), 4, sizes := [weights.shape[0] // groups] * groups),
        b.split(bias, 0, sizes) if bias else [ABSENT] * groups,
        strict=True,
    )
    return b.concat([b.op("CONV_3D", *operands, options=options) for operands in parts], 4)


@reads("ConvTranspose")
def transposed_convolution(
    b: Builder,
    x: Tensor,
    weights: Tensor,
    bias: Tensor | None = None,
    *,
    auto_pad: AutoPad = "NOTSET",
    dilations: Ints = (),
    group: int = 1,
    kernel_shape: Ints = (),
    output_padding: Ints = (),
    output_shape: Ints = (),
    pads: Ints = (),
    strides: Ints = (),
) -> Tensor:
    """Its margins are cut off the output, and are below zero where the output is longer than the windows reach."""
    require(x.shape[1:2] == weights.shape[:1], f"the channels of {x} do not match the weights {weights}")
    windows = windows_of(x, weights.shape[2:], strides, dilations, pads, "NOTSET" if auto_pad == "NOTSET" else "VALID")
    for axis, window in enumerate(windows):
        extra = output_padding[axis] if output_padding else 0
        if output_shape or auto_pad.startswith("SAME"):
            wanted = output_shape[axis - len(windows)] if output_shape else window.size * window.stride
            total = _reach(window) + extra - wanted
            window = window.padded_by(total, auto_pad) if total > 0 else replace(window, before=0, after=total)
        windows[axis] = replace(window, after=window.after - extra)
    windows, weights = in_two_dimensions(windows), _with_rows(b, weights)
    is_plain = group == 1 and len(windows) == 2 and all(each.dilation == 1 and each.before >= 0 for each in windows)
    if is_plain and any(each.stride > 1 for each in windows):
        return as_image(b, x, lambda image: _transposed(b, image, weights, bias, windows))
    return as_image(b, x, lambda image: _as_convolution(b, image, weights, bias, windows, group))


def _reach(window: Window) -> int:
    return (window.size - 1) * window.stride + window.span


def _transposed(b: Builder, image: Tensor, weights: Tensor, bias: Tensor | None, windows: Sequence[Window]) -> Tensor:
    sizes = [_reach(each) - each.before - each.after for each in windows]
    # Our operator has the padding of the convolution that goes the other way.
    back = [replace(each, size=size).same() for each, size in zip(windows, sizes, strict=True)]
    is_same = all(
        (one.before, one.size) == (other.before, other.count) for one, other in zip(windows, back, strict=True)
    )
    whole = sizes if is_same else [_reach(each) - min(each.after, 0) for each in windows]
    options = ConvolutionOptions(padding="SAME" if is_same else "VALID", strides=tuple(each.stride for each in windows))
    shape, filters = (image.shape[0], *whole, weights.shape[1]), b.compact(b.transpose(weights, (1, 2, 3, 0)))
    result = b.op("TRANSPOSE_CONV", shape, filters, image, bias or ABSENT, options=options, dtype=image.dtype)
    cuts = {axis: slice(each.before, each.before + sizes[axis - 1]) for axis, each in enumerate(windows, 1)}
    return result if is_same else b.slice(result, cuts)


def _as_convolution(
    b: Builder, image: Tensor, weights: Tensor, bias: Tensor | None, windows: Sequence[Window], groups: int
) -> Tensor:
    """With zeros between the input's pixels, it is a plain convolution by the mirrored weights."""
    plain = []
    for axis, each in enumerate(windows, 1):
        if each.stride > 1:
            head, tail = image.shape[: axis + 1], image.shape[axis + 1 :]
            spaced = b.pad(b.reshape(image, (-1, 1, math.prod(tail))), [(0, 0), (0, each.stride - 1), (0, 0)])
            image = b.reshape(spaced, (*head[:-1], -1, *tail))
        before, after = each.span - 1 - each.before, each.span - each.stride - each.after
        plain.append(replace(each, size=image.shape[axis], stride=1, before=before, after=after))
    outputs, kernel = weights.shape[1], weights.shape[2:]
    grouped = b.move_axis(b.reshape(weights, (groups, -1, outputs, *kernel)), 1, 2)
    mirrored = b.reverse(b.reshape(grouped, (groups * outputs, -1, *kernel)), range(2, weights.rank))
    return _convolved(b, image, mirrored, bias, plain)
