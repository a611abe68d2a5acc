"""Lets a tensor move before its last reader runs.

An output that overlaps its input starts below it, so a run of such layers creeps down the arena. Moving a tensor back
up is far cheaper than the room for that. A move whose ends get one address is dropped, as any such copy is.
"""

from __future__ import annotations

from dataclasses import replace

from mcucc.ir import Tensor
from mcucc.ir.step import CALL_CYCLES, Kernel, Read, Step, Write
from mcucc.ir.substitution import Substitutes, renamed, substituted
from mcucc.plan.timeline import Timeline

MOVE = Kernel("portable/core/move", stack=48)


def with_moves(timeline: Timeline, overlapped: dict[int, Tensor]) -> Timeline:
    """`overlapped` has the input that the output may be written over, by event."""
    substitutes: Substitutes = {}
    for time, tensor in overlapped.items():
        action = timeline.events[time].action
        assert action
        moved = replace(tensor, source_index=None)
        arguments = Read(tensor, lead=-tensor.nbytes), Write(moved), tensor.nbytes
        move = Step(MOVE, None, arguments, CALL_CYCLES + tensor.nbytes * 3 // 4, is_copy=True)
        substitutes[action] = move, *renamed([action], {tensor: moved})
    return timeline.with_instructions(substituted(timeline.instructions, substitutes))
