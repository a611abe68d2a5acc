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
from mcucc.formats.data.frames import each_frame, generate_inputs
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
    core, by_rows = meter.CORES[chip], optimize == "rows"
    options: dict[str, Any] = {"optimize": "ram", "input_rows": True} if by_rows else {"optimize": optimize}
    if core.board:
        options["tune"] = core.board
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        build = mcucc.build(model, folder, cpu=core.cpu, name="net", **options, **more)
        program = build.program
        inputs = generate_inputs(program.inputs, FRAMES)
        counts = {"inputs": len(program.inputs), "outputs": len(program.outputs)}
        (folder / "glue.c").write_text(GLUE.render(counts, has_state=build.state_bytes, by_rows=by_rows))
        sources = [folder / "glue.c", *sorted(folder.glob("src/*.[cS]"))]
        input_bytes = b"".join(value.tobytes() for frame in each_frame(inputs) for value in frame)
        reading, output_bytes = meter.measure(chip, sources, input_bytes, [f"-I{folder / 'src'}"])
    _check(output_bytes, expected_of(subject_of(model, program, build.options), inputs))
    image_bytes = inputs[0][0].nbytes if by_rows else 0
    return Cost(reading.cycles or reading.instructions, reading.flash, reading.ram - image_bytes, reading.by_function)


def _check(output_bytes: bytes, expected: Expected) -> None:
    frame = np.dtype([("", each.dtype, each.shape[1:]) for each in expected.outputs])
    frames = np.frombuffer(output_bytes, frame)
    for index, (wanted, tolerance) in enumerate(zip(expected.outputs, expected.tolerances, strict=True)):
        if mismatch := first_mismatch(frames[f"f{index}"], wanted, tolerance):
            raise meter.MeterError(f"output {index} differs from {expected.title}: it has {mismatch}")
