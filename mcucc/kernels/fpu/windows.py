"""Calls of runtime_c/fpu/window.h, which slides a routine's lines over an image."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from mcucc.ir import Array
from mcucc.ir.cost import Rereads
from mcucc.ir.step import Field, FirstRow, Kernel, ReadWindow, RowCount, Step, WriteRows, table
from mcucc.ir.step import Window as RowWindow
from mcucc.kernels import Unmet
from mcucc.kernels.common.layers import Axis, Spatial
from mcucc.kernels.fpu.filters import Filters
from mcucc.kernels.fpu.routines import STACK, Routine
from mcucc.kernels.fpu.spans import Span, spans_of, transposed_spans_of
from mcucc.util.integers import ceil_div

MOST_SPANS = 128
BAND_BYTES = 768
"""A band of rows delays the reuse of the input's memory. So it has about this much output, or one block of pixels."""
WORTHWHILE = 0.95
"""And it must bring the time down to this share."""


@dataclass(frozen=True)
class Sliding:
    layer: Spatial
    window: RowWindow
    depth: int
    """The inputs that a filter reads at one tap."""
    groups: int = 1
    step_rows: int = 1
    """The output rows in a row of the Step."""
    is_transposed: bool = False

    @cached_property
    def row_spans(self) -> list[Span]:
        return (transposed_spans_of if self.is_transposed else spans_of)(self.layer.rows)

    @cached_property
    def column_spans(self) -> list[Span]:
        return (transposed_spans_of if self.is_transposed else spans_of)(self.layer.columns)

    def strides(self, axis: Axis) -> tuple[int, int]:
        """The input pixels and the output pixels from one position to the next."""
        return (1, min(axis.stride, axis.output)) if self.is_transposed else (min(axis.stride, axis.input), 1)

    @property
    def positions(self) -> int:
        """Of a row of the Step."""
        return ceil_div(self.step_rows, self.strides(self.layer.rows)[1])

    @property
    def rows(self) -> int:
        return self.layer.rows.output // self.step_rows

    def step(self, wanted: Routine, filters: Filters | None) -> Step | Unmet:
        spans, layer = [*self.row_spans, *self.column_spans], self.layer
        if len(spans) > MOST_SPANS:
            return Unmet(f"its windows are padded in over {MOST_SPANS} ways")
        if min(span.taps for span in spans) <= 0:
            return Unmet("some of its outputs depend on no input")
        routine = wanted.fastest(lambda form: self._cycles(form, self._band(form)))
        band = self._band(routine)
        weights = filters.packed(routine.filters, self.groups) if filters else None
        line = routine.kernel
        bindings = {"has_gaps": int(routine.has_gaps), "has_groups": int(self.groups > 1)}
        kernel = Kernel("fpu/window", line.variant + "_groups" * (self.groups > 1), {"line": line, **bindings})

        @cache
        def cycles(rows: int) -> int:
            # Entering window.h copies the line's struct and looks at every span of rows.
            entry = (40 if routine.is_vector else 100) + 12 * len(self.row_spans)
            return entry + self._cycles(routine, min(band, rows * self.positions)) * rows // self.rows

        lines = self._lines(band)
        source = ReadWindow(layer.input, self.window, lead=None if self.is_transposed else self._lead(band))
        return Step(
            replace(kernel, stack=STACK + 160),
            self._params(routine, band, weights),
            (source, WriteRows(layer.output), FirstRow(), RowCount()),
            cycles=layer.batches * cycles(self.rows),
            rows=self.rows,
            partial_cycles=cycles,
            batches=layer.batches,
            rereads=Rereads(self._share_of_taps * sum(count * routine.passes(key[0]) for key, count in lines.items())),
        )

    @property
    def _share_of_taps(self) -> float:
        """The part of the weights that an average pixel uses."""
        rows, columns = (sum(span.size * span.taps for span in spans) for spans in (self.row_spans, self.column_spans))
        return rows * columns / (self.layer.taps * self.layer.rows.output * self.layer.columns.output)

    def _band(self, routine: Routine) -> int:
        """Returns the most rows in a rectangle. With several, narrow images and edges get blocks of pixels too."""
        block_bytes = routine.pixels * self.layer.columns.output * self.layer.output_channels * 4
        band = routine.pixels * max(1, BAND_BYTES // block_bytes)
        return band if self._cycles(routine, band) < WORTHWHILE * self._cycles(routine, 1) else 1

    def _lead(self, band: int) -> int:
        layer, rows = self.layer, self.layer.rows
        first = np.arange(rows.output)
        written = np.minimum(first + band, rows.output) * layer.columns.output * layer.output_channels
        finished = (
            np.clip(first * rows.stride - rows.padding, 0, rows.input) * layer.columns.input * layer.input_channels
        )
        return 4 * int((written - finished).max())

    @cached_property
    def _lines_by_band(self) -> dict[int, Counter[tuple[int, int, int]]]:
        return {}

    def _lines(self, band: int) -> Counter[tuple[int, int, int]]:
        """Counts a whole image's lines, by their pixels and their windows' rows and columns."""
        if band not in self._lines_by_band:
            lines = self._lines_by_band[band] = Counter()
            for rows in self.row_spans:
                for height, count in ((band, rows.size // band), (rows.size % band, 1)):
                    for columns in self.column_spans:
                        short, long = sorted((height, columns.size))
                        lines[long, rows.taps, columns.taps] += count * short
        return self._lines_by_band[band]

    def _cycles(self, routine: Routine, band: int) -> int:
        # The C around the lines takes these for each band, each rectangle and each line.
        each_band, each_rectangle, each_line = (20, 50, 12) if routine.is_vector else (30, 75, 16)
        bands = sum(ceil_div(span.size, band) for span in self.row_spans)
        total = bands * (each_band + each_rectangle * len(self.column_spans))
        for (pixels, rows, columns), count in self._lines(band).items():
            length, taps = (self.depth, columns) if routine.has_gaps else (self.depth * columns, 1)
            total += count * self.groups * (each_line + routine.cycles(pixels, length, rows, taps))
        return total

    def _params(self, routine: Routine, band: int, weights: Array | None) -> dict[str, Field]:
        layer = self.layer
        pixel, output_pixel = 4 * layer.input_channels, 4 * layer.output_channels
        row, output_row = pixel * layer.columns.input, output_pixel * layer.columns.output
        row_stride, output_rows = self.strides(layer.rows)
        column_stride, output_columns = self.strides(layer.columns)
        tap_step = pixel * min(layer.columns.dilation, layer.columns.input)
        tap_weights = self.depth * routine.position_bytes
        row_weights = tap_weights * layer.columns.kernel
        spans = np.concatenate(
            [
                np.array(self.row_spans) * (1, 1, 1, output_row, row_weights, 1),
                np.array(self.column_spans) * (1, 1, pixel, output_pixel, tap_weights, 1),
            ]
        )
        floats = 4 * routine.filters * (2 if routine.weight_bytes == 1 else 1)
        block_weights = row_weights * layer.rows.kernel
        return {
            "spans": table(
                spans.astype(np.int32), "spans", f"{len(spans)} x [first, end, input, output, weights, taps]."
            ),
            "row_spans": len(self.row_spans),
            "column_spans": len(self.column_spans),
            "positions": self.positions,
            "band": band,
            "row_bytes": row,
            "row_stride": row_stride,
            "row_step": row * min(layer.rows.dilation, layer.rows.input),
            "output_row_step": output_row * output_rows,
            "column_step": pixel * column_stride,
            "tap_step": tap_step,
            "output_column_step": output_pixel * output_columns,
            "tap_weights": tap_weights,
            "row_weights": row_weights,
            "block_weights": block_weights,
            "groups": self.groups,
            "group_inputs": 4 * self.depth,
            "group_outputs": 4 * routine.channels,
            "group_weights": routine.blocks * (block_weights + -block_weights % 4 + floats),
            "line": routine.params(weights, self.depth, tap_gap=tap_step - 4 * self.depth * routine.has_gaps),
        }
