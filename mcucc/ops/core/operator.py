"""What an operator declares about itself, and the table of them all."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from mcucc.ir import Array, DType, Node, Shape
from mcucc.ir.step import Instruction
from mcucc.targets.target import Target

MANY = 1 << 16
"""Stands for any number of inputs."""

BYTES = (DType.INT8, DType.UINT8)
QUANTIZED = (DType.INT8, DType.INT16, DType.UINT8)
WHOLE = (DType.INT32, DType.INT64, DType.UINT32)
"""Integers that stand for themselves."""
NUMBERS = (*QUANTIZED, DType.FLOAT32, *WHOLE)
ANY_TYPE = tuple(dtype for dtype in DType if dtype.is_numeric and dtype not in (DType.INT4, DType.COMPLEX128))
"""What can be moved without being understood."""


@dataclass(frozen=True, kw_only=True)
class Operator:
    """The functions are called in the order of the fields, and each only if all before it were content.

    Between them, `check` and `shape` refuse everything that would make the kernel leave its buffers. Any of them may
    call `require`.
    """

    name: str
    is_custom: bool = False
    """Files name it by this text, and not by a builtin's code."""
    is_internal: bool = False
    """Only a pass makes it, so it is not listed for the user."""
    types: tuple[DType, ...]
    """The types that input `key` may have."""
    key: int = 0
    inputs: int = 1
    """This many inputs must be there, and `optional_inputs` more may be."""
    optional_inputs: int = 0
    outputs: int | None = 1
    """None if `shape` decides."""
    constants: tuple[int, ...] = ()
    """The inputs that must be known at compile time."""
    keeps_type: bool = True
    """Every output has the type of input `key`."""
    rescales: bool = False
    """It computes with real values, so its 8- and 16-bit operands need usable scales and zero points."""
    note: str = ""
    """For `mcucc ops` and the docs: further types and limits."""
    difference: str = ""
    """Likewise, a deliberate difference from TFLM: what it does, and what mcucc does instead."""

    check: Callable[[Node], Iterable[str]] = lambda node: ()
    """Yields a sentence for each constraint that the node breaks. Input shapes are right; output shapes not yet."""
    shape: Callable[[Node], Shape | list[Shape]]
    """The output's shape, or a list with one for each output."""
    fold: Callable[[Node], Array | list[Array]] | None = None
    """The output's value, if every input is constant."""
    folds_from_shapes: bool = False
    """`fold` needs only the inputs' shapes."""
    caveats: Callable[[Node], Iterable[str]] = lambda node: ()
    """Yields a sentence for each thing that the user should know about how an accepted node is computed."""
    lower: Callable[[Node, Target], Iterable[Instruction]]


OPERATORS: dict[str, Operator] = {}


def register(*operators: Operator) -> None:
    for operator in operators:
        assert operator.name not in OPERATORS, operator.name
        OPERATORS[operator.name] = operator


def same_shape(node: Node) -> Shape:
    return node.inputs[0].shape
