"""Compiles a model with mcucc, and runs the C on the host or in QEMU."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import jinja2
import numpy as np

import mcucc
from mcucc.ir.program import Program
from mcucc.ir.step import Access, Scratch
from support.net import Net
from support.programs import WARNINGS, call, in_qemu

HERE = Path(__file__).parent
SANITIZERS = ["-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-DNET_HOOKS"]


@dataclass(frozen=True)
class Machine:
    qemu: str
    abi: str = "hard"
    code: int = 0
    ram: int = 0x20000000


# Only the micro:bit's core faults on an unaligned access, as a Cortex-M0 does.
LARGE_MICROBIT = Machine("microbit -global nrf51-soc.sram-size=0x400000 -global nrf51-soc.flash-size=0x400000", "soft")
MACHINES = {
    "cortex-m0": LARGE_MICROBIT,
    "cortex-m0plus": LARGE_MICROBIT,
    "cortex-m3": Machine("mps2-an385", "soft"),
    "cortex-m4": Machine("mps2-an386"),
    "cortex-m7": Machine("mps2-an500"),
    "cortex-m33": Machine("mps2-an505", code=0x10000000, ram=0x38000000),
    "cortex-m55": Machine("mps3-an547", ram=0x21000000),
}


@dataclass(frozen=True)
class Run:
    program: Program
    outputs: list
    status: int
    """What the first failing run returned, or 0."""
    stack: int
    """The deepest that it went, in QEMU."""

    @property
    def kernels(self):
        return [step.kernel.name for step in self.program.steps]


def run(model, frames, *, cpu="host", compiler="gcc", flags=(), sources=(), model_sources=None, **options):
    """On the host, every byte that a layer did not declare is poisoned. In QEMU, the stack allowance is checked.

    `compiler` is gcc or clang, `flags` and `sources` are added to its own, and `options` go to `mcucc.build`.
    `model_sources` takes the folder and the build, and gives files to compile in place of the generated ones.
    """
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        file = model.file() if isinstance(model, Net) else model
        build = mcucc.build(file, folder, cpu=cpu, name="net", **options)
        program = build.program
        count = len(frames[0]) if frames else 1
        driver = jinja2.Template((HERE / "driver.c.j2").read_text(), keep_trailing_newline=True)
        (folder / "driver.c").write_text(driver.render(program=program, frames=count, declared=_declared(program)))
        (folder / "in.bin").write_bytes(b"".join(array[i].tobytes() for i in range(count) for array in frames))
        sources = [*(model_sources(folder, build) if model_sources else sorted(folder.glob("src/*.[cS]"))), *sources]
        runner = {"host": _on_host, "rv32imc": _on_riscv}.get(cpu, _in_qemu)
        runner(folder, cpu, compiler, [*WARNINGS, "-Isrc"], list(flags), sources)
        raw = (folder / "out.bin").read_bytes()
    status, stack = np.frombuffer(raw[-8:], np.int32).tolist()
    if not flags:
        assert stack <= program.stack_bytes, f"the stack grew to {stack}, past its allowance of {program.stack_bytes}"
    frame = np.dtype([(str(i), tensor.dtype.numpy, tensor.shape) for i, tensor in enumerate(program.outputs)])
    results = np.frombuffer(raw[:-8], frame)
    return Run(program, [results[field] for field in frame.names], status, stack)


def _declared(program):
    for layer, step in enumerate(program.steps):
        for each in step.arguments:
            key = each.tensor if isinstance(each, Access) else each
            if isinstance(each, Access | Scratch) and (place := program.places.get(key)):
                whole = isinstance(each, Scratch) or place.ring
                yield (
                    layer,
                    place.region,
                    place.offset + (0 if whole else each.offset),
                    (place if whole else each).nbytes,
                )


def _on_host(folder, cpu, compiler, common, flags, sources):
    checked = SANITIZERS if compiler == "gcc" else ["-O1"]
    call(folder, compiler, *common, *checked, *flags, "driver.c", *sources, "-o", "net")
    call(folder, "env", "ASAN_OPTIONS=detect_leaks=0", "./net")


def _on_riscv(folder, cpu, compiler, common, flags, sources):
    """There is no C library to link with."""
    options = [f"-march={cpu}", "-mabi=ilp32", "-ffreestanding", *common, "-O2", *flags]
    if compiler == "clang":
        call(folder, "clang", "--target=riscv32", *options, "-c", *sources)
        sources = sorted(folder.glob("*.o"))
    runtime = ["-nostdlib", f"-Wl,--defsym=CODE=0x80000000,--defsym=RAM=0x81000000,-T,{HERE / 'link.ld'}", "-lgcc"]
    call(folder, "riscv64-unknown-elf-gcc", *options, "driver.c", *sources, *runtime, "-o", "net.elf")
    in_qemu(folder, "net.elf", "virt -bios none", "qemu-system-riscv32")


def _in_qemu(folder, cpu, compiler, common, flags, sources):
    machine = MACHINES[cpu]
    options = ["-mthumb", f"-mcpu={cpu}", f"-mfloat-abi={machine.abi}", *common, "-O2", *flags]
    if compiler == "clang":
        call(folder, "clang", "--target=arm-none-eabi", "-ffreestanding", "-fshort-enums", *options, "-c", *sources)
        sources = sorted(folder.glob("*.o"))
    layout = f"-Wl,--defsym=CODE={machine.code},--defsym=RAM={machine.ram},-T,{HERE / 'link.ld'}"
    runtime = ["-nostartfiles", "--specs=nano.specs", layout]
    call(folder, "arm-none-eabi-gcc", *options, "driver.c", *sources, *runtime, "-o", "net.elf")
    in_qemu(folder, "net.elf", machine.qemu)
