"""Turns each node of a graph into the Steps, or calls of kernels, that compute it."""

from __future__ import annotations

from dataclasses import replace

from mcucc.estimate.steps import on_target
from mcucc.ir import Graph
from mcucc.ir.step import Instruction, Step
from mcucc.ir.workload import Tally
from mcucc.ops.core.operator import OPERATORS
from mcucc.targets.target import Target
from mcucc.util.errors import ModelError, Unsupported


def lower(graph: Graph, target: Target) -> list[Instruction]:
    instructions: list[Instruction] = []
    reasons, tally = [], Tally()
    for node in graph.nodes:
        if node.outputs and not node.graphs and not any(tensor.size for tensor in node.outputs):
            continue
        done = len(instructions)
        try:
            for instruction in OPERATORS[node.op].lower(node, target):
                if isinstance(instruction, Step):
                    instruction = replace(on_target(instruction, target), origins=node.origins)
                instructions.append(instruction)
        except Unsupported as refusal:
            reasons.append(f"{node.origins[0] if node.origins else node.op}: {refusal}")
        except ModelError as inner:
            reasons.extend(inner.reasons)
        tally.add(instructions[done:])
    if reasons:
        raise ModelError(*reasons)
    return instructions
