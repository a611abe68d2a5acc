"""PEAK gives the greatest of a hop's samples, or of their magnitudes, as a float."""

from __future__ import annotations

from mcucc.ir import DType, Node
from mcucc.ir.options import NodeOptions, options_class
from mcucc.ir.step import CALL_CYCLES, Kernel, Read, Step, Write
from mcucc.ops.core.operator import Operator, register
from mcucc.targets.target import Target


@options_class
class PeakOptions(NodeOptions):
    of_magnitudes: bool


def lower(node: Node, target: Target) -> list[Step]:
    source, of_magnitudes = node.inputs[0], node.options_as(PeakOptions).of_magnitudes
    kernel = Kernel("portable/audio/peak", "abs" * of_magnitudes, {"of_magnitudes": int(of_magnitudes)}, stack=48)
    cycles = CALL_CYCLES + (7 if of_magnitudes else 5) * source.size
    return [Step(kernel, None, (Read(source), Write(node.output), source.size), cycles)]


register(
    Operator(
        name="PEAK", is_internal=True, types=(DType.INT16,), keeps_type=False, shape=lambda node: (1,), lower=lower
    )
)
