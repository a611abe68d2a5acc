"""`--fast-ram`: chooses the blocks that go in an arena of a given size. Like offsets.py, it knows only blocks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from mcucc.plan.offsets import Block, lowest_offset, packed_within

REPACKING_EFFORT = 4_000
"""Bounds the compile time. Each search for new offsets costs 100, and 1 for each block."""


def hottest_within(blocks: Sequence[Block], touched: Mapping[Block, int], capacity: int) -> dict[Block, int]:
    """Takes the blocks that are touched most for their size first, and gives an offset to each that still fits.

    `blocks` come in the order of their first use.
    """
    placed: dict[Block, int] = {}
    effort = REPACKING_EFFORT
    for block in sorted(blocks, key=lambda each: -touched[each] / max(each.size, 1)):
        if (offset := lowest_offset(block, placed)) + block.size <= capacity:
            placed[block] = offset
        elif block.size <= capacity and effort > 0:  # it may fit if the others move
            effort -= 100 + len(placed)
            placed = packed_within([each for each in blocks if each in placed or each is block], capacity) or placed
    return placed
