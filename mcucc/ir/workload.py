"""Refuses a model before it costs more time or memory than a build may take. A small file can describe a huge one."""

from __future__ import annotations

from collections.abc import Iterable

from mcucc.ir import Graph
from mcucc.ir.program import Program
from mcucc.ir.step import Instruction, constants_in, steps_in
from mcucc.util import limits
from mcucc.util.limits import check_limit


def check_weights(graph: Graph) -> None:
    """Before any pass or kernel works on them."""
    operands = (tensor for each in graph.walk() for node in each.nodes for tensor in node.operands)
    uses = [tensor for tensor in operands if tensor.data is not None]
    check_limit(sum(tensor.nbytes for tensor in set(uses)), limits.MAX_WEIGHT_BYTES, "bytes of weights")
    check_limit(sum(tensor.nbytes for tensor in uses), limits.MAX_PACKED_BYTES, "bytes of weights, counting each use")


class Tally:
    """Counts what lowering makes, as it goes."""

    def __init__(self) -> None:
        self.steps = self.packed_bytes = 0

    def add(self, instructions: Iterable[Instruction]) -> None:
        for step in steps_in(instructions):
            self.steps += 1
            self.packed_bytes += sum(array.nbytes for array in constants_in(step))
        check_limit(self.steps, limits.MAX_STEPS, "kernel calls")
        check_limit(self.packed_bytes, limits.MAX_PACKED_BYTES, "bytes of weights, counting each use")


def check_memory(program: Program) -> None:
    """Before it is spelt out as C."""
    first_values = sum(variable.nbytes for variable in program.variables if variable.data is not None)
    check_limit(program.weight_bytes + first_values, limits.MAX_WEIGHT_BYTES, "bytes of weights")
    check_limit(program.ram_bytes, limits.MAX_RAM_BYTES, "bytes of RAM")
