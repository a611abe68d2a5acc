"""Gives blocks offsets in the least space. It knows nothing of tensors or time."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from mcucc.util.integers import round_up

ATTEMPTS = 6
ATTEMPT_EFFORT = 12_000
"""The conflicts that one attempt may look at, on top of a few passes over all of them."""
PASSES = 3
TOTAL_EFFORT = 1_000_000
"""A problem with more conflicts than this divided by the attempts gets fewer attempts."""


@dataclass(eq=False)
class Block:
    size: int
    alignment: int
    conflicts: list[tuple[Block, int, int]] = field(default_factory=list)
    """Other blocks, each with two numbers. This offset less the other's may not be strictly between them."""
    prefers: tuple[Block, int] | None = None
    """Where it would best be, relative to another."""

    def forbid(self, other: Block, low: int, high: int) -> None:
        self.conflicts.append((other, low, high))
        other.conflicts.append((self, -high, -low))


def extent(offsets: dict[Block, int]) -> int:
    return max((offset + block.size for block, offset in offsets.items()), default=0)


def solve(blocks: Sequence[Block], lower_bound: int) -> dict[Block, int]:
    """Blocks come in the order of their first use. It tries the lower bound first, and then bisects towards it."""
    searches = [_Search(blocks), _Search(sorted(blocks, key=lambda block: -block.size))]
    best = min((search.lowest_first() for search in searches), key=extent)
    if any(block.prefers for block in blocks):
        best = searches[0].within(extent(best)) or best
    conflicts = sum(len(block.conflicts) for block in blocks)
    low = capacity = lower_bound
    for _ in range(min(ATTEMPTS, TOTAL_EFFORT // (PASSES * conflicts + 1))):
        if extent(best) <= low:
            break
        if found := searches[0].within(capacity) or searches[1].within(capacity):
            best = found
        else:
            low = capacity + 4
        capacity = (low + extent(best)) // 8 * 4
    return best


def packed_within(blocks: Sequence[Block], capacity: int) -> dict[Block, int] | None:
    """One search for offsets within the capacity. Blocks come in the order of their first use."""
    return _Search(blocks).within(capacity)


def lowest_offset(block: Block, placed: Mapping[Block, int]) -> int:
    """Where the block can go, if those that are placed stay where they are."""
    taken = [(placed[other] + low, placed[other] + high) for other, low, high in block.conflicts if other in placed]
    return next(_gaps(block, taken, 1 << 62))[0]


def _gaps(block: Block, taken: list[tuple[int, int]], capacity: int) -> Iterator[tuple[int, int]]:
    """The least and greatest offset of each stretch where the block may go."""
    start, top = 0, capacity - block.size
    for low, high in (*sorted(taken), (top, top)):
        if start <= low and start <= top:
            yield start, min(low, top) // block.alignment * block.alignment
        if high > start:
            start = round_up(high, block.alignment)


class _Search:
    """Places the blocks one after another, each at one end of a gap that those before it leave.

    Conflicts with blocks that it is not given do not count, since those are in another memory.
    """

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks = blocks
        self.index = index = {block: position for position, block in enumerate(blocks)}
        self.earlier = [
            [(index[other], low, high) for other, low, high in block.conflicts if index.get(other, position) < position]
            for position, block in enumerate(blocks)
        ]
        # Only the blocks that conflict with one still to be placed tell two partial solutions apart.
        needed_until = [max((index.get(other, 0) for other, _, _ in block.conflicts), default=0) for block in blocks]
        self.frontiers: list[list[int]] = [[]]
        for position in range(len(blocks)):
            self.frontiers.append([each for each in (*self.frontiers[-1], position) if needed_until[each] > position])

    def lowest_first(self) -> dict[Block, int]:
        offsets: list[int] = []
        while len(offsets) < len(self.blocks):
            offsets.append(next(self._gaps(offsets, 1 << 62))[0])
        return dict(zip(self.blocks, offsets, strict=True))

    def within(self, capacity: int) -> dict[Block, int] | None:
        """Depth first, never twice from the same state, for a fixed amount of work."""
        work = ATTEMPT_EFFORT + PASSES * sum(len(each) + 2 for each in self.earlier)
        seen: set[tuple[int, ...]] = set()
        offsets: list[int] = []
        choices: list[list[int]] = []
        while (depth := len(offsets)) < len(self.blocks):
            state = (depth, *[offsets[each] for each in self.frontiers[depth]])
            choices.append([] if state in seen else self._choices(offsets, capacity))
            seen.add(state)
            work -= len(self.earlier[depth]) + len(state) // 8 + 2
            while not choices[-1]:
                if not offsets or work < 0:
                    return None
                choices.pop()
                offsets.pop()
            offsets.append(choices[-1].pop())
        return dict(zip(self.blocks, offsets, strict=True))

    def _choices(self, offsets: list[int], capacity: int) -> list[int]:
        """The most promising last: the arena's ends leave the rest in one piece, and overlap needs room below."""
        block = self.blocks[len(offsets)]
        gaps = list(self._gaps(offsets, capacity))
        choices = [end for gap in gaps for end in gap]
        if choices and choices[0] == 0 and choices[-1] + block.size + block.alignment <= capacity:
            choices.append(0)
        if block.prefers and self.index.get(block.prefers[0], len(offsets)) < len(offsets):
            preferred = offsets[self.index[block.prefers[0]]] + block.prefers[1]
            if preferred % block.alignment == 0 and any(low <= preferred <= high for low, high in gaps):
                choices.append(preferred)
        return list(dict.fromkeys(reversed(choices)))[::-1]

    def _gaps(self, offsets: list[int], capacity: int) -> Iterator[tuple[int, int]]:
        taken = [(offsets[each] + low, offsets[each] + high) for each, low, high in self.earlier[len(offsets)]]
        return _gaps(self.blocks[len(offsets)], taken, capacity)
