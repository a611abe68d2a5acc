"""The product of a mixed layer in plain C, for the Thumb and generic sets. See generic/mixed/plain_product.h."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from mcucc.ir import Array
from mcucc.ir.step import Binding, Kernel, table
from mcucc.kernels.common.c_types import c_type, suffix
from mcucc.kernels.common.mixed.product import Product, blocks_of
from mcucc.util.integers import ceil_div

NIBBLE_OFFSET = 8


@dataclass(frozen=True)
class PlainProduct(Product):
    stack = 208
    most_pixels: ClassVar[int]
    value_cycles: ClassVar[dict[str, tuple[float, float]]]
    """By form, the cost of a word of weights, and of multiplying it with a value."""
    output_cycles: ClassVar[int]

    @property
    def form(self) -> str:
        """With `halves`, one multiplication serves two filters."""
        return "bytes" if not self.layer.is_int4 else "halves" if self.layer.value_type.itemsize == 1 else "nibbles"

    @property
    def block(self) -> int:
        return 8 if self.layer.is_int4 else 4

    @property
    def offset(self) -> int:
        return NIBBLE_OFFSET if self.layer.is_int4 else self.layer.weight_zero_point

    def kernel(self, pixels: int) -> Kernel | None:
        if pixels > self.most_pixels:
            return None
        layer, values = self.layer, self.layer.value_type
        flags = {"offset": self.offset != 0, "once": layer.rounds_once, "scaled": layer.is_scaled}
        names = [f"x{pixels}", suffix(values), self.form, *filter(flags.get, flags), f"to_{suffix(layer.output.dtype)}"]
        bindings: dict[str, Binding] = {name: int(value) for name, value in flags.items()}
        bindings |= {"T": c_type(values), "Out": c_type(layer.output.dtype) if layer.is_scaled else "mcucc_s32"}
        bindings |= {"pixels": pixels, "depth": self.depth, "filters": self.block, "halves": int(self.form == "halves")}
        return self.shared("plain_product", "_".join([f"d{self.depth}", *names]), bindings)

    def blocks(self, group: int) -> Array:
        layer = self.layer
        channels = group * layer.group_outputs + blocks_of(layer.group_outputs, self.block)
        weights = (self.filters[channels] + self.offset).transpose(0, 2, 1)
        if layer.is_int4:
            weights = weights[..., 0::2] + 16 * weights[..., 1::2]
        words = np.ascontiguousarray(weights, np.int16).astype(np.uint8).reshape(len(channels), -1).view("<u4")
        layout = (
            f"{self.depth} weights of {self.block} filters as {'4 bits each, plus 8' if layer.is_int4 else 'bytes'}"
        )
        if layer.is_scaled:
            words = np.hstack(
                [layer.folded_bias()[channels], words, layer.multipliers[channels], layer.shifts[channels]]
            )
            layout = f"int32 biases, {layout}, multipliers, shifts"
        return table(words.astype(np.uint32).ravel(), "filters", f"{len(words)} x [{layout}].")

    def places(self) -> Array:
        return np.arange(4 * self.depth).reshape(-1, 4)

    def cycles(self, pixels: int, count: int) -> int:
        word, value = self.value_cycles[self.form]
        outputs = self.block * pixels * (self.output_cycles if self.layer.is_scaled else 8 * self.pace)
        block = 20 * self.pace + self.depth * (word + pixels * value) + outputs
        adding_up = 4 * self.pace * pixels * self.depth * bool(self.offset)
        return round(40 * self.pace + count * (adding_up + ceil_div(self.layer.group_outputs, self.block) * block))
