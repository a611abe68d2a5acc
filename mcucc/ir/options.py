"""The options of operators, as typed values that belong to no file format.

Whatever follows from a node's tensors, such as its output's type or the number of its inputs, is not an option.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, TypeVar, dataclass_transform

Activation: TypeAlias = Literal["NONE", "RELU", "RELU6", "RELU_N1_TO_1", "TANH", "SIGN_BIT"]
Margins: TypeAlias = tuple[tuple[int, int], ...]
"""For each spatial axis, the number of elements before the input and after it."""

NO_MARGINS: Margins = ((0, 0), (0, 0))

_Class = TypeVar("_Class")


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(field,))
def options_class(cls: type[_Class]) -> type[_Class]:
    return dataclass(frozen=True, kw_only=True)(cls)


@options_class
class NodeOptions:
    """The base of all options, and the options of an operator that has none."""


@options_class
class ActivationOptions(NodeOptions):
    """ADD, SUB, MUL, DIV and L2_NORMALIZATION, and the base for every other operator with a fused activation."""

    activation: Activation = "NONE"
    clamp: tuple[float, float] = (-math.inf, math.inf)
    """Further limits on the stored output, after the activation. Rewrites set it, and a TFLite file cannot hold it."""


@options_class
class WeightedOptions(ActivationOptions):
    """The base for operators that sum products with weights."""

    has_int32_sums: bool = False
    """An int16 layer without a bias sums in 32 bits, and not in 64. With a bias, the bias's type decides."""
    quantizes_inputs_asymmetrically: bool = False
    """An interpreter that quantises the input of a hybrid layer at run time gives it a zero point."""
    is_hybrid: bool = False
    """The file itself gives this float layer quantised weights, so it may quantise its input. Resolving sets it."""


@options_class
class SlidingOptions(ActivationOptions):
    """A window that slides over the spatial axes. Each tuple has an entry for each of them: rows, then columns."""

    padding: Literal["SAME", "VALID"] = "VALID"
    strides: tuple[int, ...] = (1, 1)
    dilations: tuple[int, ...] = (1, 1)
    extra_padding: Margins = NO_MARGINS
    """Added to what `padding` gives. Rewrites set it, and a TFLite file cannot hold it."""


@options_class
class ConvolutionOptions(SlidingOptions, WeightedOptions):
    """Plain, depthwise, transposed and three-dimensional convolutions. The weights give the window's size."""


@options_class
class PoolOptions(SlidingOptions):
    window: tuple[int, ...]


@options_class
class FullyConnectedOptions(WeightedOptions):
    keeps_dims: bool = False
    """The output keeps all but the last axis of the input. Otherwise it is [vectors, units]."""
    weights_format: str = "DEFAULT"


@options_class
class MatMulOptions(WeightedOptions):
    transposes_left: bool = False
    transposes_right: bool = False


@options_class
class RecurrentOptions(WeightedOptions):
    """The RNN operators, and the base for LSTM and GRU. The activation is that of the cell."""

    is_time_major: bool = False
    """Sequences are [time, batch, features], and not [batch, time, features]."""
    merges_outputs: bool = False
    """A bidirectional layer has one output, with both directions along its last axis."""


@options_class
class LstmOptions(RecurrentOptions):
    cell_clip: float = 0.0
    projection_clip: float = 0.0
    """A clip of 0 means that nothing is clipped."""
    kernel_type: str = "FULL"


@options_class
class GruOptions(RecurrentOptions):
    returns_sequences: bool = False


@options_class
class SvdfOptions(WeightedOptions):
    rank: int


@options_class
class ConcatenationOptions(ActivationOptions):
    """CONCATENATION, and PACK, which has no activation."""

    axis: int = 0


@options_class
class AxisOptions(NodeOptions):
    """UNPACK and ONE_HOT."""

    axis: int = 0


@options_class
class GatherOptions(NodeOptions):
    axis: int = 0
    batch_dims: int = 0


@options_class
class ReshapeOptions(NodeOptions):
    shape: tuple[int, ...] = ()
    """It counts only if no constant operand gives the shape. If it is empty too, the output's own shape stands."""


@options_class
class SqueezeOptions(NodeOptions):
    axes: tuple[int, ...] = ()
    """If empty, every axis of size 1."""


@options_class
class StridedSliceOptions(NodeOptions):
    """Bit i of a mask is about entry i of the start, the end and the strides."""

    begin_mask: int = 0
    end_mask: int = 0
    ellipsis_mask: int = 0
    new_axis_mask: int = 0
    shrink_axis_mask: int = 0
    ends_are_relative: bool = False
    """Each end is counted from its start."""


@options_class
class BlockOptions(NodeOptions):
    """DEPTH_TO_SPACE and SPACE_TO_DEPTH."""

    block_size: int


@options_class
class MirrorPadOptions(NodeOptions):
    mode: Literal["REFLECT", "SYMMETRIC"] = "REFLECT"


@options_class
class ReverseSequenceOptions(NodeOptions):
    time_axis: int
    batch_axis: int


@options_class
class ResizeOptions(NodeOptions):
    aligns_corners: bool = False
    has_half_pixel_centers: bool = False


@options_class
class ReductionOptions(NodeOptions):
    keeps_dims: bool = False


@options_class
class CumulativeSumOptions(NodeOptions):
    is_exclusive: bool = False
    is_reversed: bool = False


@options_class
class SoftmaxOptions(NodeOptions):
    beta: float = 1.0


@options_class
class LeakyReluOptions(NodeOptions):
    alpha: float


@options_class
class GeluOptions(NodeOptions):
    is_approximate: bool = False


@options_class
class BucketizeOptions(NodeOptions):
    boundaries: tuple[float, ...]


@options_class
class FakeQuantOptions(NodeOptions):
    low: float
    high: float
    bits: int
    has_narrow_range: bool = False


@options_class
class NormOptions(ActivationOptions):
    """INSTANCE_NORM, and RMS_NORM, which has no activation."""

    epsilon: float


@options_class
class LocalNormOptions(NodeOptions):
    radius: int
    bias: float
    alpha: float
    beta: float


@options_class
class RopeOptions(NodeOptions):
    mode: Literal["GPT_NEOX", "GPT_J"]


@options_class
class LshProjectionOptions(NodeOptions):
    kind: Literal["SPARSE", "DENSE"]


@options_class
class TreeOptions(NodeOptions):
    scores: int
    """How many the trees add up for each input."""


@options_class
class VariableOptions(NodeOptions):
    """Handles with the same container and name stand for the same variable."""

    container: str = ""
    name: str = ""


@options_class
class CompositeOptions(NodeOptions):
    """mcucc compiles the operator's subgraph, but an interpreter may recognise it by these."""

    name: str
    attributes: tuple[int, ...] = ()


@options_class
class CustomOptions(NodeOptions):
    """The options of a custom operator, which only its author can give types to."""

    fields: Mapping[str, Any] = field(default_factory=dict)
    """What `raw` says, if that is a map from names to values."""
    raw: bytes = b""
