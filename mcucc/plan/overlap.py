"""Where an output may lie relative to an input that is being read for the last time."""

from __future__ import annotations

from mcucc.ir import Tensor
from mcucc.ir.step import Access, Chain, Read, Step
from mcucc.plan.alignment import WORD, aligned
from mcucc.plan.schedule import Traffic
from mcucc.plan.timeline import Timeline

Forbidden = list[tuple[int, int]]
"""The output's address less the input's may not be strictly between the numbers of any pair."""


def overlaps(timeline: Timeline, time: int) -> dict[tuple[Tensor, Tensor], Forbidden]:
    """By input and output, for those of one moment that may share bytes."""
    moment, spans = timeline.moments[time], timeline.spans
    written = {write.tensor for write in moment.writes}
    dying = [read for read in moment.reads if spans.get(read.tensor, (0, 0))[1] == time and read.tensor not in written]
    born = [write for write in moment.writes if spans.get(write.tensor, (0, 0))[0] == time]
    result: dict[tuple[Tensor, Tensor], Forbidden] = {}
    if isinstance(step := moment.action, Step) and len(moment.writes) == 1 and born:
        for read in dying:
            result.setdefault((read.tensor, step.output), []).extend(_within_call(step, read, born[0]))
    elif isinstance(chain := moment.action, Chain):
        traffic = Traffic(chain)
        for index, step in enumerate(chain.steps):
            for read in dying if spans[step.output][1] > time else ():
                result[read.tensor, step.output] = [(-traffic.lead(read.tensor, index), read.tensor.nbytes)]
    return result


def saving(source: Tensor, output: Tensor, forbidden: Forbidden) -> int:
    """The most bytes that the two can share."""
    ends = [end for low, high in forbidden for end in (low // WORD * WORD, aligned(high))]
    allowed = (end for end in (0, *ends) if not any(low < end < high for low, high in forbidden))
    return max(0, *(min(aligned(source.nbytes), at + aligned(output.nbytes)) - max(0, at) for at in allowed))


def _within_call(step: Step, read: Access, write: Access) -> Forbidden:
    assert isinstance(read, Read)
    level = read.offset - write.offset
    lead = write.nbytes if read.lead is None or step.batches > 1 else min(read.lead, write.nbytes)
    if read.in_place and lead > 0:
        return [(level - lead, level), (level, level + read.nbytes)]
    return [(level - lead, level + read.nbytes)] if -lead < read.nbytes else []
