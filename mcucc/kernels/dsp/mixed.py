"""Mixed convolutions go through mixed_product.S, and mixed depthwise ones through mixed_taps.S."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mcucc.ir import Array
from mcucc.ir.step import Kernel, Step
from mcucc.kernels import offers
from mcucc.kernels.common import channelwise
from mcucc.kernels.common.mixed.bands import band_step
from mcucc.kernels.common.mixed.depthwise import takes, taps_step, unrolled_taps
from mcucc.kernels.common.mixed.hybrid import HybridConvolution
from mcucc.kernels.common.mixed.layers import MixedConvolution, MixedDepthwise
from mcucc.kernels.common.mixed.matmul import MatrixProduct, matmul_step
from mcucc.kernels.common.mixed.product import Product
from mcucc.kernels.common.taps import Taps
from mcucc.kernels.dsp.matrix import PAIRED_BITS, as_widened
from mcucc.kernels.dsp.mixed_scaling import MixedScaling, scaled
from mcucc.kernels.dsp.packing import BLOCK, blocks_of, words_of
from mcucc.targets.target import Goal, Isa, Target

BYTES, PAIRED, NIBBLES, SINGLE_NIBBLES = range(4)
FORM_NAMES = ("", "paired", "int4", "int4_single")
LAYOUTS = (
    "a byte for each of 2 filters",
    "2 filters as 256 * second + first",
    *["4 filters as 4 bits each, plus 8"] * 2,
)
STEP_CYCLES = {1: (23, 19, 21, 29), 2: (36, 30, 32, 40)}
"""By windows and form, for four values: their loads and the weights', 8 SMLADs for each window, and the unpacking."""
NIBBLE_OFFSET = 8
NIBBLE_BITS = 28
"""The sum of a byte's high filter is multiplied by 16, so it must fit this many bits."""
MOST_RIGHT = 4088
"""The largest offset of a load, less a word."""
TAPS = Taps("dsp", stack=192, pace=0.7)


@dataclass(frozen=True)
class DspProduct(Product):
    scaling: MixedScaling
    isa = "dsp"
    stack = 108
    pace = 1

    @property
    def reads_bytes(self) -> bool:
        """A lone 8-bit vector is widened as it is read, since a copy would take much scratch and save little."""
        layer = self.layer
        return layer.input.dtype.itemsize == 1 and layer.is_pointwise and layer.pixels == 1 and layer.depth % 4 == 0

    @property
    def widens(self) -> bool:
        return self.layer.input.dtype.itemsize == 1 and not self.reads_bytes

    @property
    def column_multiple(self) -> int:
        return 2

    @property
    def copy(self) -> Kernel:
        plain = super().copy
        if not self.widens or self.layer.group_inputs % 4:
            return plain
        return Kernel(
            "dsp/mixed/mixed_widen", plain.variant, {**plain.bindings, "unsigned": int(self.layer.is_unsigned)}
        )

    def places(self) -> Array:
        positions = np.arange(self.layer.depth)
        positions = positions if self.layer.depth % 4 else as_widened(positions)
        return np.asarray((positions // 2 * 8 + positions % 2 * 2)[:, None] + [0, 1, 4, 5])

    @cached_property
    def channels(self) -> Array:
        """The channels of each block, group after group."""
        size = self.layer.group_outputs
        return np.vstack([first + blocks_of(size) for first in range(0, self.layer.output_channels, size)])

    @cached_property
    def form(self) -> int:
        if isinstance(self.layer, MatrixProduct):
            return BYTES
        if self.layer.is_int4:
            return NIBBLES if self._high_sums_fit(NIBBLE_OFFSET, NIBBLE_BITS) else SINGLE_NIBBLES
        stored = self.layer.filters + self.layer.weight_zero_point
        overflows = (stored[self.channels[:, 1::2]] == -128) & (stored[self.channels[:, 0::2]] < 0)
        return (
            PAIRED if self._high_sums_fit(self.layer.weight_zero_point, PAIRED_BITS) and not overflows.any() else BYTES
        )

    def _high_sums_fit(self, offset: int, bits: int) -> bool:
        """Whether every second filter's sum fits before it is corrected, with this added to each weight."""
        magnitudes = np.abs(self.layer.filters + offset).sum(axis=1, dtype=np.int64)
        greatest = np.abs(self.biases) + max(map(abs, self.layer.value_type.limits)) * magnitudes
        return bool((greatest[self.channels[:, 1::2]] < 1 << bits - 1).all())

    @property
    def offset(self) -> int:
        return NIBBLE_OFFSET if self.layer.is_int4 else self.layer.weight_zero_point

    def unrolled(self, pixels: int) -> int:
        """The steps in one pass of the loop. With those before it, they stay under 1 KiB of code."""
        steps = self.depth // 4
        if self.goal is Goal.FLASH:
            return 1
        is_rare = pixels == 1 and self.layer.pixels > 8
        most = 2 if is_rare else 6 if pixels == 2 else 8
        return max(count for count in range(1, most + 1) if min(steps, count + steps % count) <= most)

    def kernel(self, pixels: int) -> Kernel | None:
        if pixels == 2 and self.advance > MOST_RIGHT:
            return None
        count = self.layer.group_outputs
        sizes = {"pixels": pixels, "depth": self.depth, "right": self.advance * (pixels - 1)}
        sizes |= {"unrolled": self.unrolled(pixels), "width": min(count, BLOCK)}
        flags = {"offset": int(self.offset != 0), "overlaps": int(count > BLOCK and count % BLOCK != 0)}
        names = ["d{depth}x{pixels}".format(**sizes), FORM_NAMES[self.form], "bytes" * self.reads_bytes]
        names += [*(name for name in flags if flags[name]), *self.scaling.suffixes]
        variant = "_".join(filter(None, [*names, "{width}_{unrolled}_{right}".format(**sizes)]))
        bindings = {**sizes, **flags, **self.scaling.bindings, "form": self.form, "value_bytes": 2 - self.reads_bytes}
        return Kernel("dsp/mixed/mixed_product", variant, bindings, code_bytes=300 * pixels + self._loop_bytes(pixels))

    def _loop_bytes(self, pixels: int) -> int:
        steps, unrolled = (self.depth + 2) // 4, self.unrolled(pixels)
        step_bytes = 4 * (STEP_CYCLES[pixels][self.form] + 4 * pixels * bool(self.offset))
        return step_bytes * (steps if steps < 2 * unrolled else unrolled + steps % unrolled)

    @property
    def shares_sums(self) -> bool:
        return self.form in (PAIRED, NIBBLES)

    @cached_property
    def biases(self) -> Array:
        return self.layer.folded_bias()

    def blocks(self, group: int) -> Array:
        channels = self.channels.reshape(self.layer.groups, -1, BLOCK)[group]
        filters = as_widened(self.filters[channels]) if self.reads_bytes else self.filters[channels]
        # By block, pair of filters, filter, pair of values and value.
        weights = (filters.astype(np.int32) + self.offset).reshape(len(channels), 2, 2, -1, 2)
        low, high = weights[:, :, 0], weights[:, :, 1]
        biases = self.biases[channels].reshape(-1, 2, 2)
        if self.shares_sums:
            biases[..., 1] = (16 if self.form == NIBBLES else 256) * biases[..., 1] + biases[..., 0]
        if self.layer.is_int4:
            words = words_of((16 * high + low).transpose(0, 2, 3, 1), "u1")
        else:
            words = words_of((256 * high + (low if self.form == PAIRED else low & 0xFF)).transpose(0, 2, 1, 3), "<i2")
        layout = f"{self.depth} weights of 4 filters in halfwords that hold {LAYOUTS[self.form]}"
        return self.scaling.packed(channels, words_of(biases, "<i4"), words, layout)

    def cycles(self, pixels: int, count: int) -> int:
        """A pass of the loop costs 6 more cycles. A block loads its biases and pointers, and branches, in about 24."""
        steps, unrolled = self.depth / 4, self.unrolled(pixels)
        looping = 6 * (steps // unrolled) if steps >= 2 * unrolled else 0
        correcting = pixels * (4 * self.shares_sums + 3 * bool(self.offset))
        block = steps * (STEP_CYCLES[pixels][self.form] + self.reads_bytes) + looping + correcting
        block += 20 + 4 * pixels + self.scaling.block_cycles(pixels)
        adding_up = steps * (1 + 4 * pixels + self.reads_bytes) + looping + 6 if self.offset else 0
        return round(50 + count * (22 + adding_up + len(self.channels) // self.layer.groups * block))


@offers(Isa.DSP, HybridConvolution)
@offers(Isa.DSP, MixedConvolution)
def convolution(given: MixedConvolution, target: Target) -> Step:
    layer, scaling = scaled(given)
    return band_step(DspProduct(layer, target.goal, scaling, has_fpu=target.has_fpu))


@offers(Isa.DSP, MatrixProduct)
def matrix_product(given: MatrixProduct, target: Target) -> Step | None:
    layer, scaling = scaled(given)
    return matmul_step(DspProduct(layer, target.goal, replace(scaling, may_share=False)))


@offers(Isa.DSP, MixedDepthwise)
def depthwise(given: MixedDepthwise, target: Target) -> Step | None:
    if not takes(given, BLOCK):
        return None
    layer, scaling = scaled(given)
    size, channels = layer.input.dtype.itemsize, blocks_of(layer.output_channels)
    unrolled, is_aligned = unrolled_taps(layer, target.goal), layer.output_channels * size % 4 == 0
    body = Kernel(
        "dsp/mixed/mixed_taps",
        "_".join([str(layer.taps), *["odd"] * (not is_aligned), *scaling.suffixes]),
        {"taps": layer.taps, "unrolled": unrolled, "aligned": int(is_aligned), **scaling.bindings},
    )
    weights = channelwise.by_columns(layer)[channels[:, [0, 2, 1, 3]] if size == 2 else channels].transpose(0, 2, 1)
    biases, stored = words_of(layer.folded_bias()[channels], "<i4"), words_of(weights + layer.weight_zero_point, "i1")
    blocks = scaling.packed(channels, biases, stored, f"{layer.taps} taps by columns x 4 int8 weights")
    # A tap is 3 or 4 loads, 4 or 2 unpackings and 4 multiplies. A block loads its biases and pointers in about 20.
    tap = 13 - size + (not is_aligned) + (6 / unrolled if layer.taps >= 2 * unrolled else 0)
    block = round(layer.taps * tap) + 20 + scaling.block_cycles(1)
    return taps_step(layer, TAPS, body, blocks, 40 + len(channels) * block)
