"""The geometry of sliding windows, which convolutions and pools share."""

from __future__ import annotations

from dataclasses import asdict

from mcucc.graph import Node
from mcucc.kernels.layers import Axis
from mcucc.ops.operator import require
from mcucc.step import Field


def axis(size: int, kernel: int, stride: int, dilation: int, padding: str, extra: tuple[int, int] = (0, 0)) -> Axis:
    """`extra` is padding before and after the input, on top of what "SAME" or "VALID" gives."""
    require(min(kernel, stride, dilation) >= 1, f"kernel {kernel}, stride {stride} and dilation {dilation} must be > 0")
    padded, span = size + sum(extra), (kernel - 1) * dilation + 1
    output = -(-padded // stride) if padding == "SAME" else (padded - span) // stride + 1
    require(output >= 1, f"a window of {span} does not fit in {padded} elements without padding; enlarge the input")
    return Axis(size, output, kernel, stride, dilation, extra[0] + max(0, (output - 1) * stride + span - padded) // 2)


def axes(node: Node, kernel_height: int, kernel_width: int) -> tuple[Axis, Axis]:
    """The rows and columns of an NHWC operator. A pass may have added the option `extra_padding`, a pair for each."""
    options = node.options
    extra = options.get("extra_padding", ((0, 0), (0, 0)))
    rows, columns = (
        axis(
            size, kernel, options[f"stride_{side}"], options.get(f"dilation_{side}_factor", 1), options["padding"], pad
        )
        for size, kernel, side, pad in zip(
            node.inputs[0].shape[1:3], (kernel_height, kernel_width), "hw", extra, strict=True
        )
    )
    return rows, columns


def geometry(rows: Axis, columns: Axis) -> dict[str, Field]:
    """Two `struct mcucc_axis` fields of a kernel's parameters."""
    return {"rows": asdict(rows), "columns": asdict(columns)}
