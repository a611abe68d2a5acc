"""Builds a model and the harness into firmware for a board, or into a program for this computer."""

from __future__ import annotations

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mcucc.emit.literals import string
from mcucc.emit.options import CodeOptions
from mcucc.emit.templates import fill
from mcucc.ir import Array, Tensor
from mcucc.targets import BOARDS_FOLDER
from mcucc.targets.board import HARNESS_STACK_BYTES, Board, Support
from mcucc.targets.cpu import CPUS
from mcucc.targets.target import Goal
from mcucc.toolchain.compilers import Compiler, cross_compiler, host_compiler
from mcucc.toolchain.harness import ModelCode, write_sources
from mcucc.util.errors import BudgetError
from mcucc.util.integers import round_up
from mcucc.util.temporary import temporary_folder

SPARE_STACK_BYTES = 4096
"""The stack also gets this much of the RAM that nothing needs, if there is any."""
MIN_GUARD_BYTES = 32
"""A write to the lowest bytes of the stack counts as an overflow."""
STACK_ALIGNMENT = 16
SAMPLE_ELEMENTS = 61


@dataclass(frozen=True)
class Firmware:
    board: Board
    compiler: str
    elf: bytes
    bin: bytes
    """The flash's contents, from its origin."""
    ram_bytes: int
    """Static data and the stack that model and harness may need."""

    @property
    def flash_bytes(self) -> int:
        return len(self.bin)

    @property
    def usage(self) -> str:
        figures = ("Flash", self.flash_bytes, self.board.flash_bytes), ("RAM", self.ram_bytes, self.board.ram_bytes)
        return "\n".join(
            f"{memory} with the harness: {used:,} of {self.board.name}'s {size:,} bytes ({used / size:.0%})"
            for memory, used, size in figures
        )

    @property
    def hex(self) -> bytes:
        from intelhex import IntelHex

        image, text = IntelHex(), io.StringIO()
        image.frombytes(self.bin, self.board.flash_origin)
        image.write_hex_file(text)
        return text.getvalue().encode()

    def files(self, name: str) -> dict[str, bytes]:
        return {f"firmware/{name}.elf": self.elf, f"firmware/{name}.bin": self.bin, f"firmware/{name}.hex": self.hex}


def build_firmware(
    code: ModelCode,
    board: Board,
    options: CodeOptions,
    toolchain: str | None,
    demo_inputs: Sequence[Array] | None = None,
) -> Firmware:
    """Raises BudgetError if the firmware does not fit the board."""
    assert board.support
    compiler = cross_compiler(board, toolchain, "-Os" if options.optimize == Goal.FLASH else "-O2")
    program = code.program
    needed_stack = round_up(program.stack_bytes + HARNESS_STACK_BYTES, STACK_ALIGNMENT)
    unused_ram = board.model_ram_bytes - program.arena_bytes - program.state_bytes - program.stack_bytes
    spare_stack = min(max(unused_ram, 0), SPARE_STACK_BYTES) // STACK_ALIGNMENT * STACK_ALIGNMENT
    samples = [value.tobytes() for value in demo_inputs or map(_pattern, program.inputs)]
    macros = _board_macros(board, board.support) | _build_macros(board.name, compiler)
    macros["STACK_GUARD_BYTES"] = MIN_GUARD_BYTES + spare_stack // 2
    with temporary_folder() as folder:
        arguments = write_sources(folder, code, macros, samples)
        stack_bytes = needed_stack + spare_stack
        script = fill("firmware/link.ld", board=board, stack_bytes=stack_bytes, weights_section=options.weights_section)
        (folder / "link.ld").write_text(script, encoding="utf-8")
        arguments += ["-iquote", "harness", "-iquote", str(BOARDS_FOLDER / "families")]
        arguments += ["harness/cortex_m.c", "harness/timer.c", *map(str, board.support.sources)]
        compiler.run([*arguments, "-T", "link.ld", "-o", "firmware.elf"], folder)
        elf = (folder / "firmware.elf").read_bytes()
    image, ram_end = _contents(elf)
    firmware = Firmware(board, compiler.name, elf, image, ram_end - board.ram_origin - spare_stack)
    _check_fit(firmware)
    return firmware


def build_host_program(code: ModelCode, folder: Path, toolchain: str | None = None) -> Path:
    """The harness as a program in `folder`, which speaks the boards' protocol on its standard streams."""
    compiler = host_compiler(toolchain)
    arguments = write_sources(folder, code, _build_macros("host", compiler) | {"BOARD_WAKES_ON_RECEIVE": 0}, samples=[])
    compiler.run([*arguments, "harness/host.c", "-o", "model.exe"], folder)
    return folder / "model.exe"


def _pattern(tensor: Tensor) -> Array:
    """A few mid-range values for the demo to repeat. Plain integers are 0, since they may be indices."""
    wave = np.arange(SAMPLE_ELEMENTS) * 23 % SAMPLE_ELEMENTS / SAMPLE_ELEMENTS
    if tensor.dtype.numpy.kind in "fc":
        return (wave - 0.5).astype(tensor.dtype.numpy)
    if not tensor.scale:
        return np.zeros(1, tensor.dtype.numpy)
    low, high = tensor.dtype.limits
    return (low + (0.25 + wave / 2) * (high - low)).astype(tensor.dtype.numpy)


def _build_macros(board_name: str, compiler: Compiler) -> dict[str, object]:
    before, after = string(f"{compiler.name} "), string("\n" + " ".join(compiler.code_flags))
    return {"BOARD_NAME": string(board_name[:40]), "COMPILER_DESCRIPTION": f"{before} __VERSION__ {after}"}


def _board_macros(board: Board, support: Support) -> dict[str, object]:
    cpu, uart = CPUS[board.cpu], board.uart
    macros: dict[str, object] = {
        "BOARD_MHZ": board.clock_mhz,
        "BOARD_HZ": f"{board.clock_mhz}000000u",
        "BOARD_HAS_COUNTER": int(support.has_counter),
        "BOARD_WAKES_ON_RECEIVE": int(support.wakes_on_receive),
        "BOARD_HAS_VTOR": int(cpu.has_vtor),
        "BOARD_MAY_HAVE_CACHES": int(cpu.may_have_caches),
        "BOARD_BAUD": uart.baud,
        "BOARD_UART": uart.device,
        "BOARD_UART_ADDRESS": uart.address and f"{uart.address:#x}u",
        "BOARD_PIN_FUNCTION": uart.pin_function,
    }
    for role, pin in (("TX", uart.tx), ("RX", uart.rx)):
        if pin:
            macros |= {f"BOARD_{role}_PORT": pin.port, f"BOARD_{role}_PIN": pin.number}
    return {macro: value for macro, value in macros.items() if value is not None}


def _contents(elf: bytes) -> tuple[bytes, int]:
    """The flash image, and the address where static data ends."""
    from elftools.elf.elffile import ELFFile

    sections = {section.name: section for section in ELFFile(io.BytesIO(elf)).iter_sections()}
    image = b"".join(sections[name].data() for name in (".text", ".data") if name in sections)
    return image, sections[".bss"]["sh_addr"] + sections[".bss"]["sh_size"]


def _check_fit(firmware: Firmware) -> None:
    board = firmware.board
    if firmware.flash_bytes > board.flash_bytes or firmware.ram_bytes > board.ram_bytes:
        raise BudgetError(f"The firmware does not fit {board.name}.\n{firmware.usage}")
