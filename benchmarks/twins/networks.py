"""Three networks, written once for both frameworks. Their weights are random, and the same in both."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Activation = Literal["relu", "relu6"] | None
CLASSES = 10
EPSILON = 1e-3


class Layers(Protocol):
    """What a framework supplies. `x` is its own kind of tensor, and weights are in Keras's layout."""

    def channels(self, x: Any) -> int: ...

    def conv(self, x: Any, weights: Floats, stride: int, is_depthwise: bool) -> Any: ...

    def batch_norm(self, x: Any, gain: Floats, offset: Floats, mean: Floats, variance: Floats) -> Any: ...

    def activate(self, x: Any, activation: Activation) -> Any: ...

    def classify(self, x: Any, weights: Floats, bias: Floats) -> Any:
        """A global average pool, a dense layer and a softmax."""


class Builder:
    """Draws each layer's weights, and has the framework apply them."""

    def __init__(self, layers: Layers) -> None:
        self.layers, self._random = layers, np.random.default_rng(0)

    def block(self, x: Any, filters: int | None, size: tuple[int, int], stride: int, activation: Activation) -> Any:
        """A convolution, a batch normalisation and an activation. Without `filters` it is depthwise."""
        channels = self.layers.channels(x)
        products = size[0] * size[1] * (channels if filters else 1)
        weights = self._around(0, (6 / products) ** 0.5, *size, channels, filters or 1)
        x = self.layers.conv(x, weights, stride, is_depthwise=not filters)
        x = self.layers.batch_norm(x, *(self._around(middle, 0.2, filters or channels) for middle in (1, 0, 0, 1)))
        return self.layers.activate(x, activation)

    def head(self, x: Any) -> Any:
        return self.layers.classify(
            x, self._around(0, 0.1, self.layers.channels(x), CLASSES), self._around(0, 1, CLASSES)
        )

    def _around(self, middle: float, spread: float, *shape: int) -> Floats:
        return self._random.uniform(middle - spread, middle + spread, shape).astype(np.float32)


def ds_cnn(net: Builder, x: Any) -> Any:
    x = net.block(x, 64, (10, 4), 2, "relu")
    for _ in range(4):
        x = net.block(net.block(x, None, (3, 3), 1, "relu"), 64, (1, 1), 1, "relu")
    return net.head(x)


def resnet_8(net: Builder, x: Any) -> Any:
    x = net.block(x, 16, (3, 3), 1, "relu")
    for filters, stride in ((16, 1), (32, 2), (64, 2)):
        y = net.block(net.block(x, filters, (3, 3), stride, "relu"), filters, (3, 3), 1, None)
        shortcut = x if stride == 1 else net.block(x, filters, (1, 1), stride, None)
        x = net.layers.activate(y + shortcut, "relu")
    return net.head(x)


def mobilenet_v2(net: Builder, x: Any) -> Any:
    """Width 0.35, with at most two blocks in each stage and a narrower last layer."""
    x = net.block(x, 16, (3, 3), 2, "relu6")
    x = net.block(net.block(x, None, (3, 3), 1, "relu6"), 8, (1, 1), 1, None)
    for filters, stride in ((8, 2), (8, 1), (16, 2), (16, 1), (24, 2), (24, 1), (32, 1), (32, 1), (56, 2), (56, 1)):
        channels = net.layers.channels(x)
        y = net.block(net.block(x, 6 * channels, (1, 1), 1, "relu6"), None, (3, 3), stride, "relu6")
        y = net.block(y, filters, (1, 1), 1, None)
        x = x + y if (filters, stride) == (channels, 1) else y
    return net.head(net.block(x, 256, (1, 1), 1, "relu6"))


class Network(NamedTuple):
    build: Callable[[Builder, Any], Any]
    shape: tuple[int, int, int]
    """The input's height, width and channels."""

    def samples(self) -> Floats:
        """Inputs to calibrate with, each a batch of one with its channels last."""
        return np.random.default_rng(1).uniform(-1, 1, (16, 1, *self.shape)).astype(np.float32)


NETWORKS = {
    "ds_cnn": Network(ds_cnn, (49, 10, 1)),
    "resnet_8": Network(resnet_8, (32, 32, 3)),
    "mobilenet_v2": Network(mobilenet_v2, (64, 64, 3)),
}
