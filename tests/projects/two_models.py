"""Runs two models in one arena, in a CMake project: from C++ on this computer, and from C on a Cortex-M4 in QEMU.

    PYTHONPATH=tests python -m projects.two_models STATELESS.tflite STATEFUL.tflite

Each has one input and one output, and beside it an .npz whose `in0` and `out0` are the frames to reproduce.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

import mcucc
from support.programs import CXX_WARNINGS, SEMIHOSTED, STARTUP, call, in_qemu

PROJECT = Path(__file__).with_name("shared_arena")
STRICT = " ".join(CXX_WARNINGS)
SETTINGS = {
    "host": {"LANGUAGE": "CXX", "CMAKE_C_FLAGS": STRICT, "CMAKE_CXX_FLAGS": STRICT},
    "cortex-m4": {
        "LANGUAGE": "C",
        "STARTUP": STARTUP,
        "CMAKE_SYSTEM_NAME": "Generic",
        "CMAKE_TRY_COMPILE_TARGET_TYPE": "STATIC_LIBRARY",
        "CMAKE_C_COMPILER": "arm-none-eabi-gcc",
        "CMAKE_C_FLAGS": f"-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -O2 {STRICT}",
        "CMAKE_EXE_LINKER_FLAGS": " ".join(SEMIHOSTED),
    },
}


def reproduce(folder, cpu, first, second):
    models = {"first": (first, "ram"), "second": (second, "speed")}
    for name, (model, goal) in models.items():
        mcucc.build(model, folder / name, cpu=cpu, name=name, optimize=goal)
        (folder / f"{name}.in").write_bytes(np.load(model.with_suffix(".npz"))["in0"].tobytes())
    settings = [f"-D{key}={value}" for key, value in {"MODELS": folder, **SETTINGS[cpu]}.items()]
    assert "Warning" not in call(folder, "cmake", "-S", PROJECT, "-B", "build", *settings)
    call(folder, "cmake", "--build", "build")
    call(folder, "build/app") if cpu == "host" else in_qemu(folder, "build/app")
    for name, (model, _) in models.items():
        expected = np.load(model.with_suffix(".npz"))["out0"]
        np.testing.assert_array_equal(np.fromfile(folder / f"{name}.out", expected.dtype), expected.ravel())
        print(f"{model.name} on {cpu}: {len(expected)} frames are as recorded")


if __name__ == "__main__":
    for each in SETTINGS:
        with tempfile.TemporaryDirectory(prefix="two models ") as scratch:
            reproduce(Path(scratch), each, *map(Path, sys.argv[1:]))
