"""Measures each network's ONNX file, with --channels-last, against its TFLite file. Fails if one costs over 5% more."""

from __future__ import annotations

import argparse
import itertools
import sys
from pathlib import Path

from benchmarks.measure import measure
from benchmarks.meter import meter
from benchmarks.twins.networks import NETWORKS

MAX_EXCESS = 0.05


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.twins", description=__doc__)
    parser.add_argument("folder", type=Path, help="where from_keras.py and from_torch.py wrote their files")
    parser.add_argument("--chip", choices=meter.CORES, default="cortex-m4")
    given = parser.parse_args()
    stems = [given.folder / "_".join(each) for each in itertools.product(NETWORKS, ("float", "int8"))]
    files = [(stem.with_suffix(".tflite"), stem.with_suffix(".onnx")) for stem in stems]
    if missing := [str(file) for pair in files for file in pair if not file.exists()]:
        parser.error(f"these files have not been exported: {', '.join(missing)}")

    print("| Network | Cycles or instructions | As ONNX | Flash | As ONNX | RAM | As ONNX |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    worst = 0.0
    for tflite, onnx in files:
        costs = measure(tflite, given.chip, "speed"), measure(onnx, given.chip, "speed", channels_last=True)
        cells = [tflite.stem]
        for metric in ("speed", "flash", "ram"):
            from_tflite, from_onnx = (getattr(cost, metric) for cost in costs)
            excess = from_onnx / from_tflite - 1
            cells += [f"{from_tflite:,}", f"{excess:+.1%}"]
            worst = max(worst, excess)
        print(f"| {' | '.join(cells)} |", flush=True)
    return int(worst > MAX_EXCESS)


if __name__ == "__main__":
    sys.exit(main())
