"""Resource variables. Before a node is checked, passes/resolve/variables.py puts the variable in its handle's place."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from mcucc.ir import DType, Node, Tensor
from mcucc.ir.step import Step
from mcucc.kernels.common.copy import copy
from mcucc.ops.core.operator import ANY_TYPE, Operator, register, same_shape
from mcucc.ops.core.traits import OutputScale


def check_assignment(node: Node) -> Iterator[str]:
    variable, value = node.inputs
    if (value.dtype, value.size) != (variable.dtype, variable.size):
        yield f"it assigns {value} to a variable that is {variable}; a variable must keep its type and size"


def shift_in(variable: Tensor, value: Tensor) -> Iterator[Step]:
    """Writes the value at the end of the variable. If a pass has made that larger, its older bytes move up."""
    kept = variable.nbytes - value.nbytes
    if kept:
        yield replace(copy(variable, variable, nbytes=kept, source_offset=value.nbytes), is_copy=False)
    if value.nbytes:
        yield copy(value, variable, target_offset=kept)


VARIABLE_OPERATORS = (
    Operator(
        name="READ_VARIABLE",
        types=ANY_TYPE,
        output_scale=OutputScale.SAME,
        shape=same_shape,
        fold=lambda node: node.inputs[0].value,
        lower=lambda node, target: [copy(node.inputs[0], node.output)],
        note="A variable that only CALL_ONCE assigns is a constant, and stays in flash.",
    ),
    Operator(
        name="ASSIGN_VARIABLE",
        types=ANY_TYPE,
        inputs=2,
        outputs=0,
        output_scale=OutputScale.SAME,
        check=check_assignment,
        shape=lambda node: [],
        lower=lambda node, target: shift_in(*node.inputs),
    ),
    # These two leave no code.
    Operator(name="VAR_HANDLE", types=(DType.RESOURCE,), inputs=0, shape=lambda node: (), lower=lambda *_: ()),
    Operator(
        name="CALL_ONCE",
        types=ANY_TYPE,
        inputs=0,
        outputs=0,
        shape=lambda node: [],
        lower=lambda *_: (),
        note="It is run at compile time, and gives the variables their values after a reset.",
    ),
)
register(*VARIABLE_OPERATORS)
