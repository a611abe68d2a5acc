"""Operators that move data, against NumPy, which also vouches for their shapes."""

import numpy as np
import pytest

from support import Net, check, litert, random_frames
from support.folding import check_and_fold

TYPES = ["int8", "int8", "int16", "float32", "int64", "bool"]


class Cases:
    """Each case has inputs of its own, and outputs that are declared with the shapes that NumPy gives."""

    def __init__(self, seed):
        self.net, self.frames, self.expected = Net(seed), [], []
        self.rng = self.net.rng

    def shape(self, least=0, most=6):
        """Often an image, whose kernels work on rows."""
        shape = self.rng.integers(1, 5, self.rng.integers(least, most + 1))
        shape[:1] = self.rng.choice([1, 1, 1, 2, 3])
        return shape.tolist()

    def input(self, shape, like=None):
        dtype = like.dtype if like else self.rng.choice(TYPES)
        tensor = self.net.input(dtype, shape, *((like.scale, like.zero_point) if like else ()))
        self.frames += random_frames([tensor], 1, len(self.frames))
        return tensor, self.frames[-1][0, ...]

    def add(self, op, like, inputs, *expected, **options):
        outputs = [self.net.tensor(like.dtype, each.shape, like.scale, like.zero_point) for each in expected]
        inputs = [np.int32(each) if isinstance(each, list) else each for each in inputs]
        self.net.add(op, *inputs, output=outputs, **options)
        self.expected += [np.asarray(each)[None] for each in expected]

    def axis(self, rank):
        return int(self.rng.integers(-rank, rank))

    def check(self, **how):
        result = check_and_fold(self.net, self.expected, frames=self.frames, **how)
        assert [each.shape for each in result.outputs] == [each.shape for each in self.expected]


def strided_slice(cases):
    rng = cases.rng
    x, values = cases.input(cases.shape(1))
    sizes = list(x.shape)
    if rng.random() < 0.3:
        start = rng.integers(len(sizes))
        sizes[start : start + rng.integers(3)] = [...]
    index, masks = [], dict.fromkeys(["begin", "end", "ellipsis", "new_axis", "shrink_axis"], 0)
    for size in sizes[: None if ... in sizes else rng.integers(1, len(sizes) + 1)]:
        if rng.random() < 0.1 and len(index) < 2:
            index.append(None)
        bounds = [rng.choice([None, None, rng.integers(-6, 6)]) for _ in range(2)]
        part = slice(*bounds, int(rng.choice([1, 1, 1, 2, -1, -2])))
        index.append(... if size is ... else int(rng.integers(-size, size)) if rng.random() < 0.2 else part)
    rows = []
    for bit, each in enumerate(index):
        if isinstance(each, slice):
            rows.append([each.start or 0, each.stop or 0, each.step])
            masks["begin"] |= (each.start is None) << bit
            masks["end"] |= (each.stop is None) << bit
        else:
            rows.append([each, each + 1, 1] if isinstance(each, int) else [0, 0, 1])
            masks[{None: "new_axis", ...: "ellipsis"}.get(each, "shrink_axis")] |= 1 << bit
    options = {f"{name}_mask": mask for name, mask in masks.items()}
    cases.add("STRIDED_SLICE", x, [x, *np.int32(rows).T.copy()], values[tuple(index)], **options)


def slice_(cases):
    x, values = cases.input(cases.shape(1))
    starts = [int(cases.rng.choice([0, cases.rng.integers(size)])) for size in x.shape]
    sizes = [int(cases.rng.choice([-1, cases.rng.integers(size - at) + 1])) for size, at in zip(x.shape, starts)]  # noqa: B905
    index = tuple(slice(at, None if size < 0 else at + size) for at, size in zip(starts, sizes, strict=True))
    cases.add("SLICE", x, [x, starts, sizes], values[index])


def splits(cases):
    x, values = cases.input(cases.shape(1))
    axis = cases.axis(x.rank)
    size, cut = x.shape[axis], int(cases.rng.integers(x.shape[axis] + 1))
    cases.add("UNPACK", x, [x], *np.moveaxis(values, axis, 0), axis=axis, num=size)
    cases.add("SPLIT", x, [axis, x], *np.split(values, size, axis), num_splits=size)
    cases.add("SPLIT_V", x, [x, [-1, size - cut], axis], *np.split(values, [cut], axis), num_splits=2)


def joins(cases):
    first, values = cases.input(cases.shape(1, 5))
    axis, count = cases.axis(first.rank), cases.rng.choice([0, 1, 1, 2, 9])
    parts, shape = [(first, values)], list(first.shape)
    for _ in range(count):
        shape[axis] = cases.rng.integers(5)
        parts.append(cases.input(shape, first))
    tensors, arrays = zip(*parts, strict=True)
    cases.add("CONCATENATION", first, tensors, np.concatenate(arrays, axis), axis=axis)
    (other, more), axis = cases.input(first.shape, first), cases.axis(first.rank + 1)
    cases.add("PACK", first, [first, other, first], np.stack([values, more, values], axis), axis=axis, values_count=3)


def rearrangements(cases):
    x, values = cases.input(cases.shape(1))
    order, axes = cases.rng.permutation(x.rank), list({cases.axis(x.rank) % x.rank for _ in range(2)})
    cases.add("TRANSPOSE", x, [x, np.int32(order - x.rank * (order % 2))], values.transpose(order))
    cases.add("REVERSE_V2", x, [x, axes], np.flip(values, axes))
    multiples = cases.rng.choice([1, 1, 1, 2], x.rank)
    cases.add("TILE", x, [x, multiples], np.tile(values, multiples))
    shape = [2, *(3 if size == 1 else size for size in x.shape)]
    cases.add("BROADCAST_TO", x, [x, shape], np.broadcast_to(values, shape))
    axis = cases.axis(x.rank + 1)
    cases.add("EXPAND_DIMS", x, [x, axis], np.expand_dims(values, axis))
    cases.add("SQUEEZE", x, [x], values.squeeze())


def pads(cases):
    x, values = cases.input(cases.shape(1))
    amounts = np.int32(cases.rng.choice([0, 0, 0, 1, 2], (x.rank, 2)))
    cases.add("PAD", x, [x, amounts], np.pad(values, amounts, constant_values=x.zero_point))
    filler, value = cases.input((), x)
    cases.add("PADV2", x, [x, amounts, filler], np.pad(values, amounts, constant_values=value))
    cases.add("FILL", x, [list(x.shape), filler], np.full(x.shape, value))
    for mode, spare in (("REFLECT", 1), ("SYMMETRIC", 0)):
        inside = np.int32(np.minimum(amounts, np.array(x.shape)[:, None] - spare))
        cases.add("MIRROR_PAD", x, [x, inside], np.pad(values, inside, mode.lower()), mode=mode)


@pytest.mark.parametrize(("cpu", "rounds"), [("host", 8), ("cortex-m0plus", 3)])
def test_random_movements(cpu, rounds):
    cases = Cases(seed=rounds)
    for _ in range(rounds):
        for add in (strided_slice, strided_slice, strided_slice, slice_, splits, joins, rearrangements, pads):
            add(cases)
    cases.check(cpu=cpu)


def test_blocks_and_shapes_equal_litert():
    net = Net()
    for dtype in ("int8", "float32"):
        for batches, block in ((1, 2), (2, 3)):
            image = net.input(dtype, (batches, 2 * block, 3 * block, 2))
            deep = net.add("SPACE_TO_DEPTH", image, like=image, block_size=block)
            net.add("DEPTH_TO_SPACE", net.input(dtype, deep.shape), like=image, block_size=block)
        for shape, blocks, margins in [((2, 5, 4, 3), [2, 3], [[1, 0], [0, 2]]), ((1, 8, 3), [4], [[0, 0]])]:
            x = net.input(dtype, shape)
            batched = net.add("SPACE_TO_BATCH_ND", x, blocks, margins, like=x)
            net.add(
                "BATCH_TO_SPACE_ND", net.input(dtype, batched.shape, x.scale, x.zero_point), blocks, margins, like=x
            )
    words, whole = net.input("int32", (2, 3)), net.tensor("int32")
    net.add("BITCAST", net.add("BITCAST", words, like=net.tensor("uint8", scale=0)), like=net.tensor("uint32"))
    net.add("STRIDED_SLICE", net.input("int32", (9, 5)), [-7, 1], [4, 2], [2, 1], offset=True)
    net.add("SQUEEZE", net.input("int32", (1, 3, 1)), squeeze_dims=(-1,))
    net.add("SHAPE", words, like=net.tensor("int64"), out_type="INT64")
    for op in ("RANK", "ZEROS_LIKE"):
        net.add(op, words, like=whole)
    net.add("BROADCAST_ARGS", [5, 1, 3], [2, 1])
    net.add("RANGE", 9, -4, -3)
    net.add("RANGE", 0.1, 2.0, 0.3)
    file, frames = net.file(), random_frames(net.inputs)
    expected = litert(file, frames)
    result = check_and_fold(net, expected, frames=frames)
    assert [each.shape for each in result.outputs] == [each.shape for each in expected]


def test_parts_are_brought_to_the_scale_of_the_whole():
    net = Net()
    parts = [net.input("uint8", (1, 16, 16, depth)) for depth in (3, 6, 2, 2)]
    for whole in parts:
        net.add("CONCATENATION", *parts, like=whole, axis=3)
    check_and_fold(net, litert)


def test_zeros_are_the_zero_point():
    net = Net()
    x = net.input("int8", (2, 3), zero_point=-17)
    net.add("ZEROS_LIKE", x, like=x)
    check(net, [np.full((2, 2, 3), -17)])


@pytest.mark.parametrize("optimize", ["speed", "ram"])
def test_movements_stream_between_convolutions(optimize):
    net = Net()
    image = net.filtered("CONV_2D", net.input("int8", (1, 24, 8, 1)), (12, 3, 3, 1))
    halves = [net.tensor("int8", (1, 24, 8, 6), image.scale, image.zero_point) for _ in range(2)]
    net.add("SPLIT", 3, image, output=halves, num_splits=2)
    joined = net.add("CONCATENATION", net.add("RELU", halves[1], like=image), halves[0], like=image, axis=3)
    padded = net.add("PAD", joined, [[0, 0], [2, 1], [1, 0], [0, 4]], like=image)
    net.add("MEAN", net.filtered("CONV_2D", net.add("REVERSE_V2", padded, [2], like=image), (8, 3, 3, 16)), [1, 2])
    result = check(net, optimize=optimize)
    assert optimize == "speed" or result.program.arena_bytes < image.nbytes
