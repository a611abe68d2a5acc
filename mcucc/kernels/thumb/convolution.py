"""Convolutions and fully connected layers, two products to a multiply. Costs are cycles of a Cortex-M0+."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial

import numpy as np

from mcucc.estimate.steps import on_target
from mcucc.estimate.waiting import kept_bytes
from mcucc.ir import Array
from mcucc.ir.step import Binding, Kernel, Read, Step, Write, forward_lead
from mcucc.kernels import Unmet, offers
from mcucc.kernels.common import forms
from mcucc.kernels.common.layers import Convolution, Depthwise
from mcucc.kernels.common.steps import Params, pointwise_step, window_step
from mcucc.kernels.thumb.blocks import best_block, block_count
from mcucc.kernels.thumb.scaling import channel_params, clamp_variant, records, scalable
from mcucc.targets.target import Goal, Isa, Target
from mcucc.util.integers import ceil_div

UNROLLED = 8
COMPACT_UNROLLED = 2
"""The words of weights in one pass of the loop, by default and where flash matters most."""
DENSE_FILTERS = 4
SLICE_STACK = 48


@dataclass(frozen=True)
class Matmul:
    """A layer as the product of its filters with blocks of pixels, for multiply.S."""

    layer: Convolution
    is_compact: bool
    """If set, one short loop serves filters of every length."""
    slices: int = 1
    """The filters are taken in this many slices, and each goes over all pixels while the flash's cache holds it."""

    @property
    def filter_bytes(self) -> int:
        return 4 * (self.words + 5)

    @property
    def slice_filters(self) -> int:
        return ceil_div(self.layer.output_channels, self.slices)

    @property
    def is_sliced(self) -> bool:
        return self.slices > 1

    def passes(self, pixels: int) -> int:
        """How often flash is read for all the filters, with blocks of this many pixels."""
        return 1 if self.is_sliced else ceil_div(self.layer.pixels, pixels)

    @property
    def unrolled(self) -> int:
        return COMPACT_UNROLLED if self.is_compact else UNROLLED

    @property
    def loops(self) -> bool:
        return self.is_compact or self.words > UNROLLED

    @property
    def words(self) -> int:
        return ceil_div(self.layer.depth, 4)

    @property
    def is_direct(self) -> bool:
        """Whether pixels are widened from where they are, and not from a patch."""
        return self.layer.is_pointwise and self.layer.depth >= 4

    @property
    def pieces(self) -> int:
        """A dilated window is gathered column by column."""
        return self.layer.columns.kernel if self.layer.columns.dilation > 1 else 1

    @cached_property
    def fours(self) -> Array:
        """Each filter's weights, in the order in which widen.h takes the values."""
        layer, spare = self.layer, -self.layer.depth % 4
        filters = layer.weights.transpose(0, 2, 1, 3).reshape(-1, layer.depth) if self.pieces > 1 else layer.filters
        # Zeros meet the rest of a patch's last word,
        # or the values that widen.h takes twice if the depth is no multiple of 4.
        where = 4 - spare if self.is_direct else layer.depth
        return np.insert(filters, [where] * spare, 0, axis=1).reshape(len(filters), -1, 4)[:, ::-1]

    @cached_property
    def params(self) -> Params:
        weights = _packed(self.fours, [128, 128, 128, 0])
        order = "last first, each with bytes 2, 3, 0, 1 and 128 added to the low three"
        channels = {**channel_params(self.layer, weights, order), "count": self.slice_filters}
        return {"channels": channels, "words": self.words, "stride": self.layer.output_channels}

    def kernels(self, pixels: int) -> dict[str, Kernel]:
        words, (suffix, clamp) = 0 if self.loops else self.words, clamp_variant(self.layer)
        aligned = int(not self.is_direct or self.layer.depth % 4 == 0)
        sizes = {"pixels": pixels, "words": words, "unrolled": self.unrolled, **clamp}
        return {
            "widen": Kernel(
                "thumb/widen", f"{pixels}{'' if aligned else '_bytes'}", {"pixels": pixels, "aligned": aligned}
            ),
            "multiply": Kernel("thumb/multiply", f"{pixels}x{4 * words or 'n'}{suffix}", sizes),
        }

    def block_cycles(self, pixels: int) -> int:
        """A word of weights takes 8 cycles to load and split, and 9 for each pixel. Scaling an output takes 15."""
        word = 8 + (pixels > 2) + 9 * pixels + max(0, pixels - 3)
        looping = 5 + 8 * ceil_div(self.words, self.unrolled) if self.loops else 0
        return 110 * self.slices + self.layer.output_channels * (30 + 15 * pixels + self.words * word + looping)


@offers(Isa.THUMB, Convolution)
def convolution(given: Convolution, target: Target) -> Step | Unmet | None:
    if not isinstance(layer := scalable(forms.flattened(given)), Convolution):
        return layer
    if not pairs_fit((matmul := Matmul(layer, target.goal is Goal.FLASH)).fours):
        return Unmet("two weights that share a multiply are both -128")
    is_one_vector = layer.is_pointwise and layer.output.size == layer.output_channels
    if is_one_vector and matmul.is_compact:
        # The portable kernel is nearly as fast with dot.S, and needs 11 bytes less for each filter.
        return Unmet("--optimize flash prefers it for one vector")
    if is_one_vector and layer.depth % 4 == 0:
        return _dense(matmul)
    form = _pointwise if matmul.is_direct else _gathering
    steps = [best_block(partial(form, each), target) for each in _slicings(matmul, target)]
    return min(steps, key=lambda step: on_target(step, target).cycles)


def _slicings(matmul: Matmul, target: Target) -> Iterator[Matmul]:
    """Slices cost gathering the input again for each, and keep the output from overlapping it."""
    yield matmul
    filters = min(kept_bytes(target.flash) // matmul.filter_bytes, matmul.layer.output_channels)
    if target.goal is Goal.SPEED and 0 < filters < matmul.layer.output_channels and target.flash.shared_cache_bytes:
        yield replace(matmul, slices=ceil_div(matmul.layer.output_channels, filters))


@offers(Isa.THUMB, Depthwise)
def few_channels(layer: Depthwise, target: Target) -> Step | Unmet | None:
    multiplies = layer.output_channels > layer.input_channels
    return convolution(forms.as_convolution(layer), target) if multiplies and layer.input_channels <= 8 else None


def pairs_fit(fours: Array) -> bool:
    """Whether the sums of two products keep to 16 bits. Only -128 twice times -128 twice does not."""
    return not (np.maximum(fours[..., :2], fours[..., 2:]) == -128).any()


def _packed(fours: Array, offsets: list[int]) -> Array:
    """In a pair of weights the halves are the other way round than in a pair of values."""
    return (fours[..., [2, 3, 0, 1]].view(np.uint8) + np.array(offsets, np.uint8)).reshape(len(fours), -1)


def _dense(matmul: Matmul) -> Step:
    layer, (suffix, clamp) = matmul.layer, clamp_variant(matmul.layer)

    def cycles(filters: int) -> int:
        # In dense.S a word of the input takes 13 cycles with the loop, and a word of each filter 14.
        return 100 + ceil_div(layer.output_channels, filters) * (20 + 40 * filters + matmul.words * (13 + 14 * filters))

    filters = min(range(1, DENSE_FILTERS + 1), key=cycles)
    order = "in order, each with bytes 2, 3, 0, 1 and 128 added to all"
    shared = len(np.unique(records(layer), axis=0)) == 1
    channels = channel_params(layer, _packed(matmul.fours[:, ::-1], [128] * 4), order, filters, shared=shared)
    variant = f"{filters}{'_shared' * shared}{suffix}"
    return Step(
        Kernel("thumb/dense", variant, {"filters": filters, "shared": int(shared), **clamp}, stack=112),
        {"channels": channels, "depth": layer.depth},
        (Read(layer.input), Write(layer.output)),
        cycles=cycles(filters),
        macs=layer.macs,
    )


def _pointwise(matmul: Matmul, pixels: int) -> Step:
    layer, parts = matmul.layer, matmul.kernels(pixels)
    variant = parts["multiply"].variant + "_bytes" * (layer.depth % 4 > 0) + "_sliced" * matmul.is_sliced
    bindings: dict[str, Binding] = {**parts, "pixels": pixels, "sliced": int(matmul.is_sliced)}
    lead = forward_lead(layer.pixels, layer.depth, layer.output_channels)
    widening = 12 + matmul.words * (20 if layer.depth % 4 else 15)
    return pointwise_step(
        layer,
        Kernel("thumb/pointwise", variant, bindings, stack=144 + SLICE_STACK * matmul.is_sliced),
        {"depth": layer.depth, "multiply": matmul.params},
        lambda rows: (
            40
            + rows * layer.columns.output * widening * matmul.slices
            + block_count(layer, rows, pixels) * (60 * matmul.slices + matmul.block_cycles(pixels))
        ),
        lead=layer.output.nbytes if matmul.is_sliced else lead,
        scratch=8 * pixels * matmul.words,
        passes=matmul.passes(pixels),
    )


def _gathering(matmul: Matmul, pixels: int) -> Step:
    layer, parts = matmul.layer, matmul.kernels(pixels)
    rows, columns, channels = layer.rows, layer.columns, layer.input_channels
    run, unit = columns.kernel // matmul.pieces * channels, 1 if channels % 4 else 4
    gather = Kernel("thumb/gather", f"{run // unit}x{unit}", {"run": run, "unit": unit})
    bindings: dict[str, Binding] = {**parts, "gather": gather, "pixels": pixels, "pieces": matmul.pieces}
    bindings["sliced"] = int(matmul.is_sliced)
    variant = f"{matmul.pieces}x{gather.variant}_{parts['multiply'].variant}" + "_sliced" * matmul.is_sliced
    params: Params = {
        "rows": asdict(rows),
        "first_offset": -columns.padding * channels,
        "step": columns.stride * channels,
        "end_offset": (columns.output * columns.stride - columns.padding) * channels,
        "piece_step": columns.dilation * channels,
        "piece_bytes": rows.kernel * run,
        "gather": {
            "rows": rows.kernel,
            "line_bytes": columns.input * channels,
            "padding": int(np.full(4, layer.input.zero_point, np.int8).view(np.int32)[0]),
        },
        "multiply": matmul.params,
    }
    piece = 50 + rows.kernel * (9 + run // unit * (4 if run <= 16 * unit else 7))
    pixel = 60 + matmul.pieces * piece + 15 * matmul.words
    row = (80 + 18 * rows.kernel + columns.output * pixel) * matmul.slices
    return window_step(
        layer,
        Kernel("thumb/conv", variant, bindings, stack=192 + SLICE_STACK * matmul.is_sliced),
        params,
        lambda count: 70 + count * row + block_count(layer, count, pixels) * matmul.block_cycles(pixels),
        scratch=(8 * pixels + 4) * matmul.words + 4 * rows.kernel,
        late=layer.output.nbytes * matmul.is_sliced,
        passes=matmul.passes(pixels),
    )
