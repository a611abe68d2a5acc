"""Gives every tensor, ring and scratch buffer of a timeline its address."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, combinations

import numpy as np

from mcucc.ir import Array, Tensor
from mcucc.ir.program import Buffer, Place, Program, Region
from mcucc.ir.step import Chain, Scratch, Step, steps_in
from mcucc.plan.accesses import bytes_touched
from mcucc.plan.alignment import WORD, aligned, alignment_of
from mcucc.plan.memory_use import MemoryUse
from mcucc.plan.offsets import Block, extent, solve
from mcucc.plan.row_schedule import RowFlow
from mcucc.plan.step_bound import with_pauses, with_short_calls
from mcucc.plan.timeline import Timeline
from mcucc.plan.two_rams import hottest_within

RUN_STACK = 64
"""What NAME_run itself needs, for saved registers and its kernels' arguments."""
STACK_MARGIN = 32
"""A kernel's frame varies with the constants that the compiler specialises it for, so no measurement is exact."""
MOST_PAIRS = 1_000_000
"""Bounds the compile time. Past this many pairs to keep apart, further buffers get bytes of their own."""


@dataclass(frozen=True, eq=False)
class _Piece:
    """A tensor or scratch buffer, its place within a block, and the first and last event that need it."""

    key: Tensor | Scratch
    block: Block
    offset: int
    nbytes: int
    first: int
    last: int
    ring: int = 0
    in_use: Array | None = None
    """For a chain's ring or scratch that is a block of its own, whether each of the chain's calls needs it."""

    def may_share_with(self, other: _Piece) -> bool:
        """Of two pieces that are alive at one event."""
        return self.in_use is not None and other.in_use is not None and not (self.in_use & other.in_use).any()


@dataclass(frozen=True)
class Layout:
    program: Program
    lower_bound: int
    """No choice of offsets could give these instructions a smaller arena."""
    peak: list[Step]
    """The layers that run when the most memory is in use."""
    timeline: Timeline


def lay_out(timeline: Timeline, fast_bytes: int | None = None) -> Layout:
    """With `fast_bytes`, the arena is no larger than that, and the rest goes in the far block."""
    if timeline.max_step:
        timeline = with_short_calls(timeline, timeline.max_step)
    usage = MemoryUse(timeline)
    needs = [usage.needed_at(time) for time in range(len(timeline.events))]
    pieces = list(_tensor_pieces(usage))
    for time, event in enumerate(timeline.events):
        if isinstance(event.action, Chain):
            members = _rings_and_scratch(event.action, usage.rings, time)
            workspace = _workspace(members)
            needs[time] += workspace[0].block.size if workspace else 0
            pieces += workspace if fast_bytes is None else members  # the two memories may each get some
        elif event.action:
            for each in event.action.scratch:
                pieces.append(_Piece(each, Block(each.nbytes, alignment_of(each)), 0, each.nbytes, time, time))
    pieces.sort(key=lambda piece: (piece.first, -piece.block.size))
    state, state_bytes = _state(usage)
    alignment = max([WORD, *(piece.block.alignment for piece in pieces), *map(alignment_of, state)])
    sharing, private = _record_conflicts(pieces, usage)
    if fast_bytes is None:
        offsets, far = _offsets(sharing, private, max(needs)), {}
    else:
        offsets = hottest_within(sharing, _bytes_touched(pieces, timeline), fast_bytes // alignment * alignment)
        rest = [block for block in sharing if block not in offsets]
        far = _offsets(rest, private, max([0, max(needs) - fast_bytes, *(block.size for block in rest)]))

    def place(piece: _Piece) -> Place:
        region, start = (Region.FAR, far[piece.block]) if piece.block in far else (Region.ARENA, offsets[piece.block])
        return Place(region, start + piece.offset, piece.nbytes, piece.ring)

    places = {piece.key: place(piece) for piece in pieces}
    places.update(state.items())
    program = Program(
        inputs=timeline.inputs,
        outputs=timeline.outputs,
        instructions=timeline.instructions,
        places=places,
        buffers=(),
        arena_bytes=max(aligned(extent(offsets), alignment), alignment),
        far_bytes=0 if fast_bytes is None else max(aligned(extent(far), alignment), alignment),
        state_bytes=aligned(state_bytes, alignment),
        alignment=alignment,
        stack_bytes=RUN_STACK
        + STACK_MARGIN
        + timeline.extra_stack
        + max((step.kernel.stack for step in steps_in(timeline.instructions)), default=0),
    )
    highest = max(needs)
    actions = [event.action for event, needed in zip(timeline.events, needs, strict=True) if needed == highest]
    peak = list(steps_in(filter(None, actions)))
    program = replace(program, buffers=_buffers(program, timeline, pieces))
    return Layout(with_pauses(program, timeline.max_step) if timeline.max_step else program, highest, peak, timeline)


def _tensor_pieces(usage: MemoryUse) -> Iterator[_Piece]:
    for group in usage.groups:
        block = Block(group.stop - group.start, max(map(alignment_of, group.offsets)))
        for tensor, offset in group.offsets.items():
            if tensor not in usage.rings:
                yield _Piece(tensor, block, offset - group.start, tensor.nbytes, *usage.timeline.lifetimes[tensor])


def _rings_and_scratch(chain: Chain, rings: set[Tensor], time: int) -> list[_Piece]:
    """Each in a block of its own."""
    flow = RowFlow(chain)
    members: list[tuple[Tensor | Scratch, int, int, Array]] = []
    for index, step in enumerate(chain.steps):
        if step.output in rings:
            rows, in_use = flow.ring(index)
            members.append((step.output, rows * step.output.nbytes // step.rows, rows * (rows < step.rows), in_use))
        members += ((each, each.nbytes, 0, flow.uses(index, each)) for each in step.scratch)
    members.sort(key=lambda member: -member[3].sum())
    return [
        _Piece(key, Block(size, alignment_of(key)), 0, size, time, time, rows, in_use)
        for key, size, rows, in_use in members
    ]


def _workspace(members: list[_Piece]) -> list[_Piece]:
    """A chain's rings and scratch, packed in one block. Those that are never in use together share bytes."""
    if not members:
        return []
    blocks = {piece: Block(piece.nbytes, piece.block.alignment) for piece in members}
    for one, other in combinations(members, 2):
        if not one.may_share_with(other):
            blocks[one].forbid(blocks[other], -one.nbytes, other.nbytes)
    bound = np.sum([aligned(piece.nbytes) * np.asarray(piece.in_use) for piece in members], axis=0)
    offsets = solve(list(blocks.values()), int(bound.max()))
    whole = Block(aligned(extent(offsets)), max(block.alignment for block in offsets))
    return [replace(piece, block=whole, offset=offsets[block], in_use=None) for piece, block in blocks.items()]


def _bytes_touched(pieces: list[_Piece], timeline: Timeline) -> Counter[Block]:
    by_key, by_block = bytes_touched(timeline.instructions), Counter[Block]()
    for piece in pieces:
        by_block[piece.block] += by_key[piece.key]
    return by_block


def _record_conflicts(pieces: list[_Piece], usage: MemoryUse) -> tuple[list[Block], list[Block]]:
    """Returns the blocks that may share bytes, and those that get their own. `pieces` are in the order of first use."""
    most_live = MOST_PAIRS // (len(pieces) + 1)
    live: list[_Piece] = []
    private: dict[Block, None] = {}
    pairs = []
    for piece in pieces:
        live = [other for other in live if other.last >= piece.first]
        if len(live) > most_live or piece.block in private:
            private[piece.block] = None
        elif piece.nbytes:
            pairs += [(piece, other) for other in live if other.block is not piece.block]
            live.append(piece)
    for piece, other in pairs:
        if piece.block not in private and other.block not in private and not piece.may_share_with(other):
            _keep_apart(piece, other, usage)
    return [block for block in dict.fromkeys(piece.block for piece in pieces) if block not in private], list(private)


def _offsets(sharing: list[Block], private: list[Block], lower_bound: int) -> dict[Block, int]:
    offsets = solve(sharing, lower_bound)
    top = extent(offsets)
    for block in private:
        offsets[block] = aligned(top, block.alignment)
        top = offsets[block] + block.size
    return offsets


def _keep_apart(piece: _Piece, older: _Piece, usage: MemoryUse) -> None:
    """Records the distances between the two blocks at which the two pieces would harm each other."""
    same_start = older.offset - piece.offset
    forbidden = [(-piece.nbytes, older.nbytes)]
    if older.last == piece.first and isinstance(older.key, Tensor) and isinstance(piece.key, Tensor):
        forbidden = usage.overlaps[piece.first].get((older.key, piece.key), forbidden)
        step = usage.timeline.events[piece.first].action
        if isinstance(step, Step) and step.is_copy and step.reads[0].tensor is older.key:
            piece.block.prefers = older.block, same_start + step.reads[0].offset - step.writes[0].offset
            forbidden = forbidden or [(0, 0)]  # it forbids nothing, but tells the search that they are related
    for low, high in forbidden:
        piece.block.forbid(older.block, same_start + low, same_start + high)


def _state(usage: MemoryUse) -> tuple[dict[Tensor, Place], int]:
    accesses = (access for event in usage.timeline.events for access in (*event.reads, *event.writes))
    places, end = {}, 0
    for variable in dict.fromkeys(access.tensor for access in accesses if access.tensor.is_variable):
        places[variable] = Place(Region.STATE, aligned(end, alignment_of(variable)), variable.nbytes)
        end = places[variable].offset + max(variable.nbytes, 1)
    for tensor, (variable, offset) in usage.in_state.items():
        places[tensor] = Place(Region.STATE, places[variable].offset + offset, tensor.nbytes)
    return places, end


def _buffers(program: Program, timeline: Timeline, pieces: list[_Piece]) -> tuple[Buffer, ...]:
    layers = set(program.steps)
    counts = (sum(step in layers for step in steps_in([m.action])) if m.action else 0 for m in timeline.events)
    starts, final = [0, *accumulate(counts)], max(0, len(layers) - 1)

    def buffer(piece: _Piece) -> Buffer:
        name = "scratch" if isinstance(piece.key, Scratch) else f"{piece.key.name} {piece.key}".strip()
        first = min(starts[piece.first], final)
        return Buffer(
            f"{name}, {piece.ring} row{'s' * (piece.ring > 1)} at a time" if piece.ring else name,
            program.places[piece.key].offset,
            piece.nbytes,
            first,
            max(first, starts[piece.last + 1] - 1),
            program.places[piece.key].region is Region.FAR,
        )

    return tuple(buffer(piece) for piece in pieces if piece.nbytes)
