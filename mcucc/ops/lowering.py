"""Graph to Steps."""

from __future__ import annotations

from dataclasses import replace

from mcucc.errors import ModelError
from mcucc.graph import Graph
from mcucc.ops.operator import OPERATORS, Unsupported
from mcucc.step import Instruction, Step
from mcucc.target import Target
from mcucc.workload import Tally


def lower(graph: Graph, target: Target) -> list[Instruction]:
    instructions: list[Instruction] = []
    reasons, tally = [], Tally()
    for node in graph.nodes:
        if node.outputs and not node.graphs and not any(tensor.size for tensor in node.outputs):
            continue
        done = len(instructions)
        try:
            for instruction in OPERATORS[node.op].lower(node, target):
                named = replace(instruction, origins=node.origins) if isinstance(instruction, Step) else instruction
                instructions.append(named)
        except Unsupported as refusal:
            reasons.append(f"{node.origins[0] if node.origins else node.op}: {refusal}")
        except ModelError as inner:
            reasons.extend(inner.reasons)
        tally.add(instructions[done:])
    if reasons:
        raise ModelError(*reasons)
    return instructions
