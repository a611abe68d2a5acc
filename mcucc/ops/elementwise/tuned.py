"""Asks for a tuned kernel for an operator on two tensors, given the Formula that has TFLM's steps."""

from __future__ import annotations

from mcucc import kernels
from mcucc.ir import DType, Node, Tensor
from mcucc.ir.step import Step
from mcucc.kernels.common.elementwise import Held, Lanewise, Prelu, SquaredDifference
from mcucc.kernels.common.layers import Add, Multiply, Pairwise
from mcucc.ops.core.fused import fused_range
from mcucc.ops.core.operator import OPERATORS, QUANTIZED
from mcucc.ops.elementwise.broadcast import is_held_along, lengthened, repeats_along
from mcucc.ops.elementwise.common import formula_step
from mcucc.ops.elementwise.formula import Formula, Rescaling, Scaling
from mcucc.ops.elementwise.linear import estimated, negated_scaling
from mcucc.targets.target import Goal, Target


def tuned_arithmetic(node: Node, formula: Formula, target: Target) -> Step | None:
    if node.output.dtype not in QUANTIZED:
        return lanewise(node, formula, target)
    if node.output.dtype is DType.INT8 and (step := _int8(node, formula, target)):
        return step
    if node.op in ("ADD", "SUB") and target.goal is not Goal.FLASH and (faster := estimated(node, formula)):
        return formula_step(faster, node.inputs, node.output, target)
    return None


def lanewise(node: Node, formula: Formula, target: Target) -> Step | None:
    left, right, is_swapped = _by_size(node)
    if left.size != node.output.size or not repeats_along(right, node.output):
        return None
    clamp = fused_range(node) if OPERATORS[node.op].fuses_activation else None
    return kernels.tuned(Lanewise(left, _long(right, node, target), node.output, node.op, is_swapped, clamp), target)


def _by_size(node: Node) -> tuple[Tensor, Tensor, bool]:
    """Returns the larger operand, the other, and whether that is the reverse of their order."""
    first, second = node.inputs
    return (second, first, True) if first.size < second.size else (first, second, False)


def _long(operand: Tensor, node: Node, target: Target) -> Tensor:
    return operand if target.goal is Goal.FLASH else lengthened(operand, node.output)


def _int8(node: Node, formula: Formula, target: Target) -> Step | None:
    left, right, is_swapped = _by_size(node)
    repeats = repeats_along(right, node.output)
    if left.size != node.output.size or not (repeats or is_held_along(right, node.output)):
        return None
    layer = _pairwise(node, formula, left, _long(right, node, target), is_swapped)
    return kernels.tuned(layer if repeats else Held(layer), target) if layer else None


def _pairwise(node: Node, formula: Formula, left: Tensor, right: Tensor, is_swapped: bool) -> Pairwise | None:
    def pair(scaling: Scaling | Rescaling) -> tuple[int, int]:
        return scaling.multiplier, scaling.shift

    params, output = formula.params, node.output
    if node.op == "PRELU" and not is_swapped:
        return Prelu(left, right, output, output.dtype.limits, pair(params["below"]), pair(params["above"]))
    if node.op in ("PRELU", "DIV"):
        return None
    common = (left, right, output, fused_range(node), pair(params["out"]))
    if node.op == "MUL":
        return Multiply(*common)
    a, b = params["a"], negated_scaling(node, formula) if node.op == "SUB" else params["b"]
    if not b or params["out"].shift > 0:
        return None
    first, second = map(pair, (b, a) if is_swapped else (a, b))
    return (SquaredDifference if node.op == "SQUARED_DIFFERENCE" else Add)(*common, first, second)
