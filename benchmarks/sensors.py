"""Measures a model together with its microphone's or camera's front end, and what the front end adds."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import build_for, run_on_meter
from benchmarks.meter import meter
from mcucc.formats.data.frames import generate_inputs

RUNS = 10
"""Of the model, in one stretch of sound."""
LOUDNESS = 3000


def cycles_alone(model: Path, chip: str, optimize: str) -> int:
    build = build_for(model, chip, optimize)
    reading, _ = run_on_meter(build, chip, generate_inputs(build.program.inputs, 1), by_rows=optimize == "rows")
    return reading.speed


def measure_sound(model: Path, chip: str, audio: str, *, by_kernel: bool) -> dict[str, int]:
    build = build_for(model, chip, "speed", audio=audio)
    framing = build.program.attachments.framing
    assert framing
    hops = RUNS * framing.hops_per_run
    noise = np.random.default_rng(0).normal(0, LOUDNESS, (1, hops * framing.hop)).astype(np.int16)
    reading, _ = run_on_meter(build, chip, [noise], samples=noise.size)
    for name, time in reading.by_kernel.items() if by_kernel else ():
        print(f"{sum(time) // hops:14,}  {name}")
    return {
        "cycles for each second of sound": round(reading.speed / RUNS / framing.run_seconds),
        "added for each hop": (reading.speed - RUNS * cycles_alone(model, chip, "speed")) // hops,
        "bytes of RAM": reading.ram - noise.nbytes,
        "bytes of flash": reading.flash,
    }


def measure_camera(model: Path, chip: str, **sensors: Any) -> dict[str, int]:
    build = build_for(model, chip, "rows", **sensors)
    frames = generate_inputs(build.program.inputs, 1)
    reading, _ = run_on_meter(build, chip, frames, by_rows=True)
    return {
        "cycles for each frame": reading.speed,
        "added for each frame": reading.speed - cycles_alone(model, chip, "rows"),
        "bytes of RAM": reading.ram - frames[0].nbytes,
        "bytes of flash": reading.flash,
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sensors", description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--chip", choices=meter.CORES, default="cortex-m4")
    sensor = parser.add_mutually_exclusive_group(required=True)
    sensor.add_argument("--audio")
    sensor.add_argument("--camera")
    parser.add_argument("--decode")
    parser.add_argument("--profile", action="store_true", help="with --audio, list each kernel's cycles for a hop")
    given = parser.parse_args()
    if given.audio:
        figures = measure_sound(given.model, given.chip, given.audio, by_kernel=given.profile)
    else:
        figures = measure_camera(given.model, given.chip, camera=given.camera, decode=given.decode)
    print(f"{given.model.stem}: {', '.join(f'{value:,} {name}' for name, value in figures.items())}")


if __name__ == "__main__":
    main()
