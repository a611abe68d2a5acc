"""The tables and sentences that the terminal and the page both show."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

from mcucc.estimate.measured import timing_of
from mcucc.report.value import BoardFit, Figures, Layer

PORT_HEADINGS = ("", "Name", "Type", "Shape", "Scale", "Zero point")
LAYER_HEADINGS = ("Layer", "Operators", "Input", "Output", "Kernel", "MACs", "Weights", "Live RAM")
BOARD_HEADINGS = ("Board", "CPU", "MHz", "Fits", "Estimated time")
REFUSED_COLUMNS = 4
MAX_LISTED = 12


def target(report: Figures) -> str:
    assumed = " (assumed: --cpu or --board names another)" * report.cpu_is_assumed
    return f"for {report.cpu}{assumed}, optimised for {report.optimize}"


def port_rows(report: Figures) -> list[tuple[str, ...]]:
    return [
        (
            f"{kind} {index}",
            ", ".join(port.keys) or port.name,
            port.type,
            f"[{','.join(map(str, port.shape))}]",
            "" if port.scale is None else f"{port.scale:.7g}",
            "" if port.zero_point is None else str(port.zero_point),
        )
        for kind, ports in (("Input", report.inputs), ("Output", report.outputs))
        for index, port in enumerate(ports)
    ]


def layer_row(layer: Layer) -> tuple[str, ...]:
    names = (
        str(layer.index),
        " + ".join(layer.operators) or "copy",
        _listed(layer.inputs, 3),
        _listed(layer.outputs, 3),
    )
    if layer.kernel is None:
        return names
    return (*names, layer.kernel, *(f"{n:,}" if n else "" for n in (layer.macs, layer.weight_bytes, layer.live_bytes)))


def findings(report: Figures) -> Iterator[tuple[str, str]]:
    """A heading and a sentence for each."""
    if report.ram_bytes is None:
        return
    far = f", far {report.far_bytes:,}" if report.far_bytes else ""
    parts = f"arena {report.arena_bytes:,}{far}, state {report.state_bytes:,}, stack {report.stack_bytes:,}"
    yield "RAM", f"{report.ram_bytes:,} bytes ({parts})"
    if report.far_bytes:
        share = report.far_share or 0
        yield "Accesses", f"an estimated {1 - share:.0%} to the arena, and {share:.0%} to the far block"
    yield "Weights", f"{report.weight_bytes:,} bytes of flash"
    if outside := report.external_weight_bytes:
        yield "External flash", f"{outside:,} bytes of them, with an estimated {report.external_share:.0%} of the reads"
    yield "Code", f"an estimated {report.estimated_code_bytes:,} bytes of flash at most"
    yield "Work", f"{report.macs:,} multiply-accumulates (MACs)"
    yield "Time", _time(report)
    if report.longest_step:
        yield "Steps", f"the longest takes an estimated {report.longest_step:,} cycles, of {report.max_step:,} allowed"
    if int8 := report.quantized:
        times = (int8.estimated_cycles, report.estimated_cycles)
        time = f", in {times[0] / times[1]:.0%} of the time" if times[0] and times[1] else ""
        sizes = f"{int8.weight_bytes:,} bytes of weights and {int8.ram_bytes:,} of RAM"
        yield "In int8", f"about {sizes}{time}. `mcucc quantize` makes that model"
    for calls in sorted({layer.calls or 0 for layer in report.layers} - {0, 1}):
        looped = _layers(_runs([layer.index for layer in report.layers if layer.calls == calls]))
        yield "Loop", f"{looped}, counted {calls:,} times"
    if unknown := [layer.index for layer in report.layers if layer.calls is None]:
        yield "Counted once", f"{_layers(_runs(unknown))}, in a loop or branch whose count depends on the data"
    if report.peak_layers:
        peak = report.layers[report.peak_layers[0]].live_bytes
        yield "Peak", f"{peak:,} bytes live in {_layers(_runs(report.peak_layers))}"
    if rows := report.input_rows:
        arrival = f"Input 0 arrives in {rows.count:,} row{'s' * (rows.count > 1)} of {rows.row_bytes:,} bytes"
        yield "Rows", f"{arrival}, of which layer 0 keeps {rows.kept:,} at a time"
    if module := report.module:
        needs = f"{module.ram_bytes:,} of RAM from the loader, FPU {module.fpu}"
        yield "Module", f"at {module.address:#x}, about {module.estimated_bytes:,} bytes of flash, {needs}"
    if report.chains:
        yield "Streamed", f"{_layers(report.chains)}, a few rows at a time"
    changes = {"Fused": [" + ".join(each) for each in report.fused], "No copy": report.views, "Removed": report.removed}
    yield from ((heading, _listed(items)) for heading, items in changes.items() if items)
    for layer in report.layers:
        if layer.missed:
            yield "Slow (!)", f"layer {layer.index} has a general kernel, because {layer.missed}"


def board_rows(report: Figures) -> list[tuple[str, ...]]:
    def row(board: BoardFit) -> tuple[str, ...]:
        time = _milliseconds(board.estimated_ms) if timing_of(board.cpu) else "no model"
        fit = f"too little {board.lacks}" if board.lacks else "yes"
        return board.name + " (chosen)" * board.is_chosen, board.cpu, str(board.clock_mhz), fit, time * board.fits

    return list(map(row, report.boards))


def shares(report: Figures) -> list[str]:
    """Each layer's share of the time, with a mark if a general kernel is to blame."""
    total = max(sum(layer.estimated_cycles or 0 for layer in report.layers), 1)
    return [f"{'! ' * bool(layer.missed)}{(layer.estimated_cycles or 0) / total:.1%}" for layer in report.layers]


def _time(report: Figures) -> str:
    if report.estimated_cycles is None:
        return "no model of this CPU's timing, so the layers' shares are rough. `mcucc profile` measures a board"
    cycles = f"{_rounded(report.estimated_cycles):,.0f} cycles"
    if board := next((each for each in report.boards if each.is_chosen), None):
        return f"an estimated {_milliseconds(report.estimated_ms)} on {board.name} ({cycles} at {board.clock_mhz} MHz)"
    return f"an estimated {cycles}, if flash never waits. --board or --tune gives milliseconds"


def _milliseconds(value: float | None) -> str:
    return "" if value is None else f"{_rounded(value):,g} ms"


def _rounded(estimate: float) -> float:
    """To three digits, since more would promise too much."""
    return float(f"{estimate:.3g}")


def _runs(indices: Sequence[int]) -> list[tuple[int, int]]:
    runs = ([index for _, index in run] for _, run in groupby(enumerate(indices), lambda pair: pair[1] - pair[0]))
    return [(run[0], run[-1]) for run in runs]


def _layers(spans: Sequence[tuple[int, int]]) -> str:
    texts = [f"{first} to {last}" if last > first else str(first) for first, last in spans]
    return f"layer{'s' * (spans[-1][1] > spans[0][0])} {_listed(texts)}"


def _listed(items: Sequence[str], most: int = MAX_LISTED) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")
