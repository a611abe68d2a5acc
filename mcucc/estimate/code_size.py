"""Estimates the code that a model adds to a firmware. It errs on the high side, so that what fits by it also builds."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from mcucc.estimate.measured import measured
from mcucc.ir import DType
from mcucc.ir.program import Program
from mcucc.ir.step import Field, Kernel
from mcucc.targets.target import Target

RUN_BYTES = 200
"""For the start and end of the run, and for the functions that give its inputs and outputs."""
CALL_BYTES = 48
"""For a layer's call, with the addresses that it works out, and for aligning its constants."""
SCHEDULE_BYTES = 6
"""For a chain's entry of three numbers."""
INTEGER_LIBRARY_BYTES = 1200
"""What GCC takes from its libraries: memset and memcpy, and on a small core division and 64-bit multiplication."""
FLOAT_LIBRARY_BYTES = 4000
"""The same for floats, without an FPU."""


def code_bytes(program: Program, target: Target) -> int:
    """All the flash that the generated sources take at -O2, besides the program's `weight_bytes`."""
    kernels = {each.name: each for step in program.steps for each in with_parts(step.kernel)}
    layers = sum(CALL_BYTES + _field_bytes(step.params or ()) for step in program.steps)
    schedules = SCHEDULE_BYTES * sum(len(chain.calls) for chain in program.chains)
    tensors = (access.tensor for step in program.steps for access in (*step.reads, *step.writes))
    has_soft_floats = not target.has_fpu and any(each.dtype in (DType.FLOAT32, DType.COMPLEX64) for each in tensors)
    libraries = INTEGER_LIBRARY_BYTES + FLOAT_LIBRARY_BYTES * has_soft_floats
    labels = sum(len(label.encode()) + 8 for label in program.labels)
    return RUN_BYTES + labels + sum(map(_own_bytes, kernels.values())) + layers + schedules + libraries


def kernel_bytes(kernel: Kernel) -> int:
    """With the kernels that it calls."""
    return sum(map(_own_bytes, {each.name: each for each in with_parts(kernel)}.values()))


def _own_bytes(kernel: Kernel) -> int:
    return kernel.code_bytes or int(measured(kernel.name, "code"))


def with_parts(kernel: Kernel) -> Iterator[Kernel]:
    yield kernel
    for part in kernel.bindings.values():
        if isinstance(part, Kernel):
            yield from with_parts(part)


def _field_bytes(field: Field) -> int:
    """A number or a pointer takes a word."""
    if isinstance(field, Mapping | tuple):
        return sum(map(_field_bytes, field.values() if isinstance(field, Mapping) else field))
    return 4
