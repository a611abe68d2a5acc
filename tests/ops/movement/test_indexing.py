"""Operators that take indices or masks."""

import numpy as np
import pytest

from mcucc.ir.step import ERRORS
from support import Net, litert, random_frames, run
from support.folding import check_and_fold


class Indexed(Net):
    """A net whose index inputs get values that are in range."""

    def __init__(self):
        super().__init__()
        self.ranges = {}

    def indices(self, shape, high, low=0, dtype="int32"):
        self.ranges[tensor := self.input(dtype, shape)] = low, high
        return tensor

    def frames(self):
        return [
            self.rng.integers(*self.ranges[tensor], values.shape, values.dtype) if tensor in self.ranges else values
            for tensor, values in zip(self.inputs, random_frames(self.inputs, 4), strict=True)
        ]


def add_gathers(net, dtype):
    x = net.input(dtype, (2, 3, 5, 2))
    for axis, batches, shape in [(0, 0, ()), (2, 0, (2, 3)), (-1, 0, (4,)), (2, 1, (2, 4)), (2, -1, (2, 3, 2))]:
        net.add("GATHER", x, net.indices(shape, x.shape[axis]), like=x, axis=axis, batch_dims=batches)
    for constant in ([4, 2, 0], [1, 3], [2, 2, 0, 4], 3):
        net.add("GATHER", x, constant, like=x, axis=2)
    net.add("GATHER_ND", x, net.indices((4, 3), [2, 3, 5], dtype="int64"), like=x)
    net.add("GATHER_ND", x, [[[1, 2, 4, 0]], [[0, 0, 3, 1]]], like=x)
    net.add("EMBEDDING_LOOKUP", net.indices((5,), 2), x, like=x)
    net.add("SLICE", x, net.indices((4,), [2, 2, 3, 1]), [1, 2, 3, 2], like=x)
    at = net.indices((3,), [1, 3, 1], [0, -3, 0])
    net.add(
        "STRIDED_SLICE", x, at, net.add("ADD", at, 1), [1, 1, -2], like=x, begin_mask=5, end_mask=5, shrink_axis_mask=2
    )
    update = net.input(dtype, (1, 2, 3, 2), x.scale, x.zero_point)
    net.add("DYNAMIC_UPDATE_SLICE", x, update, net.indices((4,), 5, -2), like=x)


def add_scatters(net, dtype):
    data = net.input(dtype, (6, 2, 3))
    net.add("SCATTER_ND", net.indices((6, 2), [3, 4]), data, [3, 4, 2, 3], like=data)
    net.add("SEGMENT_SUM", data, [0, 0, 1, 2, 2, 2])
    for name in ("SUM", "PROD", "MAX", "MIN"):
        net.add(f"UNSORTED_SEGMENT_{name}", data, net.indices((6, 2), 7, -1), 7)
    one, other = net.input(dtype, ()), net.input(dtype, ())
    net.add("SPARSE_TO_DENSE", net.indices((3,), 7), [7], one, other, like=data)
    net.add("SPARSE_TO_DENSE", [[0, 1], [2, 0]], [3, 2], net.input(dtype, (2,)), other, like=data)
    for axis in (-1, 0, 1):
        net.add("ONE_HOT", net.indices((2, 3), 6, -1), 4, one, other, like=data, axis=axis)
    for batch, step in ((0, 2), (1, 0)):
        lengths = net.indices((data.shape[batch],), data.shape[step] + 1)
        net.add("REVERSE_SEQUENCE", data, lengths, batch_dim=batch, seq_dim=step)
    net.add("MATRIX_DIAG", data)
    net.add("MATRIX_SET_DIAG", data, net.input(dtype, (6, 2)))
    net.add("MATRIX_SET_DIAG", net.input(dtype, (4, 3)), net.input(dtype, (3,)))


@pytest.mark.parametrize("cpu", ["host", "cortex-m0plus"])
def test_indexing_equals_litert(cpu):
    net = Indexed()
    for dtype in ("int8", "float32"):
        add_gathers(net, dtype)
        x, y = net.input(dtype, (1, 4, 3, 2)), net.input(dtype, (4, 4))
        net.add("SELECT_V2", net.input("bool", (4, 1, 2)), x, net.input(dtype, (3, 1), x.scale, x.zero_point), like=x)
        net.add("SELECT", net.input("bool", (4,)), y, net.input(dtype, (4, 4), y.scale, y.zero_point), like=y)
    for dtype in ("float32", "int32"):
        add_scatters(net, dtype)
    check_and_fold(net, litert, frames=net.frames(), cpu=cpu)


def test_a_narrow_table_stays_narrow():
    net = Indexed()
    rows, scales = net.rng.integers(-127, 128, (300, 8), np.int8), np.float32(net.rng.uniform(0.1, 1, 300))
    tables = [net.constant(rows, scales), net.constant(rows[::-1], 0.25), net.constant(np.float16(rows / 3))]
    picks = net.indices((2, 5), 300)
    for table in tables:
        net.add("EMBEDDING_LOOKUP", picks, table, like=net.tensor("float32"))
    (frame,) = frames = net.frames()
    expected = [(rows * scales[:, None])[frame], rows[::-1][frame] / 4, np.float32(tables[2].value[frame])]
    assert check_and_fold(net, expected, frames=frames).program.weight_bytes < 4 * rows.size + 1500


FAILING = {
    "GATHER": lambda net, x, i: (x, i),
    "GATHER_ND": lambda net, x, i: (x, i),
    "EMBEDDING_LOOKUP": lambda net, x, i: (i, net.constant(np.ones((4, 3), np.int8), 0.5)),
    "SLICE": lambda net, x, i: (x, i, [1, 1]),
    "SCATTER_ND": lambda net, x, i: (i, 1.0, [4, 3]),
}


@pytest.mark.parametrize(("op", "index"), [*zip(FAILING, [4, -1, 1 << 32, 4, -(1 << 63)], strict=True)])
def test_an_index_out_of_range_is_an_error(op, index):
    net = Net()
    x, indices = net.input("float32", (4, 3)), net.input("int64", (2,))
    net.add(op, *FAILING[op](net, x, indices), like=x)
    assert run(net, [np.ones((1, 4, 3), np.float32), np.array([[index, 0]])]).status == ERRORS["INDEX"][0]
