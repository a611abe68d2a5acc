"""What all elementwise operators share: broadcasting, folding, and the Step for a formula."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from mcucc import kernels
from mcucc.ir import Array, Node, Shape, Tensor
from mcucc.ir.step import (
    CALL_CYCLES,
    Binding,
    Kernel,
    RowCount,
    Step,
    WriteRows,
    row_count,
)
from mcucc.kernels.common.c_types import c_type, declarations, initializers, needs, suffix
from mcucc.kernels.common.copy import copy
from mcucc.kernels.common.elementwise import Lookup
from mcucc.ops.core.operator import BYTE_TYPES, Operator, register, same_shape
from mcucc.ops.core.traits import Kind
from mcucc.ops.elementwise.broadcast import Broadcast, read_in_order
from mcucc.ops.elementwise.formula import Formula
from mcucc.targets.target import Goal, Target
from mcucc.util.errors import require

FORMULAS: dict[str, Callable[[Node], Formula]] = {}
MOST_UNROLLED_CYCLES = 10
MOST_SPECIALISED_CYCLES = 50
"""Beside a slower formula, the time of the loop around it hardly counts."""
TABLE = "TABLE"
"""An internal operator: a look-up table. Its second input has the output for each value of its 8-bit first input."""


def elementwise(
    name: str,
    formula: Callable[[Node], Formula],
    *,
    tuned: Callable[[Node, Formula, Target], Step | None] = lambda node, formula, target: None,
    **fields: Any,
) -> None:
    """Registers an operator of one or two operands. `fields` are those of `Operator`."""

    def lower(node: Node, target: Target) -> Iterator[Step]:
        chosen = formula_of(node)
        source = next((tensor for tensor in node.inputs if not is_scalar(tensor)), node.inputs[0])
        table = tabulate(node, {source: every_value(source)}) if source.dtype in BYTE_TYPES else None
        if table is not None and table.shape == (256,) and table.itemsize == 1:
            yield table_step(source, table, node.output, target)
        else:
            yield tuned(node, chosen, target) or formula_step(chosen, node.inputs, node.output, target)

    FORMULAS[name] = formula
    shared: dict[str, Any] = {"kind": Kind.ELEMENTWISE, "passes_channels": _passes_channels, "fold": _fold}
    register(Operator(name=name, shape=_shape, lower=lower, **(shared | fields)))


def formula_of(node: Node) -> Formula:
    with np.errstate(all="ignore"):
        return FORMULAS[node.op](node)


def broadcast_shape(*shapes: Shape) -> Shape:
    rank = max(map(len, shapes))
    sizes = [set(axis) - {1} for axis in zip(*((1,) * (rank - len(shape)) + shape for shape in shapes), strict=True)]
    listed = " and ".join(str(list(shape)) for shape in shapes)
    require(all(len(each) <= 1 for each in sizes), f"the shapes {listed} cannot be broadcast together")
    return tuple(max(each, default=1) for each in sizes)


def same_types(node: Node) -> Iterator[str]:
    if len({tensor.dtype for tensor in node.inputs}) > 1:
        types = " and ".join(dict.fromkeys(str(tensor.dtype) for tensor in node.inputs))
        yield f"its inputs are {types}; cast them to one type"


def _shape(node: Node) -> Shape:
    zero, divisor = formula_of(node).zero, node.inputs[-1]
    require(zero is None or not divisor.is_constant or zero not in divisor.value, "it divides by a constant zero")
    return broadcast_shape(*(tensor.shape for tensor in node.inputs))


def _passes_channels(node: Node) -> bool:
    """A division does not: a channel that nothing reads may be given any value, and a zero would end the run."""
    channels = {tensor.shape[-1] for tensor in (*node.inputs, node.output) if not tensor.is_constant}
    return len(channels) == 1 and formula_of(node).zero is None


def _fold(node: Node) -> Array:
    return formula_of(node).value(*(tensor.value for tensor in node.inputs))


def is_scalar(tensor: Tensor) -> bool:
    return tensor.is_constant and tensor.size == 1


def every_value(tensor: Tensor) -> Array:
    """Returns the 256 values that an 8-bit tensor can hold, in the order of a table's entries."""
    return np.arange(256, dtype=np.uint8).view(tensor.dtype.numpy)


def tabulate(node: Node, tables: dict[Tensor, Array]) -> Array | None:
    """Returns the output for each entry of the inputs' tables. None if an input has none, or the node could fail."""
    if node.op == TABLE:
        return np.asarray(node.inputs[1].value[tables[node.inputs[0]].view(np.uint8)])
    operands = [tensor.value.ravel() if is_scalar(tensor) else tables.get(tensor) for tensor in node.inputs]
    known = [values for values in operands if values is not None]
    if len(known) < len(operands):
        return None
    formula = formula_of(node)
    if formula.zero is not None and formula.zero in known[-1]:
        return None
    with np.errstate(all="ignore"):
        return np.asarray(formula.value(*known)).astype(node.output.dtype.numpy)


def table_step(source: Tensor, table: Array, output: Tensor, target: Target) -> Step:
    """`table` has the output's byte for each byte of the source."""
    entries = table.view(np.uint8)
    flipped = entries ^ np.arange(256, dtype=np.uint8)
    if not flipped.any():
        return copy(source, output)
    if tuned := kernels.tuned(Lookup(source, output, entries), target):
        return tuned
    if (flipped == 0x80).all():
        formula = Formula("flip_sign", "a ^ 0x80", np.asarray, cycles=1)
    else:
        formula = Formula("table", "p->table[a]", np.asarray, {"table": entries})
    return _unary_step(formula, source, output, target, {"A": "mcucc_u8", "Out": "mcucc_u8"}, formula.name)


def formula_step(
    formula: Formula, operands: Sequence[Tensor], output: Tensor, target: Target, shapes: Iterable[Shape] | None = None
) -> Step:
    tensors = {**dict(zip("AB", operands, strict=False)), "Out": output}
    types = {key: c_type(tensor.dtype) for key, tensor in tensors.items()}
    suffixes = [suffix(tensor.dtype) for tensor in tensors.values()]
    variant = "_".join([formula.name, *(suffixes if len(set(suffixes)) > 1 else suffixes[:1])])
    if len(operands) == 1:
        return _unary_step(formula, operands[0], output, target, types, variant)

    layout = Broadcast.of(operands, output, shapes, lengthens=target.goal is not Goal.FLASH)
    params = {**formula.params, **({} if formula.zero is None else {"zero": formula.zero})}
    fails = "false" if formula.zero is None else f"b == ({types['B']})p->zero"
    bindings: dict[str, Binding] = {**types, "code": formula.code, "fields": declarations(params), "fails": fails}
    # One copy of the kernel serves every way to broadcast, unless speed counts for more.
    is_shared = target.goal is Goal.FLASH or formula.cycles > MOST_SPECIALISED_CYCLES
    for letter, step in zip("ab", layout.run.strides, strict=True):
        stays = not (step or is_shared)
        bindings |= {f"{letter}_step": f"p->{letter}_step" if is_shared else step, f"{letter}_stays": int(stays)}
        variant += f"_one_{letter}" * stays
    unrolled = not is_shared and formula.cycles <= MOST_UNROLLED_CYCLES and formula.zero is None
    bindings |= {"unrolled": int(unrolled), "header": needs(formula.header)}
    kernel = Kernel("portable/elementwise/binary", variant, bindings, stack=216 if formula.cycles > 10 else 152)
    error = None if formula.zero is None or operands[1].is_constant else "DIVISION"
    overhead = 4 if unrolled and layout.run.size >= 4 else 9 if is_shared else 8
    return layout.step(kernel, initializers(params), formula.cycles + overhead, error)


def _unary_step(
    formula: Formula, source: Tensor, output: Tensor, target: Target, types: dict[str, str], variant: str
) -> Step:
    unrolled = target.goal is not Goal.FLASH and formula.cycles <= MOST_UNROLLED_CYCLES
    bindings: dict[str, Binding] = {
        **types,
        "code": formula.code,
        "fields": declarations(formula.params) or "char nothing;",
        "header": needs(formula.header),
        "unrolled": int(unrolled),
    }
    rows, params = row_count(output), initializers(formula.params)
    arguments = (read_in_order(source, output), WriteRows(output), RowCount(output.size // rows))
    # Sine and cosine need extra stack to reduce a large angle.
    stack = {"sin": 640, "cos": 640, "table": 48, "flip_sign": 48}.get(formula.name, 144)
    return Step(
        Kernel("portable/elementwise/unary", variant, bindings, stack=stack),
        params or None,
        arguments if params else (None, *arguments),
        cycles=CALL_CYCLES + output.size * (formula.cycles + (3 if unrolled else 6)),
        rows=rows,
    )


register(
    Operator(
        name=TABLE,
        is_internal=True,
        types=BYTE_TYPES,
        inputs=2,
        keeps_type=False,
        shape=same_shape,
        lower=lambda node, target: [table_step(node.inputs[0], node.inputs[1].value, node.output, target)],
    )
)
