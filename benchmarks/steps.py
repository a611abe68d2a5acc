"""Builds models with --max-step, and checks on the meter that no step is much longer and the whole not much slower."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import NamedTuple

import mcucc
from benchmarks.measure import build_for, check_outputs, run_on_meter
from benchmarks.meter import meter
from mcucc.formats.data.frames import generate_inputs
from mcucc.verify.reference import expected_of, subject_of

MOST_OVER_BOUND = 0.15
MOST_SLOWDOWN = 0.05


class Steps(NamedTuple):
    longest: int
    """In modelled cycles."""
    slowdown: float
    """Of a whole run, as a share of the time that it takes without the option."""


def measure_steps(model: Path, chip: str, optimize: str, bound: int) -> Steps:
    """A wrong result raises MeterError."""
    plain, bounded = build_for(model, chip, optimize), build_for(model, chip, optimize, max_step=bound)
    inputs = generate_inputs(bounded.program.inputs, 1)
    by_steps, output_bytes = run_on_meter(bounded, chip, inputs, by_steps=True)
    check_outputs(output_bytes, expected_of(subject_of(model, bounded.program, bounded.options), inputs))
    before, after = (run_on_meter(build, chip, inputs)[0].cycles for build in (plain, bounded))
    assert by_steps.longest and before and after
    return Steps(by_steps.longest, after / before - 1)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.steps", description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    timed = [name for name, core in meter.CORES.items() if core.timing == "table"]
    parser.add_argument("--chip", choices=timed, default="cortex-m4")
    parser.add_argument("--optimize", choices=["speed", "ram", "flash"], default="speed")
    parser.add_argument("--max-step", type=int, default=100_000)
    given = parser.parse_args()

    print("| Model | Longest step | Slower in all | |\n|---|--:|--:|---|")
    has_failed = False
    for model in given.models:
        try:
            longest, slowdown = measure_steps(model, given.chip, given.optimize, given.max_step)
        except (mcucc.McuccError, meter.MeterError) as failure:
            print(f"{model}: {failure}", file=sys.stderr)
            has_failed = True
            continue
        holds = longest <= (1 + MOST_OVER_BOUND) * given.max_step and slowdown < MOST_SLOWDOWN
        print(f"| {model.stem} | {longest:,} | {slowdown:.1%} | {'ok' if holds else 'FAILS'} |", flush=True)
        has_failed |= not holds
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
