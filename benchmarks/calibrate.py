"""Fits mcucc/estimate/kernels.toml to the meter's readings of some models."""

from __future__ import annotations

import argparse
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.estimates import METER_RAM, functions_of, reading_of
from benchmarks.measure import build_for
from benchmarks.meter import meter
from mcucc.estimate import measured
from mcucc.estimate.code_size import with_parts
from mcucc.estimate.run import layer_cycles
from mcucc.ir.step import Kernel
from mcucc.targets.board import FlashTiming

COLUMNS = {"stm32f4": "m4", "cortex-m7": "m7", "rp2040": "m0plus", "m55-pipeline": "m55", "rv32imc": "rv32"}
FORMS = ("f32*spread", "f32_by", "f32", "s8", "unpaired", "wide", "f16", "fused", "u32")
"""Parts of a variant that change a kernel's pace, so that it gets a row of its own. The first that it has counts."""
TRUST = 0.002
"""The typical figure weighs as much as a reading in which the kernel takes this share of a model's time."""
CODE_MARGIN = 1.25
"""For variants and compilers that were not measured."""
HEADER = "# Written by `python -m benchmarks.calibrate`. sets.toml explains the figures.\n\n"

Fitted = dict[str, dict[str, float]]


@dataclass(frozen=True)
class Sample:
    """The calls of one kernel in a model: `found` should be the sum of each row's figure times its `counted` cycles."""

    counted: Counter[str]
    found: float
    weight: float


class Readings:
    def __init__(self) -> None:
        self.samples: defaultdict[str, list[Sample]] = defaultdict(list)
        self.code: Counter[str] = Counter()
        self.names: dict[str, str] = {}
        """A kernel's name for each row."""

    def add(self, model: Path, chip: str) -> None:
        build = build_for(model, chip, "speed")
        program, target = build.program, build.options.target
        if program.ram_bytes > METER_RAM:
            return
        never_waits = replace(target, flash=FlashTiming())
        timed, working = layer_cycles(program, target), layer_cycles(program, never_waits)
        counts = layer_cycles(program, replace(never_waits, cpu="generic"))
        reading, functions = reading_of(build, chip, sum(timed)), functions_of(build)
        kernels = {each.name: each for step in program.steps for each in with_parts(step.kernel)}
        rows = {name: self._row(kernel) for name, kernel in kernels.items()}
        counted: defaultdict[str, Counter[str]] = defaultdict(Counter)
        outer: defaultdict[str, Counter[str]] = defaultdict(Counter)
        explained: Counter[str] = Counter()
        for layer, step in enumerate(each.as_counted or each for each in program.steps):
            function, name = functions[layer], step.kernel.name
            for part, cycles in step.cycles_by_kernel.items():
                counted[function][rows[part]] += counts[layer] * cycles // max(step.cycles, 1)
            misses = counts[layer] * target.flash.wait_cycles
            outer[function][rows[name]] += misses
            explained[function] += round(timed[layer] - working[layer] - misses * measured.measured(name, "misses"))
        for function, time in times(reading).items():
            if function in counted:
                weight = 1 / math.sqrt(reading.speed * max(sum(time), 1))
                self.samples[COLUMNS[chip]].append(Sample(counted[function], time.working, weight))
                if chip == "stm32f4":
                    waits = time.code_waits + time.data_waits - explained[function]
                    self.samples["misses"].append(Sample(outer[function], waits, weight))
        self._add_code(reading, kernels)

    def _row(self, kernel: Kernel) -> str:
        """The pattern of names under which the kernel's figures stand."""
        stem = replace(kernel, variant="").name
        form = next((each for each in FORMS if all(word in kernel.variant for word in each.split("*"))), "")
        row = f"{stem}_*{form}*" if form else f"{stem}_*" if kernel.variant else stem
        self.names[row] = kernel.name
        return row

    def _add_code(self, reading: meter.Reading, kernels: dict[str, Kernel]) -> None:
        """A function counts for the kernel with the longest name that begins its own. Inlined kernels have none."""
        stems = {f"net_{replace(each, variant='').name}": each for each in kernels.values()}
        for symbol, size in reading.sizes.items():
            stem = max((each for each in stems if symbol.startswith(each)), key=len, default=None)
            for kernel in kernels.values():
                if stem and kernel.source == stems[stem].source and not kernel.code_bytes:
                    # The variants of a portable kernel can be different operators.
                    varies = kernel.source.startswith("portable/") and kernel.variant
                    least = int(measured.typical(kernel.name, "code") / CODE_MARGIN) if varies else 0
                    self.code[self._row(kernel)] = max(self.code[self._row(kernel)], size, least)

    def fitted(self) -> Fitted:
        table: Fitted = defaultdict(dict)
        for figure, samples in self.samples.items():
            for row, value in self._fit(figure, samples):
                table[row][figure] = value
        for row, size in self.code.items():
            table[row]["code"] = 20 * math.ceil(size * CODE_MARGIN / 20)
        return table

    def _fit(self, figure: str, samples: list[Sample]) -> Iterator[tuple[str, float]]:
        """Least squares of the relative errors, each weighted by the kernel's share of its model's time."""
        rows = sorted({row for sample in samples for row in +sample.counted})
        typical = np.array([measured.typical(self.names[row], figure) for row in rows])
        trust = math.sqrt(TRUST) / np.where(typical, typical, 0.1)
        terms = np.array([[sample.counted[row] * sample.weight for row in rows] for sample in samples])
        found = np.array([sample.found * sample.weight for sample in samples])
        values = np.linalg.lstsq(np.vstack([terms, np.diag(trust)]), np.append(found, trust * typical))[0]
        for row, value in zip(rows, np.maximum(values, typical / 10), strict=True):
            yield row, float(f"{round(value, 3):.3g}")


def times(reading: meter.Reading) -> dict[str, meter.Time]:
    """By kernel, without the suffixes that GCC adds to a function that it has specialised."""
    parts = defaultdict(list)
    for symbol, time in reading.by_kernel.items():
        parts[symbol.partition(".")[0]].append(time)
    return {name: meter.Time(*map(sum, zip(*each, strict=True))) for name, each in parts.items()}


def as_toml(table: Fitted) -> str:
    """Since the first match counts, a pattern comes before all that begin like it."""

    def order(row: str) -> tuple[str, int]:
        stem, _, form = row.removesuffix("*").partition("*")
        return stem + "~", FORMS.index(form) if form else len(FORMS)

    lines = (
        f'"{row}" = {{ {", ".join(f"{figure} = {value:g}" for figure, value in table[row].items())} }}\n'
        for row in sorted(table, key=order)
    )
    return HEADER + "".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.calibrate", description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    readings, pairs = Readings(), list(itertools.product(parser.parse_args().models, COLUMNS))
    with ProcessPoolExecutor() as pool:  # This fills the cache of readings.
        list(pool.map(Readings().add, *zip(*pairs, strict=True)))
    for model, chip in pairs:
        readings.add(model, chip)
    Path(measured.__file__).with_name("kernels.toml").write_text(as_toml(readings.fitted()))


if __name__ == "__main__":
    main()
