"""Mixed convolutions go through mixed_product.S, and mixed depthwise ones through mixed_taps.S."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mcucc.ir import Array
from mcucc.ir.step import Binding, Kernel, Step, table
from mcucc.kernels import offers
from mcucc.kernels.common import channelwise
from mcucc.kernels.common.c_types import suffix
from mcucc.kernels.common.mixed.bands import band_step
from mcucc.kernels.common.mixed.depthwise import takes, taps_step, unrolled_taps
from mcucc.kernels.common.mixed.hybrid import HybridConvolution
from mcucc.kernels.common.mixed.layers import Mixed, MixedConvolution, MixedDepthwise
from mcucc.kernels.common.mixed.matmul import MatrixProduct, matmul_step
from mcucc.kernels.common.mixed.product import Product, blocks_of
from mcucc.kernels.common.taps import Taps
from mcucc.kernels.helium.scaling import ROUNDING_SUFFIXES, pack, rounding, scaling, scaling_layout
from mcucc.targets.target import Goal, Isa, Target
from mcucc.util.integers import ceil_div

FILTERS = 4
DEPTHWISE_LANES = 8
TAPS = Taps("helium", stack=240, pace=0.5)


def _kernel(source: str, layer: Mixed, shape: str, offset: int, **bindings: Binding) -> Kernel:
    """With one rounding all shifts are to the right, so `scaling` packs no left ones."""
    form = "UNSCALED" if not layer.is_scaled else "ROUNDS_ONCE" if layer.rounds_once else rounding(layer)
    size = layer.output.dtype.itemsize
    offset, sign = int(offset != 0), "u" if layer.is_unsigned else "s"
    variant = "_".join(
        [
            shape,
            *["offset"] * offset,
            *ROUNDING_SUFFIXES.get(form, ["once"] * layer.rounds_once),
            layer.result_name,
        ]
    )
    return Kernel(
        f"helium/mixed/{source}", variant, {**bindings, "rounding": form, "size": size, "offset": offset, "sign": sign}
    )


@dataclass(frozen=True)
class HeliumProduct(Product):
    isa = "helium"
    stack = 144
    pace = 0.7

    @property
    def lanes(self) -> int:
        return 16 // self.layer.value_type.itemsize

    @property
    def unrolled(self) -> int:
        return 1 if self.goal is Goal.FLASH else 6

    @property
    def offset(self) -> int:
        """VMLADAVA takes no mixed signs, so uint8 values need uint8 weights."""
        return self.layer.weight_zero_point + 128 * self.layer.is_unsigned

    def kernel(self, pixels: int) -> Kernel:
        bits, nibbles = 128 // self.lanes, int(self.layer.is_int4)
        values = suffix(self.layer.value_type)
        shape = f"d{self.depth}x{pixels}_{values}" + "_int4" * nibbles
        sizes = {"pixels": pixels, "depth": self.depth, "bits": bits, "unrolled": self.unrolled}
        return _kernel("mixed_product", self.layer, shape, self.offset, type=values, nibbles=nibbles, **sizes)

    def blocks(self, group: int) -> Array:
        layer = self.layer
        channels = group * layer.group_outputs + blocks_of(layer.group_outputs, FILTERS)
        weights = self.filters[channels] + self.offset
        if layer.is_int4:
            weights = 16 * weights[:, 1::2] + (weights[:, 0::2] & 15)
        weights, whole = weights.astype(np.int8), self.depth - self.depth % self.lanes
        vectors = (
            weights[..., :whole].reshape(*weights.shape[:2], whole // self.lanes, self.lanes).transpose(0, 2, 1, 3)
        )
        alignment = np.zeros((len(channels), -weights[0].size % 4), np.int8)
        kind = "int4 weights of 2 x 2 filters" if layer.is_int4 else "8-bit weights of 4 filters"
        layout = f"{self.depth} {kind}, {self.lanes} of each in turn"
        biases = layer.folded_bias()[channels].astype("<i4")
        parts = vectors, weights[..., whole:], alignment
        if not layer.is_scaled:
            # The load of a last, short vector must stay within the array.
            packed = pack(*parts, layout=layout)
            return table(np.pad(packed, (0, 2)), "filters", f"{len(channels)} x [{layout}], and 8 spare bytes.")
        return pack(
            biases, *parts, scaling(layer, channels), layout=f"4 int32 biases, {layout}, {scaling_layout(layer)}"
        )

    def places(self) -> Array:
        positions, tail = np.arange(self.depth)[:, None], self.depth % self.lanes
        pitch = np.where(positions < self.depth - tail, self.lanes, tail)
        return np.asarray(
            positions // self.lanes * self.lanes * FILTERS + positions % self.lanes + pitch * range(FILTERS)
        )

    def cycles(self, pixels: int, count: int) -> int:
        """A vector of each window takes a load and 4 VMLADAVAs. The weights take 4 loads, or 2 and 6 shifts."""
        vectors, has_offset = ceil_div(self.depth, self.lanes), bool(self.offset)
        looping = 2 * (vectors // self.unrolled) if vectors >= 2 * self.unrolled else 0
        block = (
            vectors * (5 * pixels + (8 if self.layer.is_int4 else 4))
            + looping
            + 7
            + ((11 if self.layer.is_scaled else 4) + 2 * has_offset) * pixels
        )
        adding_up = has_offset * (8 + 2 * pixels * vectors + looping)
        return 15 + count * (12 + adding_up + ceil_div(self.layer.group_outputs, FILTERS) * block)


@offers(Isa.HELIUM, HybridConvolution)
@offers(Isa.HELIUM, MixedConvolution)
def convolution(layer: MixedConvolution, target: Target) -> Step | None:
    if layer.group_outputs < FILTERS:
        return None
    return band_step(HeliumProduct(layer, target.goal))


@offers(Isa.HELIUM, MatrixProduct)
def matrix_product(layer: MatrixProduct, target: Target) -> Step | None:
    return matmul_step(HeliumProduct(layer, target.goal)) if layer.output_channels >= FILTERS else None


@offers(Isa.HELIUM, MixedDepthwise)
def depthwise(layer: MixedDepthwise, target: Target) -> Step | None:
    if not takes(layer, DEPTHWISE_LANES):
        return None
    unrolled = unrolled_taps(layer, target.goal)
    body = _kernel("mixed_taps", layer, str(layer.taps), layer.weight_zero_point, taps=layer.taps, unrolled=unrolled)
    channels = blocks_of(layer.output_channels, DEPTHWISE_LANES)
    summed = channels.reshape(-1, 4, 2).transpose(0, 2, 1)
    weights = (channelwise.by_columns(layer)[channels] + layer.weight_zero_point).astype(np.int8).transpose(0, 2, 1)
    layout = f"8 int32 biases, {layer.taps} taps by columns x 8 int8 weights, 2 x [{scaling_layout(layer)}]"
    blocks = pack(layer.folded_bias()[summed].astype("<i4"), weights, scaling(layer, summed), layout=layout)
    block = 22 + layer.taps * (8 + bool(layer.weight_zero_point))
    return taps_step(layer, TAPS, body, blocks, 20 + len(channels) * block)
