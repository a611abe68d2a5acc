"""What an operator declares about itself, and the table of them all."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from mcucc.ir import ABSENT, Array, DType, Node, Quantization, Shape, Tensor
from mcucc.ir.step import Instruction
from mcucc.ops.core.ranges import (
    RangeRule,
    unknown_range,
)
from mcucc.ops.core.traits import Gain, Gates, Kind, OutputScale, Weights
from mcucc.targets.target import Target

MANY = 1 << 16
"""Stands for any number of inputs."""

BYTE_TYPES = (DType.INT8, DType.UINT8)
QUANTIZED = (DType.INT8, DType.INT16, DType.UINT8)
PLAIN_INTEGERS = (DType.INT32, DType.INT64, DType.UINT32)
"""Integers that have no scale."""
NUMBERS = (*QUANTIZED, DType.FLOAT32, *PLAIN_INTEGERS)
ANY_TYPE = tuple(dtype for dtype in DType if dtype.is_numeric and dtype not in (DType.INT4, DType.COMPLEX128))
"""The types that an operator which only moves values can take."""


def copied_bytes_caveats(node: Node) -> Iterator[str]:
    """Warns where an operator that does not rescale has an input that is quantised unlike its output."""
    if OPERATORS[node.op].output_scale is OutputScale.SAME:
        yield from unlike_scales_caveat(node, node.operands)


def unlike_scales_caveat(node: Node, sources: Iterable[Tensor]) -> Iterator[str]:
    """Yields a warning if any of the `sources`, whose bytes go to the outputs as they are, changes its meaning."""
    # One output of each quantisation is enough, and keeps this quick for an operator with thousands of outputs.
    outputs = {(each.dtype, each.quantization): each for each in node.outputs if each.scale}.values()
    steps = max((_copy_error(source, output) for source in sources for output in outputs), default=0)
    if steps > 0.5:
        yield (
            "its output is quantised unlike its input. mcucc uses the stored values without rescaling them, as "
            f"TensorFlow Lite does, so results can be off by {steps:,.0f} of the output's steps. Quantise the "
            "model so that these tensors have the same scale and zero point"
        )


def _copy_error(source: Tensor, output: Tensor) -> float:
    """Returns the most that a copied value can differ from the rescaled one, in steps of the output."""
    if source.dtype is not output.dtype or not (source.scale and source.size) or source.is_per_channel:
        return 0
    low, high = source.dtype.limits
    extremes = (int(source.value.min()), int(source.value.max())) if source.is_constant else (low, high)
    rescaled = ((each - source.zero_point) * source.scale / output.scale + output.zero_point for each in extremes)
    return max(abs(right - copied) for right, copied in zip(rescaled, extremes, strict=True))


@dataclass(frozen=True, kw_only=True)
class Operator:
    """Everything that mcucc knows about one operator: its operands, its traits, and the functions that compile it.

    The functions from `check` to `lower` are called in that order, and each only if those before it accepted the node.
    Between them, `check` and `shape` refuse everything that would make the kernel leave its buffers. Any of them may
    call `require`.
    """

    name: str
    is_custom: bool = False
    """Files name it by this text, and not by a builtin's code."""
    is_internal: bool = False
    """TFLite has no such operator: a pass or the reader of another format makes it. It is not listed for the user."""
    types: tuple[DType, ...]
    """The types that the main input may have."""
    key: int = 0
    """The position of the main input, which is the one that the operator works on."""
    inputs: int = 1
    """This many inputs must be there, and `optional_inputs` more may be."""
    optional_inputs: int = 0
    outputs: int | None = 1
    """None if `shape` decides."""
    constants: tuple[int, ...] = ()
    """The inputs that must be known at compile time."""
    keeps_type: bool = True
    """Every output has the type of the main input."""
    rescales: bool = False
    """It computes with real values, so its 8- and 16-bit operands need usable scales and zero points."""
    note: str = ""
    """For `mcucc ops` and the docs: further types and limits."""
    difference: str = ""
    """Likewise, a deliberate difference from TFLM: what it does, and what mcucc does instead."""

    # The traits. Each default is the safe answer, with which rewrites and the quantiser leave the operator alone.
    kind: Kind = Kind.OTHER
    weights: Weights | None = None
    """Set if each output channel is a sum of products with weights of its own, plus perhaps a bias."""
    narrow_weights: tuple[int, ...] = ()
    """The inputs that a float layer can read as float16, int8 or int4, without a float copy."""
    fuses_activation: bool = False
    """Its kernel clamps the output as the option `activation` says."""
    output_scale: OutputScale = OutputScale.NO_INTEGER_FORM
    """How it is quantised, for those of int8, uint8 and int16 that are among its `types`."""
    fixed_outputs: Mapping[DType, Quantization] = field(default_factory=dict)
    """With `OutputScale.FIXED`, the quantisation of an output of each type."""
    unportable_types: tuple[DType, ...] = ()
    """The quantised types in which mcucc runs it and an interpreter that has it does not, so that files avoid them."""
    shares_scale: bool = False
    """mcucc rescales its output, but an interpreter needs that to be quantised like the input."""
    gain: Gain = Gain.NONE
    gates: Gates | None = None
    """Set for a recurrent layer that can be quantised, if it has no other inputs than these."""
    is_copy: Callable[[Node], bool] = lambda node: False
    """Whether the node's only output has exactly the bytes of its main input, so that a RESHAPE would do."""
    passes_channels: Callable[[Node], bool] = lambda node: False
    """Whether each channel of the output comes from that channel of the inputs alone, and no value can make it fail."""
    value_range: RangeRule = unknown_range
    """The range of a quantised output, for a node that passes channels."""

    check: Callable[[Node], Iterable[str]] = lambda node: ()
    """Yields a sentence for each constraint that the node breaks. Input shapes are right; output shapes not yet."""
    shape: Callable[[Node], Shape | list[Shape]]
    """The output's shape, or a list with one for each output."""
    fold: Callable[[Node], Array | list[Array]] | None = None
    """The output's value, if every input is constant."""
    folds_from_shapes: bool = False
    """`fold` needs only the inputs' shapes."""
    caveats: Callable[[Node], Iterable[str]] = copied_bytes_caveats
    """Yields a sentence for each thing that the user should know about how an accepted node is computed."""
    lower: Callable[[Node, Target], Iterable[Instruction]]
    """Gives the calls of kernels that compute the node."""


OPERATORS: dict[str, Operator] = {}


def register(*operators: Operator) -> None:
    for operator in operators:
        assert operator.name not in OPERATORS, operator.name
        OPERATORS[operator.name] = operator


def main_input(node: Node) -> Tensor:
    return node.inputs[OPERATORS[node.op].key]


def has_constant_parameters(node: Node) -> bool:
    """Whether every input but the main one is known at compile time."""
    key = OPERATORS[node.op].key
    return all(each is ABSENT or each.is_constant for position, each in enumerate(node.inputs) if position != key)


def same_shape(node: Node) -> Shape:
    return node.inputs[0].shape
