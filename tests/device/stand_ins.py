"""Stand-ins for boards that `--qemu` cannot run. As a script, it verifies any models on them:

PYTHONPATH=tests python -m device.stand_ins MODEL...
"""

import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import mcucc
from device.wires import emulated_board, program_on_port
from mcucc.targets import load_board
from projects.arduino import build_sketch
from support.programs import call

RP2040JS = Path(__file__).with_name("pico")


def pico(model, folder, line="usb", **options):
    """The port of a Pico in rp2040js, booted from the model's UF2."""
    assert (RP2040JS / "node_modules").is_dir(), f"run `npm install` in {RP2040JS}"
    mcucc.build(model, folder, board="pico", **options)
    return program_on_port("node", RP2040JS / "pico.mjs", folder / "firmware/model.uf2", line)


def nano33ble(model, folder):
    """The port of a Cortex-M4 in QEMU that runs the harness sketch of the model's Arduino library."""
    mcucc.build(model, folder / "libraries/model", board="nano33ble")
    build_sketch(folder, "libraries/model/examples/model_harness/model_harness.ino")
    call(folder, "arm-none-eabi-objcopy", "-O", "binary", "build/sketch.elf", "sketch.bin")
    board = load_board("mps2-an386")
    board = replace(board, qemu=replace(board.qemu, options=("-semihosting",)))
    return emulated_board(board, (folder / "sketch.bin").read_bytes())


if __name__ == "__main__":
    for path in sys.argv[1:]:
        for stand_in in (pico, nano33ble):
            with tempfile.TemporaryDirectory() as name, stand_in(path, Path(name)) as port:
                where = ["--board", stand_in.__name__, "--port", port, "--timeout", "120"]
                subprocess.run(["mcucc", "verify", path, *where], check=True)
