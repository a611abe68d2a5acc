"""The product of a mixed layer in plain C, which the Thumb set shares with the generic one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from mcucc.ir import Array
from mcucc.ir.step import Binding, Kernel, table
from mcucc.kernels.common.c_types import c_type, suffix
from mcucc.kernels.common.mixed.product import Product, blocks_of
from mcucc.kernels.common.shared_kernel import SharedKernel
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

    def sums(self, pixels: int) -> Kernel:
        """The inner loop."""
        values = self.layer.value_type
        bindings: dict[str, Binding] = {"T": c_type(values), "pixels": pixels, "filters": self.block}
        bindings["halves"] = int(self.form == "halves")
        variant = f"x{pixels}_{suffix(values)}_{self.form}"
        return SharedKernel("generic/mixed/plain_sums", variant, bindings, isa=self.isa, code_bytes=700 * pixels)

    def kernel(self, pixels: int) -> Kernel | None:
        if pixels > self.most_pixels:
            return None
        layer, sums = self.layer, self.sums(pixels)
        flags = {"offset": int(self.offset != 0), "once": int(layer.rounds_once)}
        bindings: dict[str, Binding] = {**sums.bindings, **flags, "sums": sums, "scaled": int(layer.is_scaled)}
        bindings["Out"] = c_type(layer.output.dtype) if layer.is_scaled else "mcucc_s32"
        variant = "_".join([sums.variant, *filter(flags.get, flags), layer.result_name])
        return self.shared("plain_product", variant, bindings)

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
        block = (45 + 25 * pixels) * self.pace + self.depth * (word + pixels * value) + outputs
        adding_up = 5 * self.pace * pixels * self.depth * bool(self.offset)
        return round(40 * self.pace + count * (adding_up + ceil_div(self.layer.group_outputs, self.block) * block))
