"""The faster forms of elementwise layers, softmax, pools and copies keep every bit."""

import numpy as np
import pytest

from support import Net, check, litert

CPUS = ["host", "cortex-m0plus", "cortex-m4", "cortex-m55"]
EVERY_VALUE = np.arange(-128, 128, dtype=np.int8)


def has(result, *words):
    return all(any(word in name for name in result.kernels) for word in words)


@pytest.mark.parametrize("cpu", CPUS)
def test_int8_arithmetic_on_all_pairs(cpu):
    net, square = Net(seed=1), (256, 256)
    frames = []
    # Equal scales give exact halves, which every estimate must leave to TFLM's own steps.
    for left, right, out in [(0.031, 0.017, 0.043), (0.02, 0.02, 0.04), (0.05, 0.004, 0.011)]:
        a, b, column = (net.input("int8", *each) for each in ((square, left), (square, right), ((256, 1), right)))
        rows = np.broadcast_to(EVERY_VALUE, square)
        frames += [rows[None], rows.T[None], EVERY_VALUE.reshape(1, 256, 1)]
        for op in ("SUB", "SQUARED_DIFFERENCE", "PRELU"):
            net.add(op, a, b, like=net.tensor("int8", (), out * (8 if "SQUARED" in op else 1)))
        net.add("SUB", column, a, like=net.tensor("int8", (), out), fused_activation_function="RELU6")
        net.add("MUL", a, column, like=net.tensor("int8", (), out))
    result = check(net, frames=frames, cpu=cpu)
    if cpu == "cortex-m4":
        assert has(result, "pairwise_linear_add", "pairwise_prelu", "pairwise_squared", "held_multiply", "held_linear")


@pytest.mark.parametrize("cpu", CPUS)
def test_int16_sums_are_estimated(cpu):
    net = Net(seed=2)
    for left, right, out in [(3.1e-4, 1.7e-4, 4.3e-4), (3e-4, 3e-4, 6e-4), (5e-4, 1e-5, 4e-5), (3e-4, 2e-4, 1e-5)]:
        a, b, like = (
            net.input("int16", (40, 101), left),
            net.input("int16", (40, 101), right),
            net.tensor("int16", (), out),
        )
        net.add("ADD", a, b, like=like)
        net.add("SUB", a, b, like=like, fused_activation_function="RELU")
    assert has(check(net, cpu=cpu), "binary_linear", "binary_bounded", "binary_add")


@pytest.mark.parametrize("cpu", CPUS)
def test_tables_extremes_and_floats_of_every_length(cpu):
    net = Net(seed=3)
    for length in (3, 32, 47, 77):
        net.add("LEAKY_RELU", net.input("int8", (length,)), alpha=0.1)
    for dtype in ("int8", "int16", "float32"):
        image = net.input(dtype, (1, 6, 15, 3))
        like = {"scale": image.scale, "zero_point": image.zero_point} if image.scale else {}
        for shape in ((1, 6, 15, 3), (15, 3), (6, 15, 1)):
            other = net.input(dtype, shape, **like)
            net.add("MAXIMUM", image, other, like=image)
            net.add("MINIMUM", other, image, like=image)
            if dtype == "float32":
                net.add("SUB", other, image, fused_activation_function="RELU6")
                net.add("MUL", image, other)
        colours = np.array([3, -70, 19], dtype)
        net.add("SUB", net.constant(colours, image.scale or None), image)
    result = check(net, cpu=cpu)
    assert has(
        result, *{"cortex-m4": ["dsp_table", "dsp_extreme"], "cortex-m55": ["helium_table", "lanes"]}.get(cpu, [])
    )


@pytest.mark.parametrize("cpu", CPUS[:3])
def test_softmax_over_many_rows(cpu):
    net = Net(seed=4)
    for shape, scale in [((3, 7), 0.1), ((30, 2), 0.02), ((9, 19), 0.3), ((70, 17), 0.2), ((3, 400), 0.04)]:
        source = net.input("int8", shape, scale)
        net.add("SOFTMAX", source, like=net.tensor("int8", (), 1 / 256, -128), beta=1.0)
        net.add("SOFTMAX", source, like=net.tensor("int16", (), 1 / 65536, -32768), beta=1.0)
    assert has(check(net, cpu=cpu), "softmax_s8_x4_whole")


@pytest.mark.parametrize("cpu", ["host", "cortex-m4"])
def test_small_pools(cpu):
    net = Net(seed=5)
    for dtype, channels in [("int8", 1), ("int8", 3), ("int16", 5)]:
        image = net.input(dtype, (2, 7, 8, channels))
        for op in ("MAX_POOL_2D", "AVERAGE_POOL_2D"):
            net.pooled(op, image, (2, 2), 2)
            net.pooled(op, image, (3, 4), 2, "SAME")
        options = {"filter_height": 8, "filter_width": 1, "stride_h": 1, "stride_w": 1, "padding": "SAME"}
        net.add("MAX_POOL_2D", image, like=image, fused_activation_function="RELU", **options)
    assert all(name.startswith("small_pool") for name in check(net, cpu=cpu).kernels)


@pytest.mark.parametrize(
    ("cpu", "flags"), [("cortex-m0plus", []), ("cortex-m4", []), ("cortex-m4", ["-mno-unaligned-access"])]
)
def test_copies_at_every_alignment(cpu, flags):
    net = Net(seed=6)
    for dtype, channels in [("int8", 3), ("int8", 18), ("int8", 31), ("int16", 13), ("float32", 7)]:
        image = net.input(dtype, (1, 3, 5, channels))
        part = net.add("SLICE", image, [0, 0, 0, 1], [1, 3, 5, channels - 2], like=image)
        net.add("CONCATENATION", part, image, like=image, axis=3)
        net.add("RESIZE_NEAREST_NEIGHBOR", image, [7, 8], like=image)
        net.add("TRANSPOSE", image, [0, 3, 1, 2], like=image)
        net.add("PAD", image, [[0, 0], [1, 0], [0, 1], [1, 1]], like=image)
        net.add("GATHER", image, [4, 0, 3], like=image, axis=2)
    check(net, litert, cpu=cpu, flags=flags)
