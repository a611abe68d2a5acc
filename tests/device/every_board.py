"""Builds for every board with both toolchains, and verifies where QEMU can.

CI leaves this out, since Zig first compiles its own runtime for each CPU: pytest tests/device/every_board.py
"""

import pytest

import mcucc
from mcucc.targets import builtin_boards, load_board
from mcucc.toolchain.compilers import TOOLCHAINS


@pytest.mark.parametrize("toolchain", TOOLCHAINS)
@pytest.mark.parametrize("board", [name for name in builtin_boards() if load_board(name).support])
def test_board(command, model, board, toolchain):
    build = mcucc.build(model, board=board, toolchain=toolchain)
    hardware = build.firmware.board
    assert build.firmware.ram_bytes <= build.program.ram_bytes + hardware.ram_bytes - hardware.model_ram_bytes
    if hardware.qemu:
        done = command("verify", model, "--board", board, "--toolchain", toolchain, "--qemu", "--frames", 2)
        assert done.status == 0, done.err
