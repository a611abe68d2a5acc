"""Finds the copies that need not be made, because both sides can be the same bytes."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

from mcucc.ir import Tensor
from mcucc.ir.step import Access, Step
from mcucc.ir.substitution import Substitutes, renamed, substituted
from mcucc.plan.alignment import alignment_of
from mcucc.plan.moves import MOVE
from mcucc.plan.timeline import Timeline


def without_reshapes(timeline: Timeline) -> Timeline:
    """After a copy of a whole tensor, its readers read the original. Unlike a view, that can then be streamed."""
    originals: dict[Tensor, Tensor] = {}
    dropped: Substitutes = {}
    outputs = set(timeline.outputs)
    for _, step in _copies(timeline):
        source, target = step.reads[0].tensor, step.output
        is_whole = source.nbytes == target.nbytes == step.writes[0].nbytes and source.dtype is target.dtype
        if is_whole and source in timeline.write_once and target not in outputs:
            originals[target] = originals.get(source, source)
            dropped[step] = ()
    return timeline.with_instructions(renamed(substituted(timeline.instructions, dropped), originals))


@dataclass(eq=False)
class Group:
    """Tensors that are views of one another, and so lie at fixed distances. Each byte is computed once for all."""

    offsets: dict[Tensor, int]
    start: int
    stop: int


def find_views(timeline: Timeline) -> tuple[list[Group], dict[Tensor, tuple[Tensor, int]]]:
    """The groups that hold every tensor of the arena, and the variable and offset of each that is read in the state."""
    group_of = {tensor: Group({tensor: 0}, 0, tensor.nbytes) for tensor in timeline.lifetimes}
    copies = _copies(timeline)
    for _, step in copies:
        if step.reads[0].tensor in timeline.write_once:
            _join(group_of, step.reads[0], step.writes[0])

    in_state: dict[Tensor, tuple[Tensor, int]] = {}
    for time, step in copies:
        read, write = step.reads[0], step.writes[0]
        group = group_of[write.tensor]
        if read.tensor.is_variable and group.stop - group.start == write.nbytes:
            offsets = {tensor: offset - group.start + read.offset for tensor, offset in group.offsets.items()}
            last = max(timeline.lifetimes[tensor][1] for tensor in offsets)
            changes = any(time <= when <= last for when, _ in timeline.writes[read.tensor])
            is_output = last == len(timeline.events) - 1
            if not changes and not is_output and all(at % alignment_of(each) == 0 for each, at in offsets.items()):
                in_state |= {tensor: (read.tensor, offset) for tensor, offset in offsets.items()}
    return list(dict.fromkeys(group for tensor, group in group_of.items() if tensor not in in_state)), in_state


def _copies(timeline: Timeline) -> list[tuple[int, Step]]:
    """The copies that give their part of the target its only value."""
    rewritten = set()
    for tensor, writes in timeline.writes.items():
        parts = sorted((write.offset, write.offset + write.nbytes) for _, write in writes)
        if any(stop > start for (_, stop), (start, _) in pairwise(parts)):
            rewritten.add(tensor)
    return [
        (time, step)
        for time, event in enumerate(timeline.events)
        if isinstance(step := event.action, Step) and step.is_copy and step.kernel != MOVE
        if step.output in timeline.write_once and step.output not in rewritten
    ]


def _join(group_of: dict[Tensor, Group], one: Access, other: Access) -> None:
    """Puts both at one address, unless any other bytes would then meet."""
    if len(group_of[one.tensor].offsets) < len(group_of[other.tensor].offsets):
        one, other = other, one
    kept, moved = group_of[one.tensor], group_of[other.tensor]
    shift = kept.offsets[one.tensor] + one.offset - moved.offsets[other.tensor] - other.offset
    start, stop = moved.start + shift, moved.stop + shift
    alignment = alignment_of(one.tensor)
    shared = min(stop, kept.stop) - max(start, kept.start)
    if kept is moved or shared > one.nbytes or shift % alignment or alignment != alignment_of(other.tensor):
        return
    kept.start, kept.stop = min(start, kept.start), max(stop, kept.stop)
    for tensor, offset in moved.offsets.items():
        kept.offsets[tensor] = offset + shift
        group_of[tensor] = kept
