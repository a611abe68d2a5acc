"""Turns the cycles that a kernel has counted into the time that it takes on the target."""

from __future__ import annotations

from dataclasses import replace

from mcucc.estimate.measured import measured, timing_of
from mcucc.estimate.waiting import Waiting
from mcucc.ir import DType
from mcucc.ir.step import Step
from mcucc.targets.target import Target

SOFT_FLOAT_SHARE = 0.36
"""Without an FPU, libgcc multiplies and adds in about 85 cycles with Thumb-2, against 235 on a Cortex-M0+."""


def on_target(given: Step, target: Target) -> Step:
    """Returns the Step with the target's cycles, for a call that finds the cache as its last call left it."""
    step = given.as_counted or given
    pace, waiting, more = _pace(step, target), Waiting(step, target), step.with_more_scratch

    def partial_cycles(rows: int) -> int:
        counted = step.cycles_for(rows)
        return round(pace * counted + waiting.cycles(counted, rows / step.rows))

    return replace(
        given,
        cycles=round(pace * step.cycles + waiting.cycles(step.cycles, 1)),
        partial_cycles=partial_cycles if step.rows else None,
        with_more_scratch=more and (lambda scratch: (other := more(scratch)) and on_target(other, target)),
        as_counted=step,
        cache=waiting.cache_use,
    )


def _pace(step: Step, target: Target) -> float:
    """The target's cycles for each that the kernel has counted."""
    timing = timing_of(target.cpu)
    if timing is None:
        return 1
    parts = step.cycles_by_kernel

    def on(core: str) -> float:
        return sum(cycles * measured(name, core) for name, cycles in parts.items()) / max(step.cycles, 1)

    has_floats = any(access.tensor.dtype is DType.FLOAT32 for access in (*step.reads, *step.writes))
    soft = SOFT_FLOAT_SHARE * on("m0plus") if has_floats and not target.has_fpu else 0
    return timing.factor * max(on(timing.like), soft)
