"""Compiles one model, runs it on the meter, and checks its results against a reference."""

from __future__ import annotations

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

import mcucc
from benchmarks.meter import meter
from mcucc.driver.build import Build
from mcucc.formats.data.frames import Frames, each_frame, generate_inputs
from mcucc.verify.compare import first_mismatch
from mcucc.verify.reference import expected_of, subject_of
from mcucc.verify.subject import Expected

GLUE = jinja2.Template(Path(__file__).with_name("glue.c.j2").read_text(), trim_blocks=True)
FRAMES = 3
"""Some kernels take a little more time or less, depending on the values."""


@dataclass(frozen=True)
class Cost:
    speed: int
    """Modelled cycles of one inference, or instructions on a chip that the meter has no timing for."""
    flash: int
    ram: int
    by_function: dict[str, int]


def measure(model: Path, chip: str, optimize: str, **more: Any) -> Cost:
    """`optimize` is as for a build, or `rows` for the least RAM with --input-rows. A wrong result raises MeterError."""
    build, by_rows = build_for(model, chip, optimize, **more), optimize == "rows"
    inputs = generate_inputs(build.program.inputs, FRAMES)
    reading, output_bytes = run_on_meter(build, chip, inputs, by_rows=by_rows)
    check_outputs(output_bytes, expected_of(subject_of(model, build.program, build.options), inputs))
    image_bytes = inputs[0][0].nbytes if by_rows else 0
    return Cost(reading.speed, reading.flash, reading.ram - image_bytes, reading.by_function)


def build_for(model: Path, chip: str, optimize: str, **more: Any) -> Build:
    core = meter.CORES[chip]
    options: dict[str, Any] = {"optimize": "ram", "input_rows": True} if optimize == "rows" else {"optimize": optimize}
    return mcucc.build(model, cpu=core.cpu, tune=core.board or None, name="net", **options, **more)


def run_on_meter(
    build: Build, chip: str, inputs: Frames, *, by_rows: bool = False, by_steps: bool = False, samples: int = 0
) -> tuple[meter.Reading, bytes]:
    """Returns the reading, and the bytes of all outputs. With `by_steps`, its counts are for the average step.

    With `samples`, a frame is that much sound.
    """
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        build.write(folder)
        counts = {"inputs": len(build.program.inputs), "outputs": len(build.program.outputs)}
        (folder / "glue.c").write_text(
            GLUE.render(counts, has_state=build.state_bytes, by_rows=by_rows, by_steps=by_steps, samples=samples)
        )
        sources = [folder / "glue.c", *sorted(folder.glob("src/*.[cS]"))]
        input_bytes = b"".join(value.tobytes() for frame in each_frame(inputs) for value in frame)
        return meter.measure(chip, sources, input_bytes, [f"-I{folder / 'src'}"])


def check_outputs(output_bytes: bytes, expected: Expected) -> None:
    frame = np.dtype([("", each.dtype, each.shape[1:]) for each in expected.outputs])
    frames = np.frombuffer(output_bytes, frame)
    for index, (wanted, tolerance) in enumerate(zip(expected.outputs, expected.tolerances, strict=True)):
        if mismatch := first_mismatch(frames[f"f{index}"], wanted, tolerance):
            raise meter.MeterError(f"output {index} differs from {expected.title}: it has {mismatch}")
