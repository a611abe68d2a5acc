"""The interpreters that serve as references. Each runs in a process of its own, because it can abort."""

from __future__ import annotations

import importlib.util
import math
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from packaging import tags

from mcucc.formats.data.frames import Frames, frame_count
from mcucc.ir import Array, Shape
from mcucc.util.temporary import temporary_folder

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
    wheels: str
    """A pattern for the tags of the package's wheels."""
    hosts: str
    """The same, in words."""
    script: Path = Path(__file__).with_name("interpreter_process.py")
    """The program that runs it. That file says how it is called."""

    @property
    def is_installed(self) -> bool:
        return importlib.util.find_spec(self.module) is not None

    @property
    def is_installable(self) -> bool:
        return any(re.fullmatch(self.wheels, str(tag)) for tag in tags.sys_tags())

    def run(self, model: bytes, inputs: Frames, output_shapes: Sequence[Shape]) -> Frames:
        if not self.is_installed:
            cure = f"pip install {self.package}" if self.is_installable else f"it exists only for {self.hosts}"
            raise CannotRun(f"is not installed ({cure})")
        count = frame_count(inputs)
        with temporary_folder() as folder:
            (folder / "model").write_bytes(model)
            np.savez(folder / "inputs.npz", *inputs)
            arguments = [self.key, str(folder), str(len(output_shapes))]
            _call([sys.executable, "-P", str(self.script), *arguments], START_SECONDS + FRAME_SECONDS * count)
            with np.load(folder / "results.npz") as archive:
                return [
                    _shaped(each, (count, *shape)) for each, shape in zip(archive.values(), output_shapes, strict=True)
                ]


TFLM = Interpreter(
    key="tflm",
    title="TensorFlow Lite Micro",
    module="tflite_micro",
    package="tflite-micro",
    wheels=r".*-cp31[1-4]-manylinux_2_28_x86_64",
    hosts="Python 3.14 or older on x86-64 Linux with glibc 2.28 or newer, such as Ubuntu in WSL or Docker",
)
LITERT = Interpreter(
    key="litert",
    title="LiteRT",
    module="ai_edge_litert",
    package="ai-edge-litert",
    wheels=r".*-cp31[1-4]-(manylinux_2_27_(x86_64|aarch64)|macosx_12_0_arm64|win_(amd|arm)64)",
    hosts="Python 3.14 or older on 64-bit Windows, Apple silicon and 64-bit Linux with glibc",
)
LITERT_OPTIMISED = replace(LITERT, key="litert-optimised", title="LiteRT's optimised kernels")
ONNX_RUNTIME = Interpreter(
    key="onnxruntime",
    title="ONNX Runtime",
    module="onnxruntime",
    package="onnxruntime",
    wheels=r".*-cp31[1-4]-(manylinux_2_28_(x86_64|aarch64)|macosx_14_0_arm64|win_(amd|arm)64)",
    hosts="Python 3.14 or older on 64-bit Windows, Apple silicon and 64-bit Linux with glibc",
)


def _call(command: list[str], seconds: float) -> None:
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        raise CannotRun(f"did not finish in {seconds:.0f} s") from None
    if done.returncode:
        lines = done.stderr.decode(errors="replace").splitlines()
        # TFLM logs the cause before Python's traceback, and the others put it in the exception.
        causes = [line for line in lines[:1] if not line.startswith(("Traceback", "INFO"))] or lines[-1:]
        cause = "".join(filter(str.isprintable, causes[0][:200])).rstrip(". ") if causes else "it crashed"
        raise CannotRun(f"cannot run this model ({cause})")


def _shaped(array: Array, shape: tuple[int, ...]) -> Array:
    if array.size != math.prod(shape):
        raise CannotRun(f"gives an output of shape {list(array.shape[1:])}, where mcucc infers {list(shape[1:])}")
    return array.reshape(shape)
