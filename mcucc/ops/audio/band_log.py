"""BAND_LOG gives the logarithms of energies. It takes half the time of LOG, which must allow for any float."""

from __future__ import annotations

from dataclasses import asdict

from mcucc.ir import DType, Node
from mcucc.ir.options import NodeOptions, options_class
from mcucc.ir.step import CALL_CYCLES, Kernel, Read, Step, Write
from mcucc.ops.core.operator import Operator, register, same_shape
from mcucc.targets.target import Target


@options_class
class BandLogOptions(NodeOptions):
    offset: float
    least: float


def lower(node: Node, target: Target) -> list[Step]:
    source, params = node.inputs[0], asdict(node.options_as(BandLogOptions))
    kernel, arguments = Kernel("portable/audio/band_log", "f32", stack=80), (Read(source, lead=0), Write(node.output))
    return [Step(kernel, params, (*arguments, source.size), cycles=CALL_CYCLES + 33 * source.size)]


register(Operator(name="BAND_LOG", is_internal=True, types=(DType.FLOAT32,), shape=same_shape, lower=lower))
