"""If, Loop and Scan."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from onnx import GraphProto

from mcucc.formats.onnx.builder import Builder, Value, constant
from mcucc.formats.onnx.loops import branch, repeat
from mcucc.formats.onnx.protos import needed_names
from mcucc.formats.onnx.refusals import Refused
from mcucc.formats.onnx.table import Ints, Results, reads
from mcucc.ir import DType, Tensor
from mcucc.util.errors import Unsupported, require

_ENDLESS = 2**31 - 1
_MOST_COUNTED = 2000
"""A loop's condition is followed at compile time for this many turns."""


def _tensors(values: Sequence[Value]) -> list[Tensor]:
    tensors = [value for value in values if isinstance(value, Tensor)]
    require(len(tensors) == len(values), "it passes a sequence, whose length must be known at compile time")
    return tensors


def _spread(values: Sequence[Value], wanted: Sequence[bool]) -> Results:
    """Puts the values in the places of the outputs that are wanted."""
    rest = list(values)
    return tuple(rest.pop(0) if is_read else None for is_read in wanted)


@reads("If", note="If the condition is computed at run time, both branches must give the same shapes")
def choice(b: Builder, condition: Tensor, *, then_branch: GraphProto, else_branch: GraphProto) -> Results:
    wanted = b.wanted

    def side(graph: GraphProto) -> list[Value]:
        return b.run(graph, [], [each.name for each, is_read in zip(graph.output, wanted, strict=True) if is_read])

    if condition.is_constant:
        return _spread(side(then_branch if condition.value.item() else else_branch), wanted)
    sides = [partial(lambda graph: _tensors(side(graph)), graph) for graph in (then_branch, else_branch)]
    return _spread(branch(b, condition, sides), wanted)


@reads("Loop", note="A C loop, or unrolled if shapes change. Scan outputs need a number of turns known at compile time")
def loop(
    b: Builder, limit: Tensor | None = None, condition: Tensor | None = None, *first: Value, body: GraphProto
) -> Results:
    wanted = [True] * len(first) + list(b.wanted[len(first) :])
    run = _Loop(b, body, limit, condition, list(first), wanted[len(first) :])
    turns = run.count_turns()
    if turns is None:
        return _spread(run.in_c(None), wanted)
    if turns > 1:
        # It may need its counter as a constant, or change its shapes. Then it gets a second chance.
        with suppress(Unsupported, Refused):
            with b.apart() as nodes:
                results = run.in_c(turns)
            b.nodes += nodes
            return _spread(results, wanted)
    return _spread(run.unrolled(turns), wanted)


class _Loop:
    """Its values are the condition, and then those that ONNX calls carried."""

    def __init__(
        self,
        b: Builder,
        body: GraphProto,
        limit: Tensor | None,
        condition: Tensor | None,
        first: list[Value],
        wanted_lists: Sequence[bool],
    ) -> None:
        self.b, self.body, self.limit, self.has_condition = b, body, limit, condition is not None
        self.first = [condition or constant(True, DType.BOOL), *first]
        self.before = [each.name for each in body.input[1:]]
        self.after = [each.name for each in body.output[: len(self.first)]]
        lists = zip(body.output[len(self.first) :], wanted_lists, strict=True)
        self.items = [each.name for each, is_read in lists if is_read]
        copies = {node.output[0]: node.input[0] for node in body.node if node.op_type == "Identity"}
        pairs = enumerate(zip(self.before, self.after, strict=True))
        self.changing = [at for at, (old, new) in pairs if old != copies.get(new, new) and (at or self.has_condition)]

    def turn(self, counter: Tensor, values: list[Value], places: Sequence[int], items: Sequence[str]) -> list[Value]:
        """Updates the values in these places, and returns the items."""
        names = [*(self.after[at] for at in places), *items]
        results = self.b.run(self.body, [self.b.cast(counter, DType.INT64), *values], names)
        for at, value in zip(places, results, strict=False):
            values[at] = value
        return results[len(places) :]

    def count_turns(self) -> int | None:
        """None if only the run can tell. Only what the condition follows from is computed."""
        if self.limit and not self.limit.is_constant:
            return None
        most = min(max(self.limit.value.item(), 0), _ENDLESS) if self.limit else _ENDLESS
        places: list[int] = [0] if 0 in self.changing else []
        values = list(self.first)
        for _ in self.changing:
            needed = needed_names(self.body.node, [self.after[at] for at in places])
            places = [at for at in self.changing if not at or self.before[at] in needed]
        for turns in range(min(most, _MOST_COUNTED)):
            (flag,) = _tensors(values[:1])
            if not flag.is_constant:
                return None
            if not flag.value.item():
                return turns
            if 0 not in places:
                require(most < _ENDLESS, "its condition is always true, so it would never end")
                return most
            with self.b.apart():
                self.turn(constant(turns, DType.INT64), values, places, [])
        return most if most <= _MOST_COUNTED else None

    def in_c(self, turns: int | None) -> list[Value]:
        b, values = self.b, list(self.first)
        cure = "so would be the size of its scan outputs; export it with a fixed number of turns"
        require(turns or not self.items, f"its number of turns is computed at run time, and {cure}")
        places = [at for at in self.changing if at or not turns]
        limit = b.cast(b.clamp(b.reshape(self.limit, ()), 0, _ENDLESS), DType.INT32) if self.limit else None

        def with_carried(carried: Sequence[Value]) -> list[Value]:
            return [carried[places.index(at)] if at in places else value for at, value in enumerate(values)]

        def turn(counter: Tensor, carried: list[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
            current = with_carried(carried)
            items = _tensors(self.turn(counter, current, places, self.items))
            following = _tensors([current[at] for at in places])
            if 0 in places:
                following[0] = b.reshape(following[0], carried[0].shape)
            return following, items

        def goes_on(counter: Tensor, carried: list[Tensor]) -> Tensor:
            flag = b.reshape(_tensors(with_carried(carried))[0], ())
            return b.apply("LOGICAL_AND", flag, b.test("LESS", counter, limit)) if limit else flag

        last, lists = repeat(b, turns or goes_on, _tensors([values[at] for at in places]), turn)
        return [*with_carried(last)[1:], *lists]

    def unrolled(self, turns: int) -> list[Value]:
        require(turns or not self.items, "it never turns, so its scan outputs have no shape")
        values = list(self.first)
        items = [self.turn(constant(turn, DType.INT64), values, self.changing, self.items) for turn in range(turns)]
        return [*values[1:], *(self.b.stack(_tensors(each), 0) for each in zip(*items, strict=True))]


@reads("Scan", note="From opset 9")
def scan(
    b: Builder,
    first: Tensor | None,
    *others: Tensor,
    body: GraphProto,
    num_scan_inputs: int,
    scan_input_axes: Ints = (),
    scan_input_directions: Ints = (),
    scan_output_axes: Ints = (),
    scan_output_directions: Ints = (),
) -> Results:
    if b.opset < 9 or not first:  # Until then, the first input held optional lengths.
        raise Unsupported("it needs opset 9 or later; export the model again")
    inputs = (first, *others)
    require(0 < num_scan_inputs <= len(inputs), "it has nothing to scan")
    count = len(inputs) - num_scan_inputs

    def entry(values: Ints, index: int) -> int:
        return values[index] if values else 0

    def ordered(x: Tensor, is_reversed: int) -> Tensor:
        return b.reverse(x, [0]) if is_reversed else x

    sources = [
        ordered(b.move_axis(x, entry(scan_input_axes, index), 0), entry(scan_input_directions, index))
        for index, x in enumerate(inputs[count:])
    ]

    def turn(counter: Tensor, carried: list[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
        arguments = [*carried, *(b.gather(x, counter) for x in sources)]
        results = _tensors(b.run(body, arguments, [each.name for each in body.output]))
        return results[:count], results[count:]

    last, lists = repeat(b, sources[0].shape[0], inputs[:count], turn)
    turned = (ordered(x, entry(scan_output_directions, index)) for index, x in enumerate(lists))
    return *last, *(b.move_axis(x, 0, entry(scan_output_axes, index)) for index, x in enumerate(turned))
