"""Builds a sketch with Arduino's own builder, on a stand-in for a board's core."""

import shutil
from pathlib import Path

from support.programs import SEMIHOSTED, STARTUP, call

CORE = Path(__file__).with_name("arduino_core")


def build_sketch(folder, sketch):
    """Links `folder`/build/sketch.elf for QEMU's mps2-an386, with the libraries in `folder`. Returns the log."""
    core = shutil.copytree(CORE, folder / "hardware/mock/arm")
    shutil.copy(STARTUP, core / "cores/mock")
    (folder / "build").mkdir()
    folders = ["-hardware", "/usr/share/arduino-builder", "-hardware", "hardware", "-tools", "hardware"]
    folders += ["-libraries", "libraries", "-build-path", folder / "build"]
    link = f"link={' '.join(SEMIHOSTED)}"
    return call(folder, "arduino-builder", *folders, "-fqbn", "mock:arm:qemu", "-prefs", link, "-verbose", sketch)
