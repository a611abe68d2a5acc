"""Reductions, sums and rankings."""

import numpy as np
import pytest

from support import Net, litert, random_frames
from support.folding import check_and_fold


def reduce_somehow(net, op, dtype, *, keeps_scale=False):
    rank = net.rng.integers(1, 6)
    x = net.input(dtype, (net.rng.choice([1, 1, 2]), *net.rng.integers(1, 5, rank - 1)))
    axes = np.int32(net.rng.integers(-rank, rank, net.rng.integers(1, 4)))
    wider = net.tensor(dtype, scale=x.scale * (1 if op == "MEAN" else 5) * net.rng.uniform(0.5, 1))
    net.add(op, x, axes, like=x if keeps_scale else wider, keep_dims=bool(net.rng.integers(2)))


@pytest.mark.parametrize("cpu", ["host", "cortex-m0plus"])
def test_reductions_equal_tflm(cpu):
    net = Net(seed=len(cpu))
    for dtype in ("int8", "int16", "float32"):
        for op in ("MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN")[: 2 if dtype == "int16" else 4]:
            for _ in range(5):
                reduce_somehow(net, op, dtype, keeps_scale="REDUCE" in op)
            for shape, axes in [((1, 7, 5, 6), [1, 2]), ((1, 9, 8), [1]), ((1, 3, 4, 5), [1])]:
                x = net.input(dtype, shape)
                net.add(op, x, axes, like=x if "REDUCE" in op else None)
    reduce_somehow(net, "REDUCE_ALL", "bool")
    for dtype in ("int8", "float32"):
        for axis in (0, -1, 2):
            for op in ("ARG_MAX", "ARG_MIN"):
                net.add(op, net.input(dtype, (1, 4, 30, 5)), [axis], like=net.tensor("int32"), output_type="INT32")
            x = net.input(dtype, (2, 3, 4, 5), zero_point=0)
            net.add("CUMSUM", x, axis, exclusive=axis != 0, reverse=axis < 2)
        terms = [net.input(dtype, (1, 5, 6), x.scale, 0) for _ in range(4)]
        net.add("ADD_N", *terms, terms[0])
    check_and_fold(net, cpu=cpu)


def test_what_only_litert_has():
    net = Net()
    for op in ("MEAN", "SUM", "REDUCE_PROD", "REDUCE_MAX", "REDUCE_MIN"):
        for dtype in ("int32", "int64"):
            net.add(op, net.input(dtype, (3, 4, 2)), [1])
    for op, dtype in [
        ("REDUCE_PROD", "float32"),
        ("REDUCE_ANY", "bool"),
        ("REDUCE_MAX", "int16"),
        ("REDUCE_MIN", "uint8"),
    ]:
        reduce_somehow(net, op, dtype, keeps_scale=True)
    net.add("REDUCE_PROD", net.input("int8", (9, 3), 0.01), [1], like=net.tensor("int8", scale=0.02))
    net.add("SUM", net.input("float32", ()), np.int32([]))
    net.add("SUM", net.add("SLICE", net.input("float32", (3, 2)), [0, 0], [3, 0]), [1])
    net.add("ARG_MAX", net.input("bool", (6, 4)), [1], like=net.tensor("int64"), output_type="INT64")
    net.add("CUMSUM", net.input("int64", (3, 4)), 0, reverse=True)
    net.add("ADD_N", *(net.input("int32", (5,)) for _ in range(3)))
    for dtype, k in (("int8", 9), ("float32", 1), ("int32", 60)):
        x = net.input(dtype, (2, 3, 60))
        outputs = [net.tensor(dtype, (2, 3, k), x.scale, x.zero_point), net.tensor("int32", (2, 3, k))]
        net.add("TOPK_V2", x, k, output=outputs)
    check_and_fold(net, litert)


def test_sums_respect_the_zero_point_at_any_length():
    net = Net()
    long, *terms = [net.input("int8", shape, 0.02, -90) for shape in [(2, 900), *[(40,)] * 3]]
    net.add("CUMSUM", long, 1, like=net.tensor("int8", (), 8.0, -128))
    net.add("ADD_N", *terms, like=net.tensor("int8", (), 0.0625, -100))
    net.add("REDUCE_MAX", long, [0], like=net.tensor("int8", (), 0.03125, -80))
    frames = random_frames(net.inputs)
    first, *rest = ((values + 90.0) * long.scale for values in frames)
    expected = [first.cumsum(2) / 8 - 128, sum(rest) / 0.0625 - 100, first.max(1) / 0.03125 - 80]
    check_and_fold(net, [np.clip(each, -128, 127) for each in expected], frames=frames, tolerance=0.76)
