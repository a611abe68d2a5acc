"""TensorFlow Lite Micro and LiteRT, each run in a process of its own."""

from __future__ import annotations

import importlib.util
import math
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mcucc.formats.data.frames import Frames, frame_count
from mcucc.ir import Array, Shape
from mcucc.util.temporary import temporary_folder

PROCESS = Path(__file__).with_name("interpreter_process.py")
START_SECONDS = 300
FRAME_SECONDS = 20


class CannotRun(Exception):
    """Says why, in words that follow the interpreter's name."""


@dataclass(frozen=True)
class Interpreter:
    key: str
    title: str
    module: str
    package: str

    @property
    def is_installed(self) -> bool:
        return importlib.util.find_spec(self.module) is not None

    def run(self, model: bytes, inputs: Frames, output_shapes: Sequence[Shape]) -> Frames:
        if not self.is_installed:
            raise CannotRun(f"is not installed (pip install {self.package})")
        count = frame_count(inputs)
        with temporary_folder() as folder:
            (folder / "model.tflite").write_bytes(model)
            np.savez(folder / "inputs.npz", *inputs)
            arguments = [self.key, str(folder), str(len(output_shapes))]
            _call([sys.executable, "-P", str(PROCESS), *arguments], START_SECONDS + FRAME_SECONDS * count)
            with np.load(folder / "results.npz") as archive:
                return [
                    _shaped(each, (count, *shape)) for each, shape in zip(archive.values(), output_shapes, strict=True)
                ]


TFLM = Interpreter("tflm", "TensorFlow Lite Micro", "tflite_micro", "tflite-micro")
LITERT = Interpreter("litert", "LiteRT", "ai_edge_litert", "ai-edge-litert")
LITERT_OPTIMISED = Interpreter("litert-optimised", "LiteRT's optimised kernels", "ai_edge_litert", "ai-edge-litert")


def _call(command: list[str], seconds: float) -> None:
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        raise CannotRun(f"did not finish in {seconds:.0f} s") from None
    if done.returncode:
        lines = done.stderr.decode(errors="replace").splitlines()
        # TFLM logs the cause before Python's traceback, and LiteRT puts it in the exception.
        causes = [line for line in lines[:1] if not line.startswith(("Traceback", "INFO"))] or lines[-1:]
        cause = "".join(filter(str.isprintable, causes[0][:200])).rstrip(". ") if causes else "it crashed"
        raise CannotRun(f"cannot run this model ({cause})")


def _shaped(array: Array, shape: tuple[int, ...]) -> Array:
    if array.size != math.prod(shape):
        raise CannotRun(f"gives an output of shape {list(array.shape[1:])}, where mcucc infers {list(shape[1:])}")
    return array.reshape(shape)
