"""Which instructions must run before which, and orders that follow from that alone, whatever order the file had."""

from __future__ import annotations

import zlib
from collections import defaultdict
from collections.abc import Callable

from mcucc.ir import Tensor
from mcucc.ir.step import steps_in
from mcucc.plan.timeline import Timeline


class Dependencies:
    """Instructions are known by their index in the timeline."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.needs: list[list[int]] = []
        """For each, the instructions that must run before it, in the order of its operands."""
        self.touched: list[list[Tensor]] = []
        """For each, the tensors of the arena that it reads or writes."""
        self._written_bytes: list[int] = []
        self._digests: list[int] = []
        """For each, a hash of what it computes from what. It breaks ties that the graph's edges leave."""
        self._writers: dict[Tensor, int] = {}
        readers: defaultdict[Tensor, list[int]] = defaultdict(list)
        steps = (list(steps_in([each])) for each in timeline.instructions)
        first = [0] if any(step.takes_pushed_rows for step in steps_in(timeline.instructions[:1])) else []
        inputs = {tensor: position for position, tensor in enumerate(timeline.inputs)}
        for index, (instruction, its_steps) in enumerate(zip(timeline.instructions, steps, strict=True)):
            events = Timeline((), (), [instruction]).events
            read = dict.fromkeys(access.tensor for event in events for access in event.reads)
            written = dict.fromkeys(access.tensor for event in events for access in event.writes)
            # The earlier parts of a concatenation come before this part's own source.
            needs = [self._writers[tensor] for tensor in written | read if tensor in self._writers]
            needs += sorted((each for tensor in written for each in readers.pop(tensor, ())), key=self._digest)
            self.needs.append(list(dict.fromkeys(first * (index > 0) + needs)))
            self.touched.append([tensor for tensor in read | written if tensor in timeline.lifetimes])
            self._written_bytes.append(sum(tensor.nbytes for tensor in written))
            work = [(step.kernel.name, step.cycles) for step in its_steps]
            operands = [(tensor.shape, inputs.get(tensor)) for tensor in read | written]
            self._digests.append(zlib.crc32(repr((work, operands, list(map(self._digest, needs)))).encode()))
            for tensor in read:
                readers[tensor].append(index)
            self._writers |= dict.fromkeys(written, index)

    def by_operands(self) -> Timeline:
        """Computes the outputs one by one, and each operand just before it is needed, from the first to the last."""
        return self._depth_first(lambda _: 0)

    def hungriest_first(self) -> Timeline:
        """Likewise, but starts with the operand that needs the most room besides its result, as Sethi and Ullman do."""
        room: list[int] = []

        def rank(index: int) -> int:
            return self._written_bytes[index] - room[index]

        for needs, written_bytes in zip(self.needs, self._written_bytes, strict=True):
            held = peak = 0
            for each in sorted(needs, key=rank):
                peak, held = max(peak, held + room[each]), held + self._written_bytes[each]
            room.append(max(peak, held + written_bytes))
        return self._depth_first(rank)

    def _digest(self, index: int) -> int:
        return self._digests[index]

    def _depth_first(self, rank: Callable[[int], int]) -> Timeline:
        needed = {each for needs in self.needs for each in needs}
        ends = [self._writers[tensor] for tensor in self.timeline.outputs if tensor in self._writers]
        ends += sorted((index for index in range(len(self.needs)) if index not in needed), key=self._digest)
        order: dict[int, None] = {}
        pending = [(index, False) for index in reversed(sorted(ends, key=rank))]
        while pending:
            index, is_ready = pending.pop()
            if is_ready:
                order[index] = None
            elif index not in order:
                pending += [(index, True), *((each, False) for each in reversed(sorted(self.needs[index], key=rank)))]
        return self.timeline.with_instructions([self.timeline.instructions[index] for index in order])
