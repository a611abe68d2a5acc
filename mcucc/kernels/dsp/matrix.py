"""Packs filters for pair_product.S and vector_product.S."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mcucc.ir import Array
from mcucc.ir.step import Field, table
from mcucc.kernels.common import bounds
from mcucc.kernels.common.layers import Convolution
from mcucc.kernels.dsp.packing import BLOCK, blocks_of, words_of
from mcucc.kernels.dsp.scaling import Scaling

PAIRED_BITS = 24
"""The sum of a pair's high filter is multiplied by 256, so it must fit this many bits."""


def as_widened(values: Array) -> Array:
    """Puts the last axis in the order that `mcucc_dsp_widen_any` leaves it."""
    order = np.arange(values.shape[-1])
    whole = len(order) & ~3
    order[:whole] = order[:whole].reshape(-1, 4)[:, [0, 2, 1, 3]].ravel()
    return values[..., order]


@dataclass(frozen=True)
class Matrix:
    """A layer's filters, in blocks of four."""

    layer: Convolution
    scaling: Scaling
    filters: Array
    """A row for each channel, of even length and in the order of the kernel's values."""
    may_pair: bool = True

    @cached_property
    def channels(self) -> Array:
        return blocks_of(self.layer.output_channels)

    @cached_property
    def paired(self) -> bool:
        """Whether two filters can share each halfword as 256 * high + low, and their sum a register."""
        low, high = self.channels[:, 0::2], self.channels[:, 1::2]
        overflows = (self.filters[high] == -128) & (self.filters[low] < 0)
        return self.may_pair and bool(bounds.fits(self.layer, PAIRED_BITS)[high].all() and not overflows.any())

    @property
    def bindings(self) -> dict[str, int]:
        width = min(self.layer.output_channels, BLOCK)
        return {"paired": int(self.paired), "rounding": int(self.scaling.rounding), "width": width}

    @property
    def suffixes(self) -> list[str]:
        """The parts of a variant's name that tell its kernel from the usual one."""
        width = self.bindings["width"]
        return ["unpaired"] * (not self.paired) + self.scaling.suffixes + [f"to{width}"] * (width < BLOCK)

    def words(self) -> Array:
        """Returns the biases and weights of each block."""
        blocks = len(self.channels)
        biases = self.layer.folded_bias()[self.channels].reshape(blocks, 2, 2)
        weights = self.filters[self.channels].astype(np.int32).reshape(blocks, 2, 2, -1, 2)
        low, high = weights[:, :, 0], weights[:, :, 1]
        if self.paired:
            biases[..., 1] = 256 * biases[..., 1] + biases[..., 0]
        halves = (256 * high + (low if self.paired else low & 0xFF)).transpose(0, 2, 1, 3)
        return np.hstack([words_of(biases, "<i4"), words_of(halves, "<i2")])

    def scaled_words(self) -> Array:
        """Returns each block with its multipliers and divisors."""
        return np.hstack([self.words(), words_of(self.scaling.words[self.channels], "<u4")])

    def fields(self, *, shared_scale: bool, unread: int = 0, **loop: int) -> dict[str, Field]:
        """Returns a `struct mcucc_dsp_matrix`. The kernel's pointer stops `unread` bytes short of each block's end.

        Its loop ends past `last`. On `last` exactly, it goes back by `overlap` for one more block.
        """
        blocks = self.words() if shared_scale else self.scaled_words()
        words = np.concatenate([self.scaling.words[0], blocks.ravel()]) if shared_scale else blocks.ravel()
        count = self.layer.output_channels
        overlap = -count % BLOCK if count > BLOCK else 0
        last = words.nbytes - unread - (blocks[0].nbytes if overlap else 4)
        return {
            "zero_point": self.layer.output.zero_point,
            "blocks": table(words, "filters", self._layout(shared_scale)),
            "last": last,
            "overlap": overlap * self.layer.output.dtype.itemsize,
            **loop,
        }

    def _layout(self, shared_scale: bool) -> str:
        halfword = "256 * second + first" if self.paired else "a byte each"
        scales = "" if shared_scale else ", 4 x [multiplier, divisor]"
        return (
            f"{'One multiplier and divisor, then ' if shared_scale else ''}{len(self.channels)} x [4 int32 biases, "
            f"{self.filters.shape[1]} int8 weights of 4 filters{scales}]. "
            f"A halfword holds the weights of two filters for one input, as {halfword}"
            f"{', and their biases are combined likewise' if self.paired else ''}."
        )
