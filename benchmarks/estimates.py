"""Compares the time and code size that `mcucc inspect` estimates with the meter's, and fails if they are far off."""

from __future__ import annotations

import argparse
import hashlib
import math
import pickle
import re
import statistics
import sys
from collections import Counter
from pathlib import Path

import mcucc
from benchmarks.measure import build_for, run_on_meter
from benchmarks.meter import meter
from mcucc.driver.build import Build
from mcucc.estimate.code_size import code_bytes
from mcucc.estimate.run import layer_cycles
from mcucc.formats.data.frames import generate_inputs
from mcucc.util.integers import ceil_div

CHIPS = ("stm32f4", "rp2040", "cortex-m7")
MOST_ERROR, MOST_MEDIAN_ERROR = 0.15, 0.05
FRAMES, ENOUGH_CYCLES = 6, 3_000_000
"""A long inference is run fewer times, since it depends little on its input or on what the caches held before."""
METER_RAM = 4_000_000
CALL = re.compile(r"BEFORE\((\d+)\);.*?\b(net_\w+)\(", re.DOTALL)
CACHE = Path(__file__).parents[1] / ".meter_cache"


def reading_of(build: Build, chip: str, estimate: int) -> meter.Reading:
    """The meter is slow, so a reading is kept for as long as the generated code stays the same."""
    frames = min(FRAMES, ceil_div(ENOUGH_CYCLES, 1 << round(math.log2(estimate + 1))))
    sources = sorted((name, text) for name, text in build.files.items() if name.startswith("src/"))
    kept = CACHE / hashlib.sha256(repr((chip, frames, sources)).encode()).hexdigest()
    if not kept.exists():
        reading, _ = run_on_meter(build, chip, generate_inputs(build.program.inputs, frames))
        CACHE.mkdir(exist_ok=True)
        kept.write_bytes(pickle.dumps(reading))
    found: meter.Reading = pickle.loads(kept.read_bytes())
    return found


def functions_of(build: Build) -> dict[int, str]:
    """The C function that each layer calls."""
    return {int(layer): function for layer, function in CALL.findall(str(build.files["src/net.c"]))}


def compare(model: Path, chip: str, optimize: str, *, by_kernel: bool) -> tuple[float, bool] | None:
    """Prints a row. Returns the error of the time, and whether the code is within its estimate."""
    build = build_for(model, chip, optimize)
    program, estimates = build.program, Counter[str]()
    if program.ram_bytes > METER_RAM:
        return None
    functions = functions_of(build)
    for layer, cycles in enumerate(layer_cycles(program, build.options.target)):
        estimates[functions[layer]] += cycles
    reading = reading_of(build, chip, estimates.total())
    measured, code = reading.speed, reading.flash - program.weight_bytes
    error, allowed = estimates.total() / measured - 1, code_bytes(program, build.options.target)
    print(f"| {model.stem} | {chip} | {measured:,} | {estimates.total():,} | {error:+.1%} | {code:,} | {allowed:,} |")
    for symbol, time in reading.by_kernel.items() if by_kernel else ():
        name = symbol.partition(".")[0]  # GCC adds a suffix to a function that it has specialised.
        if sum(time) > measured / 100:
            waits = f"waits for code {time.code_waits:,} and for data {time.data_waits:,}"
            print(f"{sum(time):14,} {estimates.get(name, math.nan) / sum(time) - 1:+7.1%}  {name}, {waits}")
    return error, code <= allowed


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.estimates", description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--chip", choices=meter.CORES, action="append", help=f"by default {', '.join(CHIPS)}")
    parser.add_argument("--optimize", choices=["speed", "ram", "flash"], default="speed")
    parser.add_argument("--kernels", action="store_true", help="also list each kernel's cycles and error")
    given = parser.parse_args()

    print("| Model | Chip | Cycles | Estimate | Error | Code | Estimate |\n|---|---|--:|--:|--:|--:|--:|")
    has_failed = False
    for chip in given.chip or CHIPS:
        try:
            results = [compare(model, chip, given.optimize, by_kernel=given.kernels) for model in given.models]
        except (mcucc.McuccError, meter.MeterError) as failure:
            print(f"{chip}: {failure}", file=sys.stderr)
            return 1
        errors, code_fits = zip(*((abs(error), fits) for error, fits in filter(None, results)), strict=True)
        median, most = statistics.median(errors), max(errors)
        print(f"{chip}: median error {median:.1%}, largest {most:.1%}; {code_fits.count(False)} with more code")
        has_failed |= median >= MOST_MEDIAN_ERROR or most > MOST_ERROR or not all(code_fits)
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
