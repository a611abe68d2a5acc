"""What an ONNX operator is written with: mcucc's own operators, as functions on tensors.

Each call is resolved at once. So its result has a shape, and is a constant if its operands are.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from onnx import GraphProto

from mcucc.formats.onnx.tensors import OTHER_FLOATS
from mcucc.formats.onnx.weights import moved
from mcucc.ir import Array, DType, Node, Origin, Quantization, Shape, Tensor
from mcucc.ir.options import (
    ActivationOptions,
    ConcatenationOptions,
    GatherOptions,
    NodeOptions,
    ReductionOptions,
    ReshapeOptions,
    StridedSliceOptions,
)
from mcucc.util.errors import require

Value: TypeAlias = Tensor | list[Tensor]
"""An ONNX sequence is a list, which exists only at compile time."""
Operand: TypeAlias = Tensor | ArrayLike

PLAIN = NodeOptions()
_NARROW_INTEGERS = (DType.INT8, DType.UINT8, DType.INT16, DType.UINT16)


class Run(Protocol):
    def __call__(self, graph: GraphProto, inputs: Sequence[Value], outputs: Sequence[str]) -> list[Value]:
        """Adds those nodes of a subgraph that the named values need, and returns these."""


@dataclass
class Builder:
    resolve: Callable[[Node], None]
    run: Run
    for_tflite: bool
    opset: int
    origin: Origin = field(default_factory=lambda: Origin("", 0))
    wanted: Sequence[bool] = ()
    """For each output of the ONNX node in hand, whether anything reads it."""
    nodes: list[Node] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    stored: dict[Tensor, Tensor] = field(default_factory=dict)
    """For a float32 tensor, the quantised or float16 one that it was widened from."""
    has_named_classes: bool = False
    """A classifier has given the index of a class, where the file gives its name."""

    def several(
        self, op: str, inputs: Sequence[Operand], outputs: list[Tensor], options: NodeOptions = PLAIN
    ) -> list[Tensor]:
        """An input that is no tensor becomes a constant of int32, as axes and sizes are."""
        tensors = [each if isinstance(each, Tensor) else _int32(each) for each in inputs]
        node = Node(op, tensors, outputs, options, (self.origin,))
        self.resolve(node)
        if not all(tensor.is_constant for tensor in outputs):
            self.nodes.append(node)
        return outputs

    def op(self, op: str, *inputs: Operand, options: NodeOptions = PLAIN, dtype: DType | None = None) -> Tensor:
        """Without `dtype`, the result has the type and the scale of the first tensor."""
        output = blank(next(each for each in inputs if isinstance(each, Tensor))) if dtype is None else empty(dtype)
        return self.several(op, inputs, [output], options)[0]

    @contextmanager
    def apart(self) -> Iterator[list[Node]]:
        """The nodes that are made meanwhile go to a list of their own."""
        outer, self.nodes = self.nodes, []
        try:
            yield self.nodes
        finally:
            self.nodes = outer

    def widened(self, tensor: Tensor) -> Tensor:
        """A constant as it is computed with."""
        wide = constant(tensor.value) if tensor.dtype in OTHER_FLOATS else tensor
        if tensor.dtype is DType.FLOAT16 and not self.for_tflite:
            self.stored[wide] = tensor
        return wide

    def compact(self, weights: Tensor) -> Tensor:
        """A layer's weights, as small as the file has them."""
        return self.stored.get(weights, weights) if weights.is_constant else weights

    # Arithmetic. A number stands for a constant of the other operand's type.

    def apply(self, op: str, *operands: Operand, dtype: DType | None = None) -> Tensor:
        """An elementwise operator. ONNX's narrow integers stand for themselves, and ours for quantised values."""
        kind = next(each.dtype for each in operands if isinstance(each, Tensor))
        tensors = [constant(each, kind) for each in operands]
        options = ActivationOptions() if op in ("ADD", "SUB", "MUL", "DIV") else PLAIN
        if kind not in _NARROW_INTEGERS:
            return self.op(op, *tensors, options=options, dtype=dtype or kind)
        wide = [self.cast(tensor, DType.INT32) for tensor in tensors]
        return self.cast(self.op(op, *wide, options=options, dtype=dtype), dtype or kind)

    def add(self, left: Operand, right: Operand) -> Tensor:
        return self.apply("ADD", left, right)

    def sub(self, left: Operand, right: Operand) -> Tensor:
        return self.apply("SUB", left, right)

    def mul(self, left: Operand, right: Operand) -> Tensor:
        return self.apply("MUL", left, right)

    def div(self, left: Operand, right: Operand) -> Tensor:
        return self.apply("DIV", left, right)

    def test(self, relation: str, left: Operand, right: Operand) -> Tensor:
        return self.apply(relation, left, right, dtype=DType.BOOL)

    def where(self, condition: Operand, chosen: Operand, otherwise: Operand) -> Tensor:
        kind = next(each.dtype for each in (chosen, otherwise) if isinstance(each, Tensor))
        choices = constant(chosen, kind), constant(otherwise, kind)
        return self.op("SELECT_V2", constant(condition, DType.BOOL), *choices, dtype=kind)

    def clamp(self, x: Tensor, low: Operand | None, high: Operand | None) -> Tensor:
        x = x if low is None else self.apply("MAXIMUM", x, low)
        return x if high is None else self.apply("MINIMUM", x, high)

    def cast(self, x: Tensor, dtype: DType) -> Tensor:
        return x if x.dtype is dtype else self.op("CAST", x, dtype=dtype)

    def reduce(self, op: str, x: Tensor, axes: Sequence[int], *, keeps_dims: bool = True) -> Tensor:
        wide = self.cast(x, DType.INT32) if x.dtype in _NARROW_INTEGERS else x
        return self.cast(self.op(op, wide, axes, options=ReductionOptions(keeps_dims=keeps_dims)), x.dtype)

    # Movement.

    def reshape(self, x: Tensor, shape: Sequence[int]) -> Tensor:
        if tuple(shape) == x.shape:
            return x
        result = self.op("RESHAPE", x, shape, options=ReshapeOptions())
        return self._follow(x, result, lambda data: data.reshape(result.shape))

    def transpose(self, x: Tensor, order: Sequence[int]) -> Tensor:
        if list(order) == list(range(x.rank)):
            return x
        return self._follow(x, self.op("TRANSPOSE", x, order), lambda data: data.transpose(order))

    def reverse(self, x: Tensor, axes: Sequence[int]) -> Tensor:
        if all(x.shape[axis] == 1 for axis in axes):
            return x
        return self._follow(x, self.op("REVERSE_V2", x, axes), lambda data: np.flip(data, tuple(axes)))

    def _follow(self, x: Tensor, result: Tensor, move: Callable[[Array], Array]) -> Tensor:
        """If x was widened from stored weights, `result` is too."""
        if (stored := self.compact(x)) is not x and (narrow := moved(stored, move)):
            self.stored[result] = narrow
        return result

    def move_axis(self, x: Tensor, source: int, target: int) -> Tensor:
        order = [axis for axis in range(x.rank) if axis != axis_of(source, x.rank)]
        order.insert(axis_of(target, x.rank), source % x.rank)
        return self.transpose(x, order)

    def slice(self, x: Tensor, parts: dict[int, slice]) -> Tensor:
        """`parts` has a slice for some of the axes, which means what it does in Python."""
        ranges = [range(size)[parts.get(axis, slice(None))] for axis, size in enumerate(x.shape)]
        if all(each == range(size) for each, size in zip(ranges, x.shape, strict=True)):
            return x
        ranges = [each if len(each) > 1 else range(each[0], each[0] + 1) if each else range(0) for each in ranges]
        options = StridedSliceOptions(end_mask=sum((each.stop < 0) << axis for axis, each in enumerate(ranges)))
        bounds = zip(*((each.start, each.stop, each.step) for each in ranges), strict=True)
        index = tuple(parts.get(axis, slice(None)) for axis in range(x.rank))
        return self._follow(x, self.op("STRIDED_SLICE", x, *bounds, options=options), lambda data: data[index])

    def item(self, x: Tensor, axis: int, index: int) -> Tensor:
        """As `x[index]`, along any axis."""
        return self.reshape(self.slice(x, {axis: slice(index, index + 1 or None)}), with_size(x.shape, axis))

    def split(self, x: Tensor, axis: int, sizes: Sequence[int]) -> list[Tensor]:
        if tuple(sizes) == (x.shape[axis_of(axis, x.rank)],):
            return [x]
        return self.several("SPLIT_V", [x, sizes, axis], [blank(x) for _ in sizes])

    def concat(self, parts: Sequence[Tensor], axis: int) -> Tensor:
        filled = [part for part in parts if part.size] or parts
        if len(filled) == 1:
            return filled[0]
        if len({part.quantization for part in filled}) > 1:  # ONNX joins the bytes as they are.
            filled = [self.scaled(part, None) for part in filled]
        return self.op("CONCATENATION", *filled, options=ConcatenationOptions(axis=axis_of(axis, filled[0].rank)))

    def stack(self, parts: Sequence[Tensor], axis: int) -> Tensor:
        axis = axis_of(axis, parts[0].rank + 1)
        return self.concat([self.reshape(part, (*part.shape[:axis], 1, *part.shape[axis:])) for part in parts], axis)

    def gather(self, x: Tensor, indices: Operand, axis: int = 0) -> Tensor:
        return self.op("GATHER", x, indices, options=GatherOptions(axis=axis))

    def pad(self, x: Tensor, margins: Sequence[tuple[int, int]], value: Operand = 0) -> Tensor:
        """A margin below zero cuts."""
        if any(min(pair) < -size for size, pair in zip(x.shape, margins, strict=True)):  # Only the filler is left.
            sizes = tuple(size + sum(pair) for size, pair in zip(x.shape, margins, strict=True))
            require(min(sizes) >= 0, f"its pads cut more than all of {x}")
            return self.scaled(self.full(sizes, value, x.dtype), x.quantization)
        cuts = {axis: slice(max(-before, 0), min(after, 0) or None) for axis, (before, after) in enumerate(margins)}
        x, amounts, filler = self.slice(x, cuts), np.maximum(margins, 0), constant(value, x.dtype)
        if not amounts.any():
            return x
        if filler.is_constant and (filler.value == x.zero_point).all():
            return self.op("PAD", x, amounts)
        return self.op("PADV2", x, amounts, self.scaled(filler, x.quantization))

    def broadcast(self, x: Tensor, shape: Shape) -> Tensor:
        return self.reshape(x, shape) if x.size == math.prod(shape) else self.op("BROADCAST_TO", x, shape)

    def full(self, shape: Shape, value: Operand, dtype: DType) -> Tensor:
        return self.op("FILL", shape, constant(value, dtype))

    def scaled(self, x: Tensor, quantization: Quantization | None) -> Tensor:
        """The same bytes, with another scale and zero point."""
        return x if x.quantization == quantization else self.copy(x, quantization)

    def copy(self, x: Tensor, quantization: Quantization | None) -> Tensor:
        return self.several("RESHAPE", [x, x.shape], [empty(x.dtype, quantization)], ReshapeOptions())[0]


def empty(dtype: DType, quantization: Quantization | None = None) -> Tensor:
    """The output of a node that is yet to be resolved."""
    return Tensor("", dtype, (), quantization)


def blank(like: Tensor) -> Tensor:
    return empty(like.dtype, like.quantization)


def constant(value: Operand, dtype: DType = DType.FLOAT32) -> Tensor:
    """A tensor is left as it is."""
    if isinstance(value, Tensor):
        return value
    with np.errstate(all="ignore"):
        return Tensor.constant("", np.asarray(value).astype(dtype.numpy, order="C"))


def _int32(values: ArrayLike) -> Tensor:
    array = np.asarray(values, np.float64)
    require((np.abs(array) < 2**31).all(), "it has a size or an index that does not fit 32 bits")
    return constant(array, DType.INT32)


def axis_of(axis: int, rank: int) -> int:
    """A negative axis counts from the end."""
    require(-rank <= axis < rank, f"there is no axis {axis} in a tensor of {rank} axes")
    return axis % rank


def with_size(shape: Shape, axis: int, *size: int) -> Shape:
    """A shape with other sizes, or none, in place of an axis."""
    return (*shape[:axis], *size, *shape[axis + 1 :])


def along(axis: int, rank: int) -> Shape:
    """The shape in which a vector broadcasts along this axis."""
    return (-1, *(1,) * (rank - axis - 1))
