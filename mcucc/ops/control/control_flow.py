"""WHILE and IF. By the time a node is checked, passes/resolve/calls.py has resolved its subgraphs.

A WHILE may have more inputs than outputs: the body reads the others, and does not change them.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from mcucc.ir import DType, Graph, Node, Shape, Tensor, like
from mcucc.ir.step import Branch, Instruction, Loop, Read, Step, steps_in
from mcucc.ir.substitution import Substitutes, renamed, substituted
from mcucc.kernels.common.copy import copy
from mcucc.ops.control.trip_count import trip_count
from mcucc.ops.core.lowering import lower
from mcucc.ops.core.operator import ANY_TYPE, MANY, Operator, register
from mcucc.ops.movement.strided import spread
from mcucc.targets.target import Target

# From this size on, the kernel that fills a tensor takes less flash than the constant would.
FILL_FROM_BYTES = 256


def check_while(node: Node) -> Iterator[str]:
    flags, results = node.graphs["cond"].outputs, node.graphs["body"].outputs
    if len(flags) != 1 or not is_flag(flags[0]):
        yield f"its condition gives {flags}, and must give one bool"
    elif flags[0].is_constant and flags[0].value.all():
        yield "its condition is always true, so it would never end"
    carried = node.inputs[: len(node.outputs)]
    if _kinds(results) != _kinds(carried):
        yield f"its body turns {carried} into {results}; export the loop with values that keep their shape"
    yield from _type_changes(carried, node.outputs)


def check_if(node: Node) -> Iterator[str]:
    then, otherwise = node.graphs["then"].outputs, node.graphs["else"].outputs
    if not is_flag(node.inputs[0]):
        yield f"its condition is {node.inputs[0]}, and must be one bool"
    if _kinds(then) != _kinds(otherwise):
        yield f"one branch gives {then} and the other {otherwise}; make both give the same shapes and types"
    yield from _type_changes(then, node.outputs)


def is_flag(tensor: Tensor) -> bool:
    return tensor.dtype is DType.BOOL and tensor.size == 1


def _kinds(tensors: Iterable[Tensor]) -> list[tuple[DType, Shape]]:
    return [(tensor.dtype, tensor.shape) for tensor in tensors]


def _type_changes(values: list[Tensor], outputs: list[Tensor]) -> Iterator[str]:
    if [tensor.dtype for tensor in values] != [tensor.dtype for tensor in outputs]:
        yield f"its outputs are {outputs}, and must have the types of {values}"


def lower_while(node: Node, target: Target) -> Iterator[Instruction]:
    """The values that change from turn to turn live in the node's outputs, which first get the inputs' values."""
    carried = node.outputs
    arguments = [*carried, *node.inputs[len(carried) :]]
    condition, (decision,) = _inlined(node.graphs["cond"], arguments, target)
    body, results = _inlined(node.graphs["body"], arguments, target)
    body, results = _updated_in_place(body, results, carried)
    flag = Tensor("condition", DType.BOOL, ())
    yield from _assigned(node, node.inputs[: len(carried)], carried)
    yield Loop(
        (*condition, *_assigned(node, [decision], [flag])),
        flag,
        (*body, *_assigned(node, results, carried)),
        trip_count(node),
    )


def _updated_in_place(
    body: tuple[Instruction, ...], results: list[Tensor], carried: list[Tensor]
) -> tuple[tuple[Instruction, ...], list[Tensor]]:
    """Lets the body change a carried value where it lies, if it starts the new value from the old one.

    Otherwise a loop that stores one item of a list would copy the whole list twice in each turn.
    """
    first_writes: dict[Tensor, Step] = {}
    last_reads: dict[Tensor, Step] = {}
    for step in steps_in(body):
        last_reads |= {read.tensor: step for read in step.reads}
        for write in step.writes:
            first_writes.setdefault(write.tensor, step)
    names: dict[Tensor, Tensor] = {}
    needless: Substitutes = {}
    unconditional = set(body)
    for old, new in zip(carried, results, strict=True):
        start = first_writes.get(new)
        if start not in unconditional or start is not last_reads.get(old) or old in results or new in names:
            continue
        assert start
        accesses = [*(read for read in start.reads if read.tensor is old), *start.writes]
        if new.is_variable or len(start.writes) > 1 or any(each.nbytes != old.nbytes for each in accesses):
            continue
        if start.is_copy:
            names[new], needless[start] = old, ()
        elif not start.rows and all(isinstance(read, Read) and read.in_place for read in accesses[:-1]):
            names[new] = old
    return renamed(substituted(body, needless), names), [names.get(tensor, tensor) for tensor in results]


def lower_if(node: Node, target: Target) -> Iterator[Instruction]:
    def branch(graph: Graph) -> tuple[Instruction, ...]:
        instructions, results = _inlined(graph, node.inputs[1:], target)
        return (*instructions, *_assigned(node, results, node.outputs))

    flag = Tensor("condition", DType.BOOL, ())
    yield copy(node.inputs[0], flag)
    yield Branch(flag, branch(node.graphs["then"]), branch(node.graphs["else"]))


def _inlined(graph: Graph, arguments: list[Tensor], target: Target) -> tuple[tuple[Instruction, ...], list[Tensor]]:
    """Returns a subgraph's instructions and outputs, with the caller's tensors in place of its inputs."""
    names = dict(zip(graph.inputs, arguments, strict=True))
    return renamed(lower(graph, target), names), [names.get(tensor, tensor) for tensor in graph.outputs]


def _assigned(node: Node, sources: Sequence[Tensor], targets: Sequence[Tensor]) -> list[Step]:
    """Returns copies that act as if all were made at once. A source that is also a target is saved first."""
    moves = [(old, new) for old, new in zip(sources, targets, strict=True) if old is not new and new.size]
    overwritten = {new for _, new in moves}
    saved = {old: like(old) for old, _ in moves if old in overwritten}
    pairs = [*saved.items(), *((saved.get(old, old), new) for old, new in moves)]
    return [replace(step, origins=node.origins) for old, new in pairs for step in _copied(old, new)]


def _copied(source: Tensor, target: Tensor) -> list[Step]:
    """A loop's list of results starts out as zeros, which need not all be in flash."""
    if source.is_constant and source.nbytes >= FILL_FROM_BYTES:
        first = source.value.ravel()[:1]
        if first.tobytes() * source.size == source.value.tobytes():
            return spread(Tensor.constant(source.name, first), target)
    return [copy(source, target)]


register(
    Operator(
        name="WHILE",
        types=ANY_TYPE,
        inputs=0,
        optional_inputs=MANY,
        outputs=None,
        keeps_type=False,
        check=check_while,
        shape=lambda node: [tensor.shape for tensor in node.graphs["body"].outputs],
        lower=lower_while,
        note="A C loop. Its values must keep their shapes.",
    ),
    Operator(
        name="IF",
        types=(DType.BOOL,),
        optional_inputs=MANY,
        outputs=None,
        keeps_type=False,
        check=check_if,
        shape=lambda node: [tensor.shape for tensor in node.graphs["then"].outputs],
        lower=lower_if,
        note="A C branch, on values of any type. Both sides must give the same shapes.",
    ),
    Operator(
        name="STABLEHLO_COMPOSITE",
        types=ANY_TYPE,
        inputs=0,
        optional_inputs=MANY,
        outputs=None,
        shape=lambda node: [],
        lower=lambda *_: (),
        note="The operators of its decomposition take its place.",
    ),
)
