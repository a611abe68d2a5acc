"""Sliding windows as ONNX describes them, and as our layers do: channels last, with rows and columns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

from mcucc.formats.onnx.builder import Builder
from mcucc.formats.onnx.table import Ints
from mcucc.ir import Tensor
from mcucc.util.errors import require
from mcucc.util.integers import ceil_div

AutoPad: TypeAlias = Literal["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"]


@dataclass(frozen=True)
class Window:
    """Along one spatial axis."""

    size: int = 1
    """Of the input."""
    kernel: int = 1
    stride: int = 1
    dilation: int = 1
    before: int = 0
    after: int = 0

    @property
    def span(self) -> int:
        return (self.kernel - 1) * self.dilation + 1

    @property
    def margins(self) -> tuple[int, int]:
        return self.before, self.after

    @property
    def count(self) -> int:
        """The size of the output."""
        return (self.before + self.size + self.after - self.span) // self.stride + 1

    def same(self, auto_pad: AutoPad = "SAME_UPPER") -> Window:
        """Padded so that there is an output for every stride."""
        total = max(0, (ceil_div(self.size, self.stride) - 1) * self.stride + self.span - self.size)
        return self.padded_by(total, auto_pad)

    def padded_by(self, total: int, auto_pad: AutoPad) -> Window:
        before = total // 2 if auto_pad == "SAME_UPPER" else total - total // 2
        return replace(self, before=before, after=total - before)

    def acts_like(self, other: Window) -> bool:
        """Padding that no window reaches makes no difference."""
        return (self.before, self.count) == (other.before, other.count)


def windows_of(x: Tensor, kernel: Ints, strides: Ints, dilations: Ints, pads: Ints, auto_pad: AutoPad) -> list[Window]:
    count = x.rank - 2
    require(count > 0 and x.size, f"its input {x} must have a batch, channels and at least one more axis, none empty")
    pads = pads if pads and auto_pad == "NOTSET" else (0,) * 2 * count
    fields = x.shape[2:], kernel, strides or (1,) * count, dilations or (1,) * count, pads[:count], pads[count:]
    windows = [Window(*each) for each in zip(*fields, strict=True)]
    require(all(min(each.kernel, each.stride, each.dilation) > 0 for each in windows), "its window has a size below 1")
    return [each.same(auto_pad) if auto_pad.startswith("SAME") else each for each in windows]


def as_image(b: Builder, x: Tensor, layer: Callable[[Tensor], Tensor]) -> Tensor:
    """Applies a layer that takes its channels last. A sequence is an image of one row."""
    image = b.move_axis(x, 1, -1)
    if x.rank != 3:
        return b.move_axis(layer(image), -1, 1)
    result = layer(b.reshape(image, (image.shape[0], 1, *image.shape[1:])))
    return b.move_axis(b.reshape(result, (result.shape[0], *result.shape[2:])), -1, 1)


def in_two_dimensions(windows: Sequence[Window]) -> list[Window]:
    return [Window(), *windows] if len(windows) == 1 else list(windows)


def sliding_options(windows: Sequence[Window]) -> dict[str, Any]:
    """The fields of `SlidingOptions`. It has `extra_padding` only if that is needed."""
    fields = {"strides": tuple(each.stride for each in windows), "dilations": tuple(each.dilation for each in windows)}
    if all(each.acts_like(replace(each, before=0, after=0)) for each in windows):
        return fields
    if all(each.acts_like(each.same()) for each in windows):
        return {**fields, "padding": "SAME"}
    return {**fields, "extra_padding": tuple(each.margins for each in windows)}
