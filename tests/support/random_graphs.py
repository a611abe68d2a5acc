"""Seeded random int8 CNNs that branch and join, for property tests.

    check(random_cnn(seed))                     # one network
    check(random_cnn(seed, networks=4))         # several in one model, for the price of one C compilation

TFLM runs them all. Their layers are scaled so that the outputs still depend on the inputs after many of them.
"""

from dataclasses import replace

import numpy as np

from mcucc.ir import Quantization
from support.net import Net


def random_cnn(seed, blocks=8, networks=1, side=16, odd_windows=False):
    """Each network has an input of at most `side` rows and columns, and `blocks` blocks of a few operators each."""
    net = Net(seed)
    for _ in range(networks):
        (OddWindowGrower if odd_windows else Grower)(net).grow(blocks, side)
    return net


class Grower:
    LARGEST_POOL = 3

    def __init__(self, net):
        self.net = net

    def grow(self, blocks, side):
        height, width = (self.number(side // 2, side) for _ in range(2))
        shape = self.pick((1, height, width), (1, height, width), (1, height, width), (1, 1, 2 * width))
        x = self.net.input("int8", (*shape, self.pick(1, 3, 4, 8)), 1 / 32, self.number(-20, 20))
        images = [x := self.convolution(x)]
        kinds = (
            *(self.convolution, self.depthwise, self.pointwise, self.pool, self.padded, self.residual, self.bottleneck),
            *(self.branches, self.stacked, self.cropped, self.halves, self.reshaped, self.transposed, self.gated),
        )
        for _ in range(blocks):
            x = self.pick(*kinds)(x)
            # A skip connection, over however many blocks have kept the shape.
            alike = [image for image in images if image.shape == x.shape and image is not x]
            if alike and self.chance(0.25):
                x = self.sum(self.pick(*alike), x)
            images.append(x)
        if self.chance(0.3):
            self.pointwise(self.pick(*images))
        return self.head(x) if self.chance(0.5) else x

    def number(self, low, high):
        return int(self.net.rng.integers(low, high + 1))

    def pick(self, *choices):
        return choices[self.number(0, len(choices) - 1)]

    def chance(self, probability):
        return self.net.rng.random() < probability

    def quantized(self, activation="NONE"):
        """A pattern for an output's quantisation, as a converter would choose it."""
        scale = self.net.rng.uniform(0.8, 1.2) / 32
        if activation == "NONE":
            return self.net.tensor("int8", (), scale, self.number(-30, 30))
        return self.net.tensor("int8", (), scale / 2, -128)

    def filtered(self, op, x, shape, like=None, **options):
        """A third of the layers have filters that are all zero, or input channels that they do not read."""
        activation = "NONE" if like else self.pick("NONE", "RELU", "RELU6")
        like = like or self.quantized(activation)
        y = self.net.filtered(op, x, shape, like=like, fused_activation_function=activation, **options)
        weights, bias = self.net.nodes[-1].inputs[1:]
        for tensor in (weights, bias):
            tensor.quantization = replace(tensor.quantization, scales=tuple(2 * s for s in tensor.quantization.scales))
        bias.data = bias.data // 6
        for axis in (0, -1):
            if weights.shape[axis] >= 8 and self.chance(0.3):
                np.moveaxis(weights.data, axis, 0)[self.net.rng.random(weights.shape[axis]) < 0.5] = 0
        return y

    def window(self, x, keep_size):
        """A kernel's height and width, and options with which it fits the image."""
        kernel = [min(self.pick(1, 2, 3, 3, 3, 5), size) for size in x.shape[1:3]]
        strides = [2 if size >= 6 and not keep_size and self.chance(0.35) else 1 for size in x.shape[1:3]]
        padding = "SAME" if keep_size or min(x.shape[1:3]) < 6 else self.pick("SAME", "VALID")
        return kernel, {"padding": padding, "stride_h": strides[0], "stride_w": strides[1]}

    def channels(self):
        return self.pick(3, 4, 6, 8, 8, 12, 16, 17)

    def convolution(self, x, channels=None, keep_size=False, like=None, **options):
        kernel, chosen = self.window(x, keep_size)
        if chosen["padding"] == "SAME" and not options and self.chance(0.15):
            chosen |= {"dilation_h_factor": 2, "dilation_w_factor": self.number(1, 2)}
        shape = (channels or self.channels(), *kernel, x.shape[3])
        return self.filtered("CONV_2D", x, shape, like, **chosen | options)

    def pointwise(self, x, channels=None, like=None):
        return self.filtered("CONV_2D", x, (channels or self.channels(), 1, 1, x.shape[3]), like)

    def depthwise(self, x, keep_size=False, **options):
        kernel, chosen = self.window(x, keep_size)
        multiplier = 2 if x.shape[3] <= 4 and not keep_size and self.chance(0.5) else 1
        return self.filtered("DEPTHWISE_CONV_2D", x, (1, *kernel, x.shape[3] * multiplier), **chosen | options)

    def pool(self, x, keep_size=False, **options):
        kernel, chosen = self.window(x, keep_size)
        height, width = (min(size, self.LARGEST_POOL) for size in kernel)
        op = self.pick("MAX_POOL_2D", "AVERAGE_POOL_2D")
        return self.net.add(op, x, like=x, filter_height=height, filter_width=width, **chosen | options)

    def padded(self, x):
        sides = [[self.number(0, 2), self.number(0, 2)] for _ in range(2)]
        channels = [0, self.number(1, 4) if self.chance(0.15) else 0]
        x = self.net.add("PAD", x, [[0, 0], *sides, channels], like=x)
        return self.pick(self.convolution, self.depthwise, self.pool)(x, padding=self.pick("VALID", "VALID", "SAME"))

    def sum(self, left, right):
        activation = self.pick("NONE", "RELU")
        like = self.quantized(activation)
        like.quantization = Quantization.per_tensor(1.4 * like.scale, like.zero_point)
        return self.net.add("ADD", left, right, like=like, fused_activation_function=activation)

    def residual(self, x):
        y = self.convolution(self.convolution(x, keep_size=True), x.shape[3], keep_size=True)
        return self.sum(*self.pick((x, y), (y, x)))

    def bottleneck(self, x):
        wide = self.depthwise(self.pointwise(x, self.pick(16, 24, 32)), keep_size=True)
        return self.sum(x, self.pointwise(wide, x.shape[3]))

    def joined(self, parts, axis):
        return self.net.add("CONCATENATION", *parts, like=parts[0], axis=axis)

    def branches(self, x):
        parts = [self.pointwise(x, 4, like=x), self.convolution(x, keep_size=True, like=x)]
        if x.shape[3] <= 12:
            parts.insert(self.number(0, 2), x if self.chance(0.5) else self.pool(x, keep_size=True))
        return self.joined(parts, 3)

    def stacked(self, x):
        if x.shape[1] > 12:
            return self.cropped(x)
        other = self.pointwise(x, x.shape[3], like=x)
        return self.joined(self.pick((x, other), (other, x)), 1)

    def cropped(self, x):
        axis, begin, end = self.pick(1, 1, 2, 3), [0] * 4, list(x.shape)
        spare = x.shape[axis] // 4
        begin[axis], end[axis] = self.number(0, spare), end[axis] - self.number(0, spare)
        if self.chance(0.5):
            return self.net.add("SLICE", x, begin, np.int32(end) - np.int32(begin), like=x)
        strides = [self.pick(1, 1, 2) if each == axis and x.shape[axis] >= 6 else 1 for each in range(4)]
        return self.net.add("STRIDED_SLICE", x, begin, end, strides, like=x)

    def halves(self, x):
        axis = self.pick(1, 3)
        if x.shape[axis] % 2:
            return self.pointwise(x)
        shape = [size // 2 if each == axis else size for each, size in enumerate(x.shape)]
        parts = [self.net.tensor("int8", shape, x.scale, x.zero_point) for _ in range(2)]
        self.net.add("SPLIT", axis, x, output=parts, num_splits=2)
        return self.joined([parts[1], self.pointwise(parts[0], shape[3], like=x)], axis)

    def reshaped(self, x):
        _, height, width, channels = x.shape
        shapes = [[1, width, height, channels], [1, height, width, channels]]
        if width % 2 == 0 and channels <= 8:
            shapes.append([1, height, width // 2, 2 * channels])
        flat = self.net.add("RESHAPE", x, [1, height * width, channels], like=x)
        flat = self.function(flat) if self.chance(0.5) else flat
        return self.net.add("RESHAPE", flat, self.pick(*shapes), like=flat)

    def transposed(self, x):
        """As exports from PyTorch have it, or with the image turned."""
        y = self.net.add("TRANSPOSE", x, [0, 3, 1, 2], like=x)
        y = self.function(y) if self.chance(0.7) else y
        return self.net.add("TRANSPOSE", y, self.pick([0, 2, 3, 1], [0, 2, 3, 1], [0, 3, 2, 1]), like=y)

    def function(self, x):
        op = self.pick("RELU", "LEAKY_RELU", "HARD_SWISH", "ADD")
        if op == "ADD":
            offsets = self.net.rng.integers(-127, 128, x.shape[-1:], dtype=np.int8)
            return self.net.add("ADD", x, self.net.constant(offsets, 1 / 256), like=self.quantized())
        options = {"alpha": 0.3} if op == "LEAKY_RELU" else {}
        return self.net.add(op, x, like=x if self.chance(0.5) else self.quantized(), **options)

    def gated(self, x):
        """Squeeze and excitation."""
        gate = self.pointwise(self.net.add("MEAN", x, [1, 2], like=self.quantized(), keep_dims=True), x.shape[3])
        gate = self.net.add("LOGISTIC", gate, like=self.net.tensor("int8", (), 1 / 256, -128))
        return self.net.add("MUL", x, gate, like=self.net.tensor("int8", (), x.scale * 0.7, x.zero_point))

    def head(self, x):
        if self.chance(0.6):
            x = self.net.pooled("AVERAGE_POOL_2D", x)
        x = self.net.add("RESHAPE", x, [1, x.size], like=x)
        return self.filtered("FULLY_CONNECTED", x, (self.number(4, 12), x.size), self.quantized(), per_channel=False)


class OddWindowGrower(Grower):
    """Its windows have 1 to 8 rows and columns. Some overhang the image, and some leave an output of one row."""

    LARGEST_POOL = 8

    def window(self, x, keep_size):
        kernel = [self.pick(1, 2, 3, 4, 4, 5, 6, 7, 8, 8), self.number(1, 8)]
        strides = [1 if keep_size else self.pick(1, 1, 2, 3) for _ in range(2)]
        if not keep_size and self.chance(0.3):
            strides[0] = x.shape[1]
        fits = kernel[0] <= x.shape[1] and kernel[1] <= x.shape[2]
        padding = "VALID" if fits and not keep_size and self.chance(0.3) else "SAME"
        return kernel, {"padding": padding, "stride_h": strides[0], "stride_w": strides[1]}

    def padded(self, x):
        x = self.net.add("PAD", x, [[0, 0], [self.number(0, 3), self.number(0, 3)], [0, 1], [0, 0]], like=x)
        return self.pick(self.convolution, self.depthwise, self.pool)(x)
