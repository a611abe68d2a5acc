"""Prints the speed, flash and RAM of models as a Markdown table, beside the peer's figures where there are any."""

from __future__ import annotations

import argparse
import csv
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import mcucc
from benchmarks.measure import Cost, measure
from benchmarks.meter import meter

with Path(__file__).with_name("peers.csv").open() as _file:
    PEERS = list(csv.DictReader(_file))


class Benchmark(NamedTuple):
    model: Path
    chip: str
    optimize: str


def benchmarks_of(group: str, folders: list[Path]) -> list[Benchmark]:
    """The rows of peers.csv in this group, for the models that are somewhere in these folders."""
    files = {file.stem: file for folder in folders for file in folder.rglob("*.tflite")}
    rows = [row for row in PEERS if row["group"] == group]
    if missing := sorted({row["model"] for row in rows} - files.keys()):
        print(f"Not found, and so not measured: {', '.join(missing)}", file=sys.stderr)
    return [Benchmark(files[row["model"]], row["chip"], row["optimize"]) for row in rows if row["model"] in files]


def table_row(benchmark: Benchmark, cost: Cost) -> str:
    key = benchmark.model.stem, benchmark.chip, benchmark.optimize
    peer = next((row for row in PEERS if (row["model"], row["chip"], row["optimize"]) == key), None)
    cells = [*key]
    for metric in ("speed", "flash", "ram"):
        own = getattr(cost, metric)
        cells += [f"{own:,}", f"{int(peer[metric]) / own:.2f}×" if peer else ""]
    return f"| {' | '.join([*cells, peer['peer'] if peer else ''])} |"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="model files, or with --group the folders that hold them")
    parser.add_argument("--chip", choices=meter.CORES, default="cortex-m4")
    parser.add_argument("--optimize", choices=["speed", "ram", "flash", "rows"], default="speed")
    parser.add_argument("--group", choices=sorted({row["group"] for row in PEERS}), help="these rows of peers.csv")
    parser.add_argument("--profile", action="store_true", help="also list the functions that take the most time")
    given = parser.parse_args()
    benchmarks = [Benchmark(path, given.chip, given.optimize) for path in given.paths]
    if given.group:
        benchmarks = benchmarks_of(given.group, given.paths)

    print("| Model | Chip | Optimised for | Cycles or instructions | Ratio | Flash | Ratio | RAM | Ratio | Peer |")
    print("|---|---|---|--:|--:|--:|--:|--:|--:|---|")
    has_failed = not benchmarks
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        for benchmark, future in [(each, pool.submit(measure, *each)) for each in benchmarks]:
            try:
                cost = future.result()
            except (mcucc.McuccError, meter.MeterError, FileNotFoundError) as failure:
                print(f"{benchmark.model} on {benchmark.chip}: {failure}", file=sys.stderr)
                has_failed = True
                continue
            print(table_row(benchmark, cost), flush=True)
            for function, time in cost.by_function.items() if given.profile else ():
                print(f"{time:14,}  {function}")
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
