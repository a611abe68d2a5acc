"""Pools and resizes."""

import pytest

import mcucc
from support import Net, check, litert, tflm


def random_pools(net, dtype, count):
    rng = net.rng
    for index in range(count):
        kernel, stride, padding = rng.integers(1, 6, 2), rng.integers(1, 4, 2), rng.choice(["SAME", "VALID"])
        size = kernel if index % 4 == 0 else rng.integers(1, 7, 2) + (kernel - 1) * (padding == "VALID")
        image = net.input(dtype, (1 + (index % 3 == 2), *size, rng.integers(1, 10)))
        options = {"padding": padding, "fused_activation_function": rng.choice(["NONE", "RELU", "RELU6"])}
        options |= {"filter_height": kernel[0], "filter_width": kernel[1], "stride_h": stride[0], "stride_w": stride[1]}
        for op in ["AVERAGE_POOL_2D", "MAX_POOL_2D"] + ["L2_POOL_2D"] * (dtype == "float32"):
            net.add(op, image, like=image, **options)


def random_resizes(net, op, dtype, count):
    rng = net.rng
    for index in range(count):
        image = net.input(dtype, (1 + index % 2, *rng.integers(1, 9, 2), rng.integers(1, 6)))
        size = [2 * side for side in image.shape[1:3]] if index % 4 == 0 else rng.integers(1, 15, 2).tolist()
        net.add(op, image, size, like=image, align_corners=index % 3 == 1, half_pixel_centers=index % 3 == 2)


@pytest.mark.parametrize("cpu", ["host", "cortex-m0plus"])
def test_pools_and_resizes(cpu):
    net, count = Net(seed=len(cpu)), 15 if cpu == "host" else 4
    for dtype in ("int8", "int16", "float32"):
        random_pools(net, dtype, count)
        random_resizes(net, "RESIZE_NEAREST_NEIGHBOR", dtype, count)
        random_resizes(net, "RESIZE_BILINEAR", dtype, 0 if dtype == "int16" else count)
    check(net, cpu=cpu)


def test_types_that_only_litert_has():
    exact, rounded = Net(seed=1), Net(seed=2)
    random_pools(exact, "uint8", 8)
    random_resizes(exact, "RESIZE_NEAREST_NEIGHBOR", "uint8", 6)
    random_resizes(exact, "RESIZE_BILINEAR", "int16", 12)
    random_resizes(rounded, "RESIZE_BILINEAR", "uint8", 12)
    check(exact, litert)
    check(rounded, litert, tolerance=1)


@pytest.mark.parametrize(("op", "height"), [("RESIZE_BILINEAR", 64), ("RESIZE_NEAREST_NEIGHBOR", 24)])
def test_resizes_stream(op, height):
    net = Net(seed=3)
    wide = net.filtered("CONV_2D", net.input("int8", (1, 32, 16, 1)), (16, 3, 3, 1))
    net.add(op, wide, [height, 1], like=wide, half_pixel_centers=True)
    assert check(net, tflm, optimize="ram").program.arena_bytes < wide.nbytes * 3 // 4


@pytest.mark.parametrize(
    ("op", "operands", "options", "words"),
    [
        ("RESIZE_BILINEAR", [[0, 4]], {}, "each side must be"),
        ("RESIZE_BILINEAR", [[4, 4]], {"align_corners": True, "half_pixel_centers": True}, "exclude each other"),
        ("RESIZE_NEAREST_NEIGHBOR", [[4, 4, 4]], {}, "two integers"),
        ("MAX_POOL_2D", [], {"filter_height": 0, "filter_width": 1, "stride_h": 1, "stride_w": 1}, "kernel 0"),
    ],
)
def test_bad_sizes_are_refused(op, operands, options, words, tmp_path):
    net = Net()
    net.add(op, net.input("float32", (1, 3, 3, 1)), *operands, output=net.tensor("float32"), **options)
    with pytest.raises(mcucc.ModelError, match=words):
        mcucc.build(net.file(), tmp_path)
