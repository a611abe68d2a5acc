"""Adds up the time of a planned model, in which Steps push each other's code and constants out of the cache."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

from mcucc.estimate.measured import timing_of
from mcucc.estimate.steps import on_target
from mcucc.estimate.waiting import evicted
from mcucc.ir.program import Program
from mcucc.ir.repeats import repeats_of
from mcucc.ir.step import Step
from mcucc.targets.target import Target

DISPATCH_CYCLES = 25
"""What it costs to read an entry of a chain's table and branch to its Step."""
COLD_RUNS = 1 / 6
"""A model may fit the cache whole, but other code runs too. So one run in six is taken to start with it empty."""


def layer_cycles(program: Program, target: Target) -> list[int]:
    """Each layer's cycles in one run on this target, which may be another than the program was planned for.

    A loop whose count depends on the data counts once, as does each branch.
    """
    cycles, repeats = single_pass(program, lambda step: on_target(step, target)), repeats_of(program.instructions)
    return [round(cycles[step]) * repeats[step].times for step in program.steps]


def single_pass(program: Program, timed: Callable[[Step], Step] = lambda step: step) -> dict[Step, float]:
    """Each layer's cycles, with every loop counted once."""
    own = {step: timed(step) for step in program.steps}
    cold = max(COLD_RUNS, lost_among(own.values()))
    cycles = {step: each.cycles + cold * each.cache.refill_cycles for step, each in own.items()}
    for step, lost in _code_lost(own).items():
        cycles[step] -= max(0, cold - lost) * own[step].cache.code_cycles
    for chain in program.chains:
        steps = [own.get(step) or timed(step) for step in chain.steps]
        lost = lost_among(steps)
        cycles |= {
            step: (cold - lost) * each.cache.refill_cycles for step, each in zip(chain.steps, steps, strict=True)
        }
        for index, _, count in chain.calls:
            step = steps[index]
            cycles[chain.steps[index]] += step.cycles_for(count) + DISPATCH_CYCLES + lost * step.cache.refill_cycles
    return cycles


def _code_lost(timed: Mapping[Step, Step]) -> dict[Step, float]:
    """For each Step whose kernel has run before, the part of its code that the cache has lost since then."""
    filled, lost = 0.0, {}
    last_run: dict[str, float] = {}
    for step, each in timed.items():
        if step.kernel.name in last_run:
            lost[step] = evicted(filled - last_run[step.kernel.name])
        last_run[step.kernel.name] = filled
        filled += each.cache.share
    return lost


def lost_among(steps: Iterable[Step]) -> float:
    """The part of its code and constants that each of these Steps loses from the cache while they take turns."""
    return evicted(sum(step.cache.share for step in steps))


def run_cycles(program: Program, target: Target) -> int | None:
    """None for a CPU whose timing mcucc has no model of."""
    return sum(layer_cycles(program, target)) if timing_of(target.cpu) else None


def milliseconds(cycles: int | None, target: Target) -> float | None:
    return None if cycles is None or not target.clock_mhz else cycles / (1000 * target.clock_mhz)
