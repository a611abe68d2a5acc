"""The values of an operator's traits, which are what rewrites and the quantiser ask about it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from mcucc.ir import Node


class Kind(Enum):
    """Which input elements an output element comes from. A rewrite that matches a kind serves every operator of it."""

    ELEMENTWISE = auto()
    """Those at the same position in every input, after broadcasting."""
    CONVOLUTION = auto()
    """A window that slides over an image, times the weights in input 1."""
    OTHER_CONVOLUTION = auto()
    """A transposed or three-dimensional convolution."""
    DENSE = auto()
    """A vector of the input, times the matrix in input 1."""
    POOL = auto()
    """A window that slides over each channel of an image."""
    RESIZE = auto()
    """The nearest pixels of the same channel of an image."""
    REDUCTION = auto()
    """All those along the axes that input 1 lists, in any order."""
    VECTOR = auto()
    """Those of the same vector along the last axis, as in SOFTMAX. The output has the input's shape."""
    PAD = auto()
    """The input lies inside the output. Input 1 has the amounts before and after each axis."""
    SLICE = auto()
    """Each output is a part of the main input."""
    REPEAT = auto()
    """The output holds several copies of the input."""
    OTHER = auto()


class OutputScale(Enum):
    """How the scale and zero point of a quantised output are chosen."""

    NO_INTEGER_FORM = auto()
    """A float node cannot be quantised by giving its tensors scales."""
    SAME = auto()
    """Stored values are not rescaled, so the outputs and all inputs of their type must have the same parameters."""
    FIXED = auto()
    """The kernel needs those in `Operator.fixed_outputs`."""
    FREE = auto()
    """Any will do."""
    UNSCALED = auto()
    """The inputs may be quantised, and the output is a truth value or an index."""


class Gain(Enum):
    """Which inputs must be multiplied by a positive number for the output to be multiplied by it too."""

    NONE = auto()
    """No choice of inputs does that."""
    ALL = auto()
    """All the real ones, as in a sum or a RELU. `OutputScale.SAME` implies it."""
    FIRST = auto()
    """Only the first, as in a product."""


@dataclass(frozen=True)
class Weights:
    """Where the weights and the bias are among a node's inputs."""

    position: int
    bias_position: int | None
    channel_axis: Callable[[Node], int]
    """The weights' axis of output channels."""
    is_per_channel: bool = True
    """The interpreters take a scale for each output channel."""
    takes_int4: bool = False
    """The interpreters take int4 weights with int8 activations."""


@dataclass(frozen=True)
class Gates:
    """Where the parts of a recurrent layer that has an integer form are among a node's inputs."""

    weights: tuple[int, ...]
    """For each gate, the matrix for the input. `recurrent` and `biases` have the same order."""
    recurrent: tuple[int, ...]
    biases: tuple[int, ...]
    hidden: int
    cell: int
