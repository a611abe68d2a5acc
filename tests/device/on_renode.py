"""Verifies a model on Renode's chips, which QEMU lacks. CI leaves this out, since Renode is a large download.

With `renode` on PATH: pytest tests/device/on_renode.py
"""

import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

import mcucc

PLATFORMS = {
    "nucleo-f401re": ("stm32f4", "usart2"),
    "nucleo-f411re": ("stm32f4", "usart2"),
    "nucleo-f446re": ("stm32f4", "usart2"),
    "nucleo-f767zi": ("stm32f746", "usart3"),
    "nucleo-g0b1re": ("stm32g0", "usart2"),
    "nucleo-h743zi2": ("stm32h743", "usart3"),
    "nrf52840-dk": ("nrf52840", "uart0"),
    "microbit-v2": ("nrf52840", "uart0"),
}


def renode_folder():
    programs = Path(shutil.which("renode")).resolve().parent
    return next(each for each in (programs, programs.parent / "share/renode-cli") if (each / "platforms").is_dir())


def platform(name):
    """Without the lines that download register names, and with the nRF52's UART in the mode that the harness uses."""
    text = (renode_folder() / f"platforms/cpus/{name}.repl").read_text()
    return re.sub(r".*ApplySVD.*\n", "", text).replace("easyDMA: true", "easyDMA: false")


@pytest.mark.parametrize("board", PLATFORMS)
def test_board(command, model, tmp_path, board):
    assert shutil.which("renode"), "install Renode, as conda-forge's renode-cli for instance"
    (name, uart), port = PLATFORMS[board], tmp_path / "uart"
    origin = mcucc.build(model, tmp_path, board=board).firmware.board.flash_origin
    (tmp_path / "chip.repl").write_text(platform(name))
    script = [
        "mach create",
        f"machine LoadPlatformDescription @{tmp_path}/chip.repl",
        f"sysbus LoadBinary @{tmp_path}/firmware/model.bin {origin:#x}",
        f"cpu VectorTableOffset {origin:#x}",
        f'emulation CreateUartPtyTerminal "terminal" "{port}"',
        f"connector Connect sysbus.{uart} terminal",
        "logLevel 3",
        "start",
    ]
    arguments = ["renode", "--console", "--disable-gui", "--plain", "-e", "; ".join(script)]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, cwd=renode_folder()) as renode:
        try:
            deadline = time.monotonic() + 60
            while not port.exists():
                assert renode.poll() is None and time.monotonic() < deadline
                time.sleep(0.1)
            where = ["--board", board, "--port", port, "--timeout", 60]
            verified, profiled = command("verify", model, *where), command("profile", model, *where)
        finally:
            renode.kill()
    assert (verified.status, profiled.status) == (0, 0), verified.err + profiled.err
    print(profiled.out)
