"""`--module`: links a model alone, for one flash slot. docs/reference/modules.md describes the image."""

from __future__ import annotations

import io
import struct
import zlib
from dataclasses import dataclass
from importlib import resources

from mcucc.emit.interface import ports
from mcucc.emit.options import CodeOptions
from mcucc.emit.templates import fill
from mcucc.ir.program import Program
from mcucc.targets.target import Goal, Target
from mcucc.toolchain.compilers import cross_compiler
from mcucc.toolchain.harness import ModelCode, write_model
from mcucc.util.errors import UsageError
from mcucc.util.integers import round_up
from mcucc.util.temporary import temporary_folder

LOADER = ("mcucc_module.h", "mcucc_module.c")
END_MARK = b"MEND"
CRC_AT, LENGTH_AT = 4, 8
HEADER_BYTES, TENSOR_BYTES = 112, 52
ADDRESS_ALIGNMENT = 16
RAM_ALIGNMENT = 8


@dataclass(frozen=True, repr=False)
class Module:
    address: int
    bin: bytes
    """The slot's contents."""
    elf: bytes
    """For a debugger. It lacks the length, the CRC and the end mark."""
    compiler: str

    def files(self, name: str) -> dict[str, str | bytes]:
        images = {f"{name}.bin": self.bin, f"{name}.elf": self.elf}
        return {f"module/{file}": content for file, content in (images | _loader()).items()}


def check_address(address: int, options: CodeOptions) -> None:
    """Refuses what can be told before the model is read."""
    if not options.target.processor.module_code:
        raise UsageError(f"--module needs a Cortex-M or RISC-V CPU to link for, and {options.cpu} is neither.")
    if not 0 <= address < 1 << 32 or address % ADDRESS_ALIGNMENT:
        raise UsageError(f"--module {address:#x} must be a 32-bit address that is a multiple of {ADDRESS_ALIGNMENT}.")
    if options.custom_ops and not options.custom_sources:
        raise UsageError("--module links the model alone, so give its custom operators' code with --custom-source.")


def loader_ram_bytes(program: Program) -> int:
    """What the loader needs if the firmware gives it one block."""
    blocks = program.arena_bytes, program.far_bytes, program.state_bytes
    return sum(round_up(size, RAM_ALIGNMENT) for size in blocks)


def header_bytes(program: Program) -> int:
    """With the tensors' descriptions and the end mark."""
    return HEADER_BYTES + TENSOR_BYTES * (len(program.inputs) + len(program.outputs)) + len(END_MARK)


def fpu_of(program: Program, target: Target) -> str:
    """An integer model uses no FPU, so that it suits firmware with either float ABI."""
    fpus = list(target.processor.fpus)
    tensors = (access.tensor for step in program.steps for access in (*step.reads, *step.writes))
    if "none" in fpus and not any(tensor.dtype.numpy.kind in "fc" for tensor in tensors):
        return "none"
    return target.fpu or next((fpu for fpu in fpus if fpu != "none"), "none")


def build_module(code: ModelCode, address: int, options: CodeOptions, toolchain: str | None) -> Module:
    from elftools.elf.elffile import ELFFile

    program, interface = code.program, ports(code.program)
    level = "-Os" if options.optimize == Goal.FLASH else "-O2"
    compiler = cross_compiler(options.cpu, fpu_of(program, options.target), toolchain, level, "mcucc_module_start")
    sha256 = bytes.fromhex(program.model_sha256)
    start = fill("module/start.c", name=code.name, program=program, options=options, ports=interface, sha256=sha256)
    with temporary_folder() as folder:
        (folder / "module").mkdir()
        for file, text in {**_loader(), "start.c": start, "link.ld": fill("module/link.ld", address=address)}.items():
            (folder / "module" / file).write_text(text, encoding="utf-8")
        compiler.run([*write_model(folder, code), "module/start.c", "-T", "module/link.ld", "-o", "module.elf"], folder)
        elf = (folder / "module.elf").read_bytes()
    sections = {section.name: section for section in ELFFile(io.BytesIO(elf)).iter_sections()}
    if size := ".variables" in sections and sections[".variables"]["sh_size"]:
        raise UsageError(
            f"A module can have no static variables, and the custom operators need {size:,} bytes of them."
        )
    return Module(address, _sealed(sections[".module"].data()), elf, compiler.name)


def _sealed(linked: bytes) -> bytes:
    image = bytearray(linked + END_MARK)
    struct.pack_into("<I", image, LENGTH_AT, len(image))
    struct.pack_into("<I", image, CRC_AT, zlib.crc32(image[LENGTH_AT:]))
    return bytes(image)


def _loader() -> dict[str, str]:
    folder = resources.files("mcucc.templates") / "module"
    return {file: (folder / file).read_text(encoding="utf-8") for file in LOADER}
