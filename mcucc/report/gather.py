"""Fills a report in."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from mcucc.driver.flash_budget import layer_weights
from mcucc.driver.options import Options
from mcucc.estimate.code_size import code_bytes
from mcucc.estimate.pauses import calls_of
from mcucc.estimate.run import layer_cycles, milliseconds, run_cycles
from mcucc.ir import Graph, Origin, Signature, Tensor
from mcucc.ir.program import Buffer, Program
from mcucc.ir.repeats import Repeats, repeats_of
from mcucc.ir.step import Step, steps_in
from mcucc.plan.accesses import external_share, far_share
from mcucc.report.float_layers import float_operators_note
from mcucc.report.value import InputRows, Layer, Port, stacked
from mcucc.report.views import Report
from mcucc.targets.target import Target

MARKED_SHARE = 0.1
"""A layer with a general kernel is pointed out if it takes more of the time than this."""


def as_in_file(title: str, signature: Signature, options: Options, *, cpu_is_assumed: bool) -> Report:
    """What can be said without compiling."""
    graph = signature.graph
    layers = (
        Layer(index, _names(node.origins), _shapes(node.operands), _shapes(node.outputs))
        for index, node in enumerate(graph.nodes)
    )
    return Report(
        model=title,
        cpu=options.cpu,
        cpu_is_assumed=cpu_is_assumed,
        optimize=str(options.optimize),
        max_step=options.max_step,
        inputs=_ports(graph.inputs, signature.inputs),
        outputs=_ports(graph.outputs, signature.outputs),
        layers=tuple(layers),
    )


def with_program(report: Report, graph: Graph, program: Program, target: Target) -> Report:
    """`graph` is the file's."""
    live = _live_bytes(program)
    repeats = map(repeats_of(program.instructions).__getitem__, program.steps)
    cycles, total = layer_cycles(program, target), run_cycles(program, target)
    layer = functools.partial(_layer, sum(cycles))
    layers = tuple(map(layer, itertools.count(), program.steps, repeats, cycles, layer_weights(program), live))
    run = {origin for step in program.steps for origin in step.origins}
    planned = {origin for step in steps_in(program.instructions) for origin in step.origins}
    # A loop or a branch has no layer of its own.
    nodes = [node for each in graph.walk() for node in each.nodes if not node.graphs]
    absent = [origin for origin in dict.fromkeys(each for node in nodes for each in node.origins) if origin not in run]
    peak = max(live, default=0)
    return replace(
        report,
        notes=(*program.notes, *filter(None, [float_operators_note(program, cycles)])),
        arena_bytes=program.arena_bytes,
        far_bytes=program.far_bytes,
        far_share=far_share(program),
        state_bytes=program.state_bytes,
        stack_bytes=program.stack_bytes,
        ram_bytes=program.ram_bytes,
        weight_bytes=program.weight_bytes,
        external_weight_bytes=program.external_bytes,
        external_share=external_share(program),
        estimated_code_bytes=code_bytes(program, target),
        estimated_cycles=total,
        estimated_ms=milliseconds(total, target),
        longest_step=report.max_step and max((cycles for _, cycles in calls_of(program)), default=0),
        macs=sum(layer.macs or 0 for layer in layers),
        inputs=_ports(program.inputs, program.input_keys),
        outputs=_ports(program.outputs, program.output_keys),
        labels=program.labels,
        layers=layers,
        peak_layers=tuple(index for index, size in enumerate(live) if size == peak),
        chains=tuple(_chains(program)),
        input_rows=_input_rows(program),
        fused=tuple(dict.fromkeys(layer.operators for layer in layers if len(layer.operators) > 1)),
        views=_names(origin for origin in absent if origin in planned),
        removed=_names(origin for origin in absent if origin not in planned),
        buffers=program.buffers,
    )


def _ports(tensors: Sequence[Tensor], keys: Mapping[str, int]) -> tuple[Port, ...]:
    def port(index: int, tensor: Tensor) -> Port:
        is_quantized = 0 < tensor.scale < math.inf
        quantization = (tensor.scale, tensor.zero_point) if is_quantized else (None, None)
        own_keys = tuple(key for key, position in keys.items() if position == index)
        return Port(tensor.name, own_keys, str(tensor.dtype), tensor.shape, *quantization)

    return tuple(port(index, tensor) for index, tensor in enumerate(tensors))


def _layer(
    total: int, index: int, step: Step, repeats: Repeats, cycles: int, weight_bytes: int, live_bytes: int
) -> Layer:
    inputs, outputs = (_shapes(access.tensor for access in side) for side in (step.reads, step.writes))
    figures = int(step.macs) * repeats.times, cycles, weight_bytes, live_bytes
    calls = repeats.times if repeats.is_exact else None
    missed = step.missed if step.missed and cycles > MARKED_SHARE * total else None
    return Layer(index, _names(step.origins), inputs, outputs, step.kernel.name, *figures, calls, missed)


def _names(origins: Iterable[Origin]) -> tuple[str, ...]:
    return tuple(origin.label for origin in origins)


def _shapes(tensors: Iterable[Tensor]) -> tuple[str, ...]:
    return tuple(str(tensor) for tensor in tensors if not tensor.is_constant)


def _input_rows(program: Program) -> InputRows | None:
    if not (step := program.row_taker):
        return None
    return InputRows(step.rows, step.output.nbytes // step.rows, program.places[step.output].ring or step.rows)


def _chains(program: Program) -> Iterator[tuple[int, int]]:
    numbers = {step: index for index, step in enumerate(program.steps)}
    return ((numbers[chain.steps[0]], numbers[chain.steps[-1]]) for chain in program.chains)


def _live_bytes(program: Program) -> list[int]:
    """Bytes that several buffers share count once."""
    live: list[list[Buffer]] = [[] for _ in program.steps]
    for buffer in sorted(stacked(program.buffers, program.arena_bytes), key=lambda buffer: buffer.offset):
        for buffers in live[buffer.first : buffer.last + 1]:
            buffers.append(buffer)

    def covered(buffers: list[Buffer]) -> int:
        total = end = 0
        for buffer in buffers:
            start, end = max(end, buffer.offset), max(end, buffer.offset + buffer.nbytes)
            total += end - start
        return total

    return list(map(covered, live))
