"""Random graphs give the reference's bits, with the rewrites and without."""

import numpy as np
import pytest

from support import Net, check, litert, random_frames, tflm
from support.graphs import prepared, twin, working_ops
from support.random_graphs import random_cnn


@pytest.mark.parametrize("seed", range(5))
def test_random_cnns_equal_tflm(seed):
    net = random_cnn(seed, networks=3)
    frames = random_frames(net.inputs)
    expected = tflm(net.file(), frames)
    assert np.mean([(first != second).any() for first, second in expected]) > 0.6, "the outputs hide the inputs"
    for rewrite in (True, False):
        check(net, expected, frames=frames, rewrite=rewrite)


class Shuffler:
    """Chains of operators that move int32 values about, in any rank, as exports from PyTorch have them."""

    def __init__(self, net):
        self.net, self.rng = net, net.rng

    def grow(self, length):
        x = self.net.input("int32", self.factors(self.rng.choice([24, 36, 60])))
        moves = [self.transpose] * 4 + [self.reshape] * 3
        moves += [self.offset, self.pad, self.double, self.reduce, self.slice, self.index, self.split]
        for _ in range(length):
            x = self.rng.choice(moves if x.size < 200 else [self.slice, self.reduce])(x)

    def factors(self, size):
        shape = []
        for _ in range(self.rng.integers(1, 4)):
            shape.append(int(self.rng.choice([each for each in range(1, 7) if size % each == 0])))
            size //= shape[-1]
        return self.rng.permutation([*shape, size]).tolist()

    def axis(self, x):
        return int(self.rng.integers(-x.rank, x.rank))

    def transpose(self, x):
        return self.net.add("TRANSPOSE", x, self.rng.permutation(x.rank).tolist())

    def reshape(self, x):
        return self.net.add("RESHAPE", x, self.factors(x.size))

    def offset(self, x):
        shape = [self.rng.choice([1, size]) for size in x.shape[self.axis(x) :]]
        return self.net.add(
            "SUB", *self.rng.permutation([x, self.net.constant(self.rng.integers(0, 9, shape, np.int32))])
        )

    def pad(self, x):
        return self.net.add("PAD", x, np.int32(self.rng.random((x.rank, 2)) < 0.2))

    def double(self, x):
        return self.net.add("CONCATENATION", x, self.offset(x), axis=self.axis(x))

    def reduce(self, x):
        op = str(self.rng.choice(["SUM", "REDUCE_MAX"]))
        return self.net.add(op, x, [self.axis(x)], keep_dims=x.rank < 3 or self.rng.random() < 0.5)

    def slice(self, x):
        begin = [int(self.rng.integers(0, 1 + size // 3)) for size in x.shape]
        if self.rng.random() < 0.5:
            return self.net.add("SLICE", x, begin, [-1] * x.rank)
        strides = self.rng.choice([1, 1, 2, -1], x.rank).tolist()
        shrunk = int(self.rng.integers(2)) << self.axis(x) % x.rank if x.rank > 2 and min(strides) > 0 else 0
        return self.net.add("STRIDED_SLICE", x, begin, [0] * x.rank, strides, end_mask=15, shrink_axis_mask=shrunk)

    def index(self, x):
        axis = self.axis(x)
        index = int(self.rng.integers(x.shape[axis]))
        return self.net.add("GATHER", x, index if x.rank > 2 else [index], axis=axis)

    def split(self, x):
        axis = self.axis(x)
        if x.shape[axis] % 2:
            return x
        halves = [twin(self.net, x, np.split(np.empty(x.shape), 2, axis)[0].shape) for _ in range(2)]
        return self.net.add("SUB", *self.net.add("SPLIT", axis, x, output=halves, num_splits=2))


@pytest.mark.parametrize("seed", range(4))
def test_random_layouts_equal_litert(seed):
    net = Net(seed)
    for _ in range(25):
        Shuffler(net).grow(8)
    check(net, litert)
    moves = [working_ops(prepared(net, rewrite)).count("TRANSPOSE") for rewrite in (True, False)]
    assert moves[0] < moves[1] / 2
