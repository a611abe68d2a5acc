"""A source file that runs the model on built-in inputs, and compares its outputs with built-in ones."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mcucc.emit.constants import Constants
from mcucc.emit.library import Library
from mcucc.emit.literals import number
from mcucc.emit.templates import fill
from mcucc.ir import Array
from mcucc.ir.program import Program
from mcucc.ir.step import Kernel
from mcucc.kernels.common.copy import COPY


@dataclass(frozen=True)
class SelfTest:
    """Each array has the frames along its first axis. They run in order, from the reset state."""

    inputs: Sequence[Array]
    outputs: Sequence[Array]
    tolerances: Sequence[float]
    reference: str

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (*self.inputs, *self.outputs))


def self_test_source(test: SelfTest, program: Program, library: Library, values: Mapping[str, object]) -> str:
    constants, headers = Constants(), {library.ship(Kernel("portable/core/common"))}

    def call(kernel: Kernel | None, port: str, frames: Array, unit: int) -> dict[str, object]:
        headers.update([library.ship(kernel)] if kernel else ())
        return {
            "function": kernel and library.function(kernel),
            "port": port,
            "frame": f"(const char *){constants.name(frames, port)} + frame * {frames[0].nbytes}",
            "count": frames[0].nbytes // unit,
        }

    inputs = [
        call(None if program.row_taker and not index else COPY, f"input_{index}", frames, 1)  # rows need no copy
        for index, frames in enumerate(test.inputs)
    ]
    outputs = []
    for index, (frames, tolerance) in enumerate(zip(test.outputs, test.tolerances, strict=True)):
        element, allowed = _comparison(frames, tolerance)
        wide = "float" if element == "f32" else "int64_t"
        kernel = Kernel("portable/core/matches", element, {"T": f"mcucc_{element}", "Wide": wide})
        outputs.append(call(kernel, f"output_{index}", frames, int(element[1:]) // 8) | {"tolerance": number(allowed)})
    return fill(
        "src/self_test.c",
        is_test_data=True,
        reference=test.reference,
        headers=sorted(headers),
        constants=constants.all(),
        frames=len(test.outputs[0]) if test.outputs else 1,
        inputs=inputs,
        outputs=outputs,
        **values,
    )


def _comparison(frames: Array, tolerance: float) -> tuple[str, int | float]:
    """The type that an output is compared as, and by how much it may differ."""
    if frames.dtype.name in ("float32", "complex64"):
        return "f32", float(tolerance)
    if frames.dtype.kind in "iu" and frames.itemsize <= 4:
        return f"{'s' if frames.dtype.kind == 'i' else 'u'}{8 * frames.itemsize}", int(tolerance)
    return "u8", 0
