"""Where an output may lie relative to an input that is being read for the last time."""

from __future__ import annotations

from mcucc.ir import Tensor
from mcucc.ir.step import Access, Chain, Read, Step
from mcucc.plan.alignment import WORD, aligned
from mcucc.plan.row_schedule import RowFlow
from mcucc.plan.timeline import Timeline

Forbidden = list[tuple[int, int]]
"""The output's address less the input's may not be strictly between the numbers of any pair."""


def overlaps(timeline: Timeline, time: int) -> dict[tuple[Tensor, Tensor], Forbidden]:
    """The forbidden distances of each pair of an input and an output of one event that may share bytes."""
    event, lifetimes = timeline.events[time], timeline.lifetimes
    written = {write.tensor for write in event.writes}
    last_reads = [
        read for read in event.reads if lifetimes.get(read.tensor, (0, 0))[1] == time and read.tensor not in written
    ]
    first_writes = [write for write in event.writes if lifetimes.get(write.tensor, (0, 0))[0] == time]
    result: dict[tuple[Tensor, Tensor], Forbidden] = {}
    if isinstance(step := event.action, Step) and len(event.writes) == 1 and first_writes:
        for read in last_reads:
            result.setdefault((read.tensor, step.output), []).extend(_within_call(step, read, first_writes[0]))
    elif isinstance(chain := event.action, Chain) and not chain.steps[0].takes_pushed_rows:
        # A chain that takes the caller's rows may be started again, and then needs the other inputs as they were.
        flow = RowFlow(chain)
        for index, step in enumerate(chain.steps):
            for read in last_reads if lifetimes.get(step.output, (0, 0))[1] > time else ():
                result[read.tensor, step.output] = [(-flow.lead(read.tensor, index), read.tensor.nbytes)]
    return result


def saving(source: Tensor, output: Tensor, forbidden: Forbidden) -> int:
    """The most bytes that the two can share."""
    ends = [end for low, high in forbidden for end in (low // WORD * WORD, aligned(high))]
    allowed = (end for end in (0, *ends) if not any(low < end < high for low, high in forbidden))
    return max(0, *(min(aligned(source.nbytes), at + aligned(output.nbytes)) - max(0, at) for at in allowed))


def _within_call(step: Step, read: Access, write: Access) -> Forbidden:
    assert isinstance(read, Read)
    same_start = read.offset - write.offset
    lead = write.nbytes if read.lead is None or step.batches > 1 else min(read.lead, write.nbytes)
    if read.in_place and lead > 0:
        return [(same_start - lead, same_start), (same_start, same_start + read.nbytes)]
    return [(same_start - lead, same_start + read.nbytes)] if -lead < read.nbytes else []
