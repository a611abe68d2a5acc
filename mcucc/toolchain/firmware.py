"""Builds a model and the harness into firmware for a board, or into a program for this computer."""

from __future__ import annotations

import codecs
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mcucc.emit.literals import string
from mcucc.emit.options import CodeOptions
from mcucc.emit.templates import fill
from mcucc.ir import Array, Tensor
from mcucc.targets.board import HARNESS_STACK_BYTES, Board, Support
from mcucc.targets.board_file import FAMILIES_FOLDER
from mcucc.targets.cpu import CPUS
from mcucc.targets.target import Goal
from mcucc.toolchain.compilers import Compiler, cross_compiler, host_compiler
from mcucc.toolchain.harness import ModelCode, write_sources
from mcucc.toolchain.image import as_hex, as_uf2, read_image
from mcucc.toolchain.ram_map import RamMap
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
    """Static data and the stack that model and harness may need, in the first RAM."""
    second_ram_bytes: int = 0
    external: bytes = b""
    """The external flash's contents, from its origin."""

    @property
    def flash_bytes(self) -> int:
        return len(self.bin)

    @property
    def memories(self) -> list[tuple[str, int, int]]:
        """The title, the bytes used and the size of each that is in use."""
        board = self.board
        figures = [
            ("Flash with the harness", self.flash_bytes, board.flash_bytes),
            ("External flash", len(self.external), board.external_flash_bytes),
            ("RAM with the harness", self.ram_bytes, board.ram_bytes),
            ("Second RAM", self.second_ram_bytes, board.added_ram_bytes),
        ]
        return [each for each in figures if each[1]]

    @property
    def usage(self) -> str:
        return "\n".join(
            f"{memory}: {used:,} of {self.board.name}'s {size:,} bytes ({used / size:.0%})"
            for memory, used, size in self.memories
        )

    @property
    def hex(self) -> bytes:
        external = {self.board.external_flash.origin: self.external} if self.board.external_flash else {}
        return as_hex({self.board.flash_origin: self.bin, **external})

    @property
    def uf2(self) -> bytes | None:
        family = self.board.support and self.board.support.uf2_family
        return as_uf2(self.bin, self.board.flash_origin, family) if family else None

    def files(self, name: str) -> dict[str, bytes]:
        images = {"elf": self.elf, "bin": self.bin, "hex": self.hex, "uf2": self.uf2, "external.bin": self.external}
        return {f"firmware/{name}.{suffix}": image for suffix, image in images.items() if image}


def build_firmware(
    code: ModelCode,
    board: Board,
    options: CodeOptions,
    toolchain: str | None,
    demo_inputs: Sequence[Array] | None = None,
) -> Firmware:
    """Raises BudgetError if the firmware does not fit the board."""
    support = board.support
    assert support
    compiler = cross_compiler(board.cpu, board.fpu, toolchain, "-Os" if options.optimize == Goal.FLASH else "-O2")
    program = code.program
    needed_stack = round_up(program.stack_bytes + HARNESS_STACK_BYTES, STACK_ALIGNMENT)
    rams = RamMap(board, program)
    spare_stack = min(max(rams.spare, 0), SPARE_STACK_BYTES) // STACK_ALIGNMENT * STACK_ALIGNMENT
    samples = [value.tobytes() for value in demo_inputs or map(_pattern, program.inputs)]
    macros = _board_macros(board, support) | _build_macros(board.name, compiler)
    macros["STACK_GUARD_BYTES"] = MIN_GUARD_BYTES + spare_stack // 2
    with temporary_folder() as folder:
        arguments = write_sources(folder, code, macros, samples, rams.in_second)
        external_section = options.section if program.external_arrays else None
        arguments += _linker_script(folder, board, support, needed_stack + spare_stack, external_section)
        arguments += ["-iquote", "harness", "-iquote", str(FAMILIES_FOLDER)]
        arguments += [f"harness/{source}" for source in CPUS[board.cpu].architecture.start_up]
        compiler.run([*arguments, *map(str, support.sources), "-o", "firmware.elf"], folder)
        image = read_image((folder / "firmware.elf").read_bytes(), board)
    ram_bytes = image.static_bytes - rams.second_bytes + needed_stack
    firmware = Firmware(board, compiler.name, image.elf, image.flash, ram_bytes, rams.second_bytes, image.external)
    _check_fit(firmware)
    return firmware


def build_host_program(code: ModelCode, folder: Path, toolchain: str | None = None) -> Path:
    """The harness as a program in `folder`, which speaks the boards' protocol on its standard streams."""
    compiler = host_compiler(toolchain)
    arguments = write_sources(folder, code, _build_macros("host", compiler) | {"BOARD_WAKES_ON_RECEIVE": 0}, samples=[])
    compiler.run([*arguments, "harness/host.c", "-o", "model.exe"], folder)
    return folder / "model.exe"


def _linker_script(
    folder: Path, board: Board, support: Support, stack_bytes: int, external_section: str | None
) -> list[str]:
    """Writes the board's own script or else the usual one, with the stack's size. Returns the compiler's arguments."""
    own = support.linker_script
    script = (
        own.read_bytes() if own else fill("firmware/link.ld", board=board, external_section=external_section).encode()
    )
    (folder / "link.ld").write_bytes(b"stack_bytes = %d; %b" % (stack_bytes, script.removeprefix(codecs.BOM_UTF8)))
    return [*(["-L", str(own.parent)] if own else []), "-T", "link.ld"]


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
    before, after = string(f"{board_name[:40]}\n{compiler.name} "), string("\n" + " ".join(compiler.code_flags))
    return {"BOARD_NAME": string(board_name[:40]), "FIRMWARE_DESCRIPTION": f"{before} __VERSION__ {after}"}


def _board_macros(board: Board, support: Support) -> dict[str, object]:
    cpu, uart = CPUS[board.cpu], board.uart
    macros: dict[str, object] = {
        "BOARD_MHZ": board.clock_mhz,
        "BOARD_HZ": f"{board.clock_mhz}000000u",
        "BOARD_HAS_COUNTER": int(support.has_counter),
        "BOARD_WAKES_ON_RECEIVE": int(support.wakes_on_receive),
        "BOARD_STARTS_MEMORY": 1 if support.starts_memory else None,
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


def _check_fit(firmware: Firmware) -> None:
    board = firmware.board
    if any(used > size for _, used, size in firmware.memories):
        raise BudgetError(f"The firmware does not fit {board.name}.\n{firmware.usage}")
