"""Convolutions and fully connected layers. With several pixels, one multiplication serves two of them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from mcucc.ir import Array
from mcucc.ir.cost import Rereads
from mcucc.ir.step import Binding, Kernel, Read, Step, Write, forward_lead, table
from mcucc.kernels import offers
from mcucc.kernels.common import forms
from mcucc.kernels.common.layers import Convolution, Depthwise
from mcucc.kernels.common.steps import Params, padding_table, pointwise_step, window_step
from mcucc.kernels.generic.blocks import best_block
from mcucc.kernels.generic.packing import in_groups, in_runs, unit_of
from mcucc.kernels.generic.scaling import Scaled, scaled
from mcucc.targets.target import Isa, Target
from mcucc.util.integers import ceil_div, round_up

MOST_PAIRS = 3
"""Two filters and three pairs of pixels take 18 registers for their sums."""
RUN_LENGTHS = (3, 4, 5, 6)
"""Longer runs pay where the weights are smaller."""
SHARED_RUN = 4
SAMPLED_DEPTH = 160
"""The length of a deeper filter's runs is chosen on this many of its weights."""
WORTH_A_ROUTINE = 30_000
"""The instructions that a further copy of the loop must save. It takes about 700 bytes."""
DENSE_FILTERS = 8
MATMUL_STACK = 304


def _run_cycles(filters: int, pairs: int, length: int) -> int:
    """A position is a load for each filter and pair, and a multiply and an add for each sum. A sum takes 3 more."""
    return length * (filters + pairs) + filters * pairs * (2 * length + 3) + 4


@dataclass(frozen=True)
class Matmul:
    """A layer as the product of its filters with blocks of pixels, for multiply.h."""

    scaled: Scaled[Convolution]
    is_specialised: bool
    """Whether the layer may have loops of its own, for a few percent. That is known to pay only on RISC-V."""

    @property
    def filters(self) -> int:
        return min(2, self.scaled.layer.output_channels)

    @cached_property
    def groups(self) -> Array:
        return in_groups(self.scaled.layer.filters, self.filters)

    @cached_property
    def run_length(self) -> int:
        if not self.is_specialised:
            return min(SHARED_RUN, self.scaled.layer.depth)
        sample = self.groups[:32, :: ceil_div(self.scaled.layer.depth, SAMPLED_DEPTH)]
        return min(
            (length for length in RUN_LENGTHS if length <= sample.shape[1]),
            key=lambda length: len(in_runs(sample, length)) * _run_cycles(self.filters, MOST_PAIRS, length),
            default=sample.shape[1],
        )

    @cached_property
    def runs(self) -> Array:
        return in_runs(self.groups, self.run_length)

    def _kernel(self, pairs: int, block_pairs: int) -> Kernel:
        sizes = {"pairs": pairs, "block_pairs": block_pairs, "filters": self.filters, "run": self.run_length}
        pixels = f"{2 * pairs}" + f"of{2 * block_pairs}" * (pairs < block_pairs)
        variant = self.scaled.variant(f"{self.filters}x{pixels}_r{self.run_length}")
        return Kernel("generic/multiply", variant, {**sizes, "scale": self.scaled.kernel})

    def _tail_pairs(self, pairs: int) -> int:
        """The pairs in a call's last block, if it is so empty that a routine of its own pays. Otherwise `pairs`."""
        layer = self.scaled.layer
        pixels = layer.rows.output * layer.columns.output
        tail = (ceil_div(pixels, 2) - 1) % pairs + 1
        saved = self._block_cycles(pairs) - self._block_cycles(tail)
        return tail if self.is_specialised and saved >= WORTH_A_ROUTINE and pixels > 2 * pairs else pairs

    def bindings(self, pairs: int) -> tuple[str, dict[str, Binding]]:
        """The variant and the bindings of a kernel that fills blocks of this many pairs."""
        tail, multiply = self._tail_pairs(pairs), self._kernel(pairs, pairs)
        bindings: dict[str, Binding] = {"multiply": multiply, "tail": self._kernel(tail, pairs)}
        return multiply.variant + f"_t{2 * tail}" * (tail < pairs), {**bindings, "pairs": pairs, "tail_pairs": tail}

    def params(self, pairs: int) -> Params:
        packed = self.runs.astype(np.int8)
        packed[:, -1] *= 4 * pairs
        layout = (
            f"{len(packed)} runs x [{self.run_length} positions x {self.filters} filters, bytes to the next run's "
            "values], from the last filters to the first. A weight may be split between two runs."
        )
        weights = table(packed.ravel(), "weights", layout)
        return {"weights": weights, "depth": self.scaled.layer.depth, "channels": self.scaled.channels()}

    def _block_cycles(self, pairs: int) -> int:
        """A block saves 13 registers. A group of filters loads its biases and scales, and starts each sum."""
        group = 24 + self.filters * (6 + 3 * pairs)
        return 45 + len(self.groups) * group + len(self.runs) * _run_cycles(self.filters, pairs, self.run_length)

    def cycles(self, pixels: int, pairs: int) -> int:
        blocks, rest = divmod(ceil_div(pixels, 2), pairs)
        tail = self._tail_pairs(pairs)
        last = self._block_cycles(tail if rest <= tail else pairs) if rest else 0
        stores = pixels * len(self.groups) * (2 + self.filters * (1 + self.scaled.cycles))
        return blocks * self._block_cycles(pairs) + last + stores


@offers(Isa.GENERIC, Convolution)
def convolution(given: Convolution, target: Target) -> Step | None:
    if not (prepared := scaled(forms.flattened(given), target)):
        return None
    layer = prepared.layer
    if layer.is_pointwise and layer.rows.output * layer.columns.output == layer.batches == 1:
        return _dense(prepared)
    architecture = target.processor.architecture
    matmul = Matmul(prepared, is_specialised=architecture.name == "riscv")
    step = _pointwise if layer.is_pointwise else partial(_gathering, pointer_bytes=architecture.pointer_bytes)
    pixels = layer.rows.output * layer.columns.output
    steps = [
        replace(step(matmul, pairs), rereads=Rereads(layer.batches * ceil_div(pixels, 2 * pairs)))
        for pairs in range(1, MOST_PAIRS + 1)
    ]
    return best_block(steps, target)


@offers(Isa.GENERIC, Depthwise)
def few_channels(layer: Depthwise, target: Target) -> Step | None:
    most = 8 if layer.output_channels > layer.input_channels else 3
    return convolution(forms.as_convolution(layer), target) if layer.input_channels <= most else None


def _dense(prepared: Scaled[Convolution]) -> Step:
    layer = prepared.layer
    unit = unit_of(layer.depth, 4)

    def cycles(filters: int) -> int:
        # A weight is a load, a multiply and an add. An input is a load, and the loop takes 3.
        group = 12 + filters * (8 + prepared.cycles) + layer.depth * (1 + 3 * filters) + 3 * layer.depth // unit
        return 45 + ceil_div(layer.output_channels, filters) * group

    filters = min(range(1, min(DENSE_FILTERS, layer.output_channels) + 1), key=cycles)
    groups, is_per_channel = in_groups(layer.filters, filters), bool((prepared.scales != prepared.scales[0]).any())
    layout = f"{len(groups)} groups x {layer.depth} inputs x {filters} filters, from the last filters to the first."
    bindings: dict[str, Binding] = {"filters": filters, "unit": unit, "scale": prepared.kernel}
    params: Params = {
        "weights": table(groups.astype(np.int8), "weights", layout),
        "biases": table(prepared.biases, "biases", "Each bias, less the weights times the input's zero point."),
        "depth": layer.depth,
        "scale_step": int(is_per_channel),
        "channels": prepared.channels(None if is_per_channel else 1),
    }
    kernel = Kernel("generic/dense", prepared.variant(f"{filters}x{unit}"), bindings, stack=176)
    return Step(kernel, params, (Read(layer.input), Write(layer.output)), cycles=cycles(filters), macs=layer.macs)


def _widen(length: int, pairs: int) -> tuple[Kernel, int]:
    """Returns the loop for this many values, and its cost: a word is two loads, a shift, an add and a store."""
    unit = unit_of(length, 16)
    return Kernel("generic/widen", f"{unit}x{pairs}", {"unit": unit, "pairs": pairs}), 5 * length + 4 * length // unit


def _pointwise(matmul: Matmul, pairs: int) -> Step:
    layer, (variant, bindings) = matmul.scaled.layer, matmul.bindings(pairs)
    widen, widening = _widen(layer.depth, pairs)

    def cycles(rows: int) -> int:
        pixels = rows * layer.columns.output
        calls = 40 + 18 * ceil_div(pixels, 2 * pairs)
        return calls + ceil_div(pixels, 2) * (8 + widening) + matmul.cycles(pixels, pairs)

    variant += f"_u{widen.bindings['unit']}"
    return pointwise_step(
        layer,
        Kernel("generic/pointwise", variant, {**bindings, "widen": widen}, stack=MATMUL_STACK),
        {"filters": matmul.params(pairs)},
        cycles,
        lead=forward_lead(layer.rows.output * layer.columns.output, layer.depth, layer.output_channels),
        scratch=4 * pairs * layer.depth,
    )


def _gathering(matmul: Matmul, pairs: int, pointer_bytes: int) -> Step:
    layer, (variant, bindings) = matmul.scaled.layer, matmul.bindings(pairs)
    rows, columns, channels = layer.rows, layer.columns, layer.input_channels
    (widen_row, row), (widen_tap, tap) = _widen(columns.kernel * channels, pairs), _widen(channels, pairs)
    inner = forms.inner_outputs(columns) if columns.span == columns.kernel else range(0)
    padding = padding_table(round_up(columns.kernel * channels, 64), layer.input.zero_point)
    params: Params = {
        **layer.geometry,
        "channels": channels,
        "inner_first": inner.start,
        "inner_count": len(inner),
        "padding": padding if layer.is_padded else None,
        "filters": matmul.params(pairs),
    }
    # A pair with a pixel at the edge is gathered tap by tap, and any other row by row.
    inner_share = max(0, len(inner) - 2 * (len(inner) < columns.output)) / columns.output
    by_rows, by_taps = rows.kernel * (12 + row), columns.kernel * (10 + rows.kernel * (14 + tap))
    pair = round(60 + inner_share * by_rows + (1 - inner_share) * by_taps)

    def cycles(count: int) -> int:
        pixels = count * columns.output
        return 60 + count * (35 + 12 * rows.kernel) + ceil_div(pixels, 2) * pair + matmul.cycles(pixels, pairs)

    bindings |= {"widen_row": widen_row, "widen_tap": widen_tap}
    variant += f"_u{widen_row.bindings['unit']}_{widen_tap.bindings['unit']}"
    return window_step(
        layer,
        Kernel("generic/conv", variant, bindings, stack=MATMUL_STACK),
        params,
        cycles,
        scratch=2 * pointer_bytes * rows.kernel + 4 * pairs * layer.depth,
    )
