"""Builds for every board with both toolchains, and verifies where QEMU can.

CI leaves this out, since Zig first compiles its own runtime for each CPU: pytest tests/device/every_board.py
"""

import pytest

import mcucc
from mcucc.targets import builtin_boards
from mcucc.targets.board import HARNESS_STACK_BYTES, HARNESS_STATIC_BYTES
from mcucc.toolchain.compilers import TOOLCHAINS


@pytest.mark.parametrize("toolchain", TOOLCHAINS)
@pytest.mark.parametrize("board", builtin_boards())
def test_board(command, model, board, toolchain):
    build = mcucc.build(model, board=board, toolchain=toolchain)
    assert build.firmware.ram_bytes <= build.program.ram_bytes + HARNESS_STATIC_BYTES + HARNESS_STACK_BYTES
    if build.firmware.board.qemu:
        done = command("verify", model, "--board", board, "--toolchain", toolchain, "--qemu", "--frames", 2)
        assert done.status == 0, done.err
