"""Convolutions and fully connected layers, two products to a multiply. Costs are cycles of a Cortex-M0+."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from functools import cached_property, partial

import numpy as np

from mcucc.kernels import forms, offers
from mcucc.kernels.layers import Convolution, Depthwise
from mcucc.kernels.steps import Params, pointwise_step, window_step
from mcucc.kernels.thumb.blocks import best_block, block_count
from mcucc.kernels.thumb.scaling import channel_params, clamp_variant, scalable
from mcucc.step import Kernel, Step, forward_lead
from mcucc.target import Isa, Target

UNROLLED = 8
OFFSETS = np.array([128, 128, 128, 0], np.uint8)


@dataclass(frozen=True)
class Product:
    layer: Convolution

    @property
    def depth(self) -> int:
        return int(self.layer.filters.shape[1])

    @property
    def words(self) -> int:
        return -(-self.depth // 4)

    @property
    def is_direct(self) -> bool:
        """Whether pixels are widened from where they are, and not from a patch."""
        return self.layer.is_pointwise and self.depth >= 4

    @cached_property
    def params(self) -> Params:
        filters, spare = self.layer.filters, -self.depth % 4
        # Zeros meet the rest of a patch's last word, or the values that a ragged pixel has twice.
        where = 4 - spare if self.is_direct else self.depth
        fours = np.insert(filters, [where] * spare, 0, axis=1).reshape(len(filters), -1, 4)[:, ::-1]
        packed = fours[..., [2, 3, 0, 1]].view(np.uint8) + OFFSETS
        return {"channels": channel_params(self.layer, packed.reshape(len(filters), -1)), "words": self.words}

    def kernels(self, pixels: int) -> dict[str, Kernel]:
        words, (suffix, clamp) = self.words * (self.words <= UNROLLED), clamp_variant(self.layer)
        aligned = int(not self.is_direct or self.depth % 4 == 0)
        sizes = {"pixels": pixels, "words": words, **clamp}
        return {
            "widen": Kernel(
                "thumb/widen", f"{pixels}{'' if aligned else '_bytes'}", {"pixels": pixels, "aligned": aligned}
            ),
            "multiply": Kernel("thumb/multiply", f"{pixels}x{4 * words or 'n'}{suffix}", sizes),
        }

    def block_cycles(self, pixels: int) -> int:
        word = 8 + (pixels > 2) + 9 * pixels + max(0, pixels - 3)
        turns = 0 if self.words <= UNROLLED else 5 + 8 * -(-self.words // UNROLLED)
        return 110 + self.layer.output_channels * (30 + 15 * pixels + self.words * word + turns)


@offers(Isa.THUMB, Convolution)
def convolution(given: Convolution, target: Target) -> Step | None:
    layer = scalable(given)
    if layer is None or layer.weights.min() == -128 or layer.columns.span > layer.columns.kernel:
        return None
    product = Product(layer)
    return best_block(partial(_pointwise if product.is_direct else _gathering, product), target)


@offers(Isa.THUMB, Depthwise)
def few_channels(layer: Depthwise, target: Target) -> Step | None:
    multiplies = layer.output_channels > layer.input_channels
    return convolution(forms.as_convolution(layer), target) if multiplies and layer.input_channels <= 4 else None


def _pointwise(product: Product, pixels: int) -> Step:
    layer, parts = product.layer, product.kernels(pixels)
    variant = parts["multiply"].variant + "_bytes" * (product.depth % 4 > 0)
    widening = 12 + product.words * (20 if product.depth % 4 else 15)
    return pointwise_step(
        layer,
        Kernel("thumb/pointwise", variant, {**parts, "pixels": pixels}, stack=144),
        {"depth": product.depth, "multiply": product.params},
        lambda rows: (
            40
            + rows * layer.columns.output * widening
            + block_count(layer, rows, pixels) * (60 + product.block_cycles(pixels))
        ),
        lead=forward_lead(layer.rows.output * layer.columns.output, product.depth, layer.output_channels),
        scratch=8 * pixels * product.words,
    )


def _gathering(product: Product, pixels: int) -> Step:
    layer, parts = product.layer, product.kernels(pixels)
    rows, columns, channels = layer.rows, layer.columns, layer.input_channels
    run, unit = columns.kernel * channels, 1 if channels % 4 else 4
    gather = Kernel("thumb/gather", f"{run // unit}x{unit}", {"run": run, "unit": unit})
    bindings: dict[str, int | Kernel] = {**parts, "gather": gather, "pixels": pixels}
    params: Params = {
        "rows": asdict(rows),
        "first_offset": -columns.padding * channels,
        "step": columns.stride * channels,
        "end_offset": (columns.output * columns.stride - columns.padding) * channels,
        "gather": {
            "rows": rows.kernel,
            "line_bytes": columns.input * channels,
            "padding": int(np.full(4, layer.input.zero_point, np.int8).view(np.int32)[0]),
        },
        "multiply": product.params,
    }
    pixel = 110 + rows.kernel * (9 + run // unit * (4 if run <= 16 * unit else 7)) + 15 * product.words
    row = 80 + 18 * rows.kernel + columns.output * pixel
    return window_step(
        layer,
        Kernel("thumb/conv", f"{gather.variant}_{parts['multiply'].variant}", bindings, stack=192),
        params,
        lambda count: 70 + count * row + block_count(layer, count, pixels) * product.block_cycles(pixels),
        scratch=(8 * pixels + 4) * product.words + 4 * rows.kernel,
    )
