"""Replays a Program, and proves that every read finds the bytes that were written for it.

It shares no code with the planner. Each written byte gets a new id, which is recorded twice: for the tensor,
as what it should hold, and for the address, as what is there.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from mcucc.ir import Tensor
from mcucc.ir.program import Program, Region
from mcucc.ir.step import (
    Access,
    Branch,
    Chain,
    Instruction,
    Loop,
    Read,
    ReadRows,
    ReadWindow,
    Scratch,
    Step,
    Write,
    WriteRows,
    steps_in,
)
from mcucc.plan.byte_ids import ByteIds, IdRuns


class BrokenPlan(AssertionError):
    """A fault in mcucc, and not in the model."""


def check_plan(program: Program) -> None:
    sizes = {Region.ARENA: program.arena_bytes, Region.FAR: program.far_bytes, Region.STATE: program.state_bytes}
    for key, place in program.places.items():
        alignment = max(4, key.alignment if isinstance(key, Scratch) else key.dtype.itemsize)
        _require(0 <= place.offset <= sizes[place.region] - place.nbytes, key, f"is outside the {place.region}")
        _require(place.offset % alignment == program.alignment % alignment == 0, key, "is misaligned")
    replay = _Replay(program)
    takers = [step for step in steps_in(program.instructions) if step.takes_pushed_rows]
    given = [*program.variables, *program.inputs[len(takers) :]]
    for tensor in given:
        replay.write(replay.whole(Write(tensor)))
    if takers:
        replay.take_rows(takers, given)
    replay.run(program.instructions[len(takers) :])
    for tensor in (*program.variables, *program.outputs):
        replay.read(replay.whole(Read(tensor)))


def _require(condition: object, subject: object, complaint: str) -> None:
    if not condition:
        raise BrokenPlan(f"The plan is broken: {getattr(subject, 'name', '')} {subject} {complaint}")


@dataclass(frozen=True)
class _Part:
    """Adjacent bytes of a tensor or scratch buffer, and where they are."""

    use: Access | Scratch
    key: Tensor | Scratch
    start: int
    length: int
    region: Region
    address: int

    def meets(self, other: _Part) -> bool:
        shared = min(self.address + self.length, other.address + other.length) - max(self.address, other.address)
        return self.region is other.region and shared > 0


class _Replay:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.memory = {region: ByteIds() for region in Region}
        self.values: defaultdict[Tensor | Scratch, ByteIds] = defaultdict(ByteIds)
        self.next_id = 0
        self.position = {step: index for index, step in enumerate(steps_in(program.instructions))}
        self.unread: dict[Tensor | Scratch, int] = {}
        """The position of the Step that last wrote each, for as long as nothing has read it."""

    def run(self, instructions: Iterable[Instruction]) -> None:
        for instruction in instructions:
            match instruction:
                case Step():
                    self.step(instruction)
                case Chain():
                    self.chain(instruction)
                case Loop(condition, flag, body):
                    for _ in range(2):  # the second iteration shows what the first destroyed
                        self.run(condition)
                        self.read(self.whole(Read(flag)))
                        self.run(body)
                case Branch(flag, then, otherwise):
                    self.read(self.whole(Read(flag)))
                    self.run((*then, *otherwise))  # what survives both survives either

    def take_rows(self, takers: list[Step], given: list[Tensor]) -> None:
        """A frame may be dropped at any row, so the first instruction must leave the state and other inputs intact."""
        first = self.program.instructions[0]
        steps = list(steps_in([first]))
        is_first = isinstance(first, Step | Chain) and takers == steps[:1]
        _require(is_first and takers[0].output is self.program.inputs[0], takers[-1].output, "is taken too late")
        for write in (write for step in steps for write in step.writes):
            _require(write.tensor not in given, write.tensor, "is changed before the frame is complete")
        self.run([first])
        used = {read.tensor for step in steps_in(self.program.instructions) for read in step.reads}
        for tensor in used.intersection(given):
            self.read(self.whole(Read(tensor)))

    def step(self, step: Step) -> None:
        reads = [part for read in step.reads for part in self.whole(read)]
        writes = [part for write in step.writes for part in self.whole(write)]
        scratch = [part for each in step.scratch for part in self.whole(each)]
        copied = self.values[reads[0].key].get(reads[0].start, reads[0].length) if step.is_copy and reads else None
        self.read(reads)
        for part in writes:
            if not step.is_copy and self.unread.get(part.key, len(self.position)) < self.position[step]:
                self.read([part], may_be_unwritten=True)  # it may write only its share, between an earlier Step's
            self.unread[part.key] = self.position[step]
        self.call(reads, [*scratch, *writes], may_overlap=len(writes) == 1, batches=step.batches, copied=copied)

    def chain(self, chain: Chain) -> None:
        done = dict.fromkeys(chain.steps, 0)
        for index, first, count in chain.calls:
            step = chain.steps[index]
            in_order = first == done[step] and first % step.row_multiple == 0 and count > 0 and step.batches == 1
            _require(in_order, step.output, f"cannot be computed from row {first}")
            done[step] += count
            writing = [each for each in step.writes if isinstance(each, WriteRows) or done[step] == step.rows]
            kept = [part for each in step.scratch if each.kept and first for part in self.whole(each)]
            reads = [part for read in step.reads for part in self.rows(step, read, first, count)]
            writes = [part for each in step.scratch for part in self.whole(each)]
            writes += [part for each in writing for part in self.rows(step, each, first, count)]
            self.read([*kept, *reads])
            self.call(reads, writes, may_overlap=False)
        for step, rows in done.items():
            _require(rows == step.rows, step.output, f"gets {rows} of its {step.rows} rows")

    def call(
        self,
        reads: list[_Part],
        writes: list[_Part],
        *,
        may_overlap: bool,
        batches: int = 1,
        copied: IdRuns | None = None,
    ) -> None:
        for index, write in enumerate(writes):
            for other in (*reads, *writes[:index]):
                if write.meets(other) and other.use is not write.use:
                    read, ahead = other.use, other.address - write.address
                    allowed = may_overlap and isinstance(write.use, Write) and _allows(read, ahead, batches)
                    _require(allowed, write.key, f"is written over {other.key} while that is in use")
        self.write(writes, copied)

    def read(self, parts: Iterable[_Part], *, may_be_unwritten: bool = False) -> None:
        for part in parts:
            wanted = self.values[part.key].get(part.start, part.length)
            stops = [*(start for start, _ in wanted[1:]), part.length]
            for (start, shift), stop in zip(wanted, stops, strict=True):
                _require(shift is not None or may_be_unwritten, part.key, "is read before it is written")
                found = self.memory[part.region].get(part.address + start, stop - start)
                _require(shift is None or found == [(0, shift + start)], part.key, "is overwritten before it is read")
            self.unread.pop(part.key, None)

    def write(self, parts: Iterable[_Part], copied: IdRuns | None = None) -> None:
        for part in parts:
            ids = copied or [(0, self.next_id)]
            self.next_id += part.length + 1
            self.values[part.key].put(part.start, part.length, ids)
            self.memory[part.region].put(part.address, part.length, ids)

    def whole(self, use: Access | Scratch) -> list[_Part]:
        """The bytes that an argument covers. A constant has none, since it is in flash."""
        key, start = (use, 0) if isinstance(use, Scratch) else (use.tensor, use.offset)
        _require(0 <= start <= key.nbytes - use.nbytes, key, "is accessed past its end")
        if not use.nbytes or isinstance(use, Read) and use.tensor.is_constant:
            return []
        place = self.program.places[key]
        _require(place.nbytes >= key.nbytes, key, "is needed whole, and has too little room")
        return [_Part(use, key, start, use.nbytes, place.region, place.offset + start)]

    def rows(self, step: Step, use: Access, first: int, count: int) -> list[_Part]:
        if not isinstance(use, ReadRows | ReadWindow | WriteRows) or use.tensor.is_constant:
            return self.whole(use)
        may_wrap = isinstance(use, ReadWindow) or step.takes_pushed_rows
        height = use.window.height if isinstance(use, ReadWindow) else step.rows
        rows = use.window.rows(first, count) if isinstance(use, ReadWindow) else range(first, first + count)
        place, size = self.program.places[use.tensor], use.tensor.nbytes // height
        ring = place.ring or height
        _require(ring * size <= place.nbytes, use.tensor, "has too little room for its rows")
        _require(may_wrap or first % ring + count <= ring, use.tensor, "has rows of one call at both ends of its ring")
        cuts = [rows.start, *range(rows.start - rows.start % ring + ring, rows.stop, ring), rows.stop] if rows else []
        return [
            _Part(use, use.tensor, row * size, (stop - row) * size, place.region, place.offset + row % ring * size)
            for row, stop in pairwise(cuts)
        ]


def _allows(read: Access | Scratch, ahead: int, batches: int) -> bool:
    """Whether the output may start this many bytes before the input."""
    if not isinstance(read, Read):
        return False
    return read.in_place and ahead == 0 or read.lead is not None and ahead >= read.lead and batches == 1
