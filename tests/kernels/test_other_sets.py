"""The Helium, Thumb and generic kernels against TFLM, in QEMU or under sanitisers. The sets take the same layers."""

import itertools

import numpy as np
import pytest

from mcucc.ir.step import Chain
from support import ACTIVATIONS, Net, check

SETS = {"cortex-m55": "helium", "cortex-m0plus": "thumb", "host": "generic"}

pytestmark = pytest.mark.parametrize("cpu", SETS)


def is_tuned(kernel, cpu):
    """The portable pool over a whole image serves all sets but Helium."""
    return kernel.startswith((SETS[cpu], "move", "copy", SETS[cpu] if SETS[cpu] == "helium" else "global"))


def check_tuned(net, cpu, **how):
    result = check(net, cpu=cpu, **how)
    assert [name for name in result.kernels if not is_tuned(name, cpu)] == []
    return result


def activation(net):
    return {"fused_activation_function": str(net.rng.choice(ACTIVATIONS))}


def sliding(net):
    strides = net.rng.choice([1, 1, 2, 3], 2).tolist()
    padding = str(net.rng.choice(["SAME", "SAME", "VALID"]))
    return {"padding": padding, "stride_h": strides[0], "stride_w": strides[1], **activation(net)}


def image(net, span, channels):
    return net.input("int8", (net.rng.choice([1, 1, 1, 2]), *span + net.rng.integers(0, 8, 2), channels))


def test_convolutions_of_random_shapes(cpu):
    net = Net(seed=1)
    for depth in [1, 1, 2, 3, 3, 4, 5, 6, 8, 11, 16, 19] * 2:
        kernel, dilation = net.rng.choice([1, 2, 3, 3, 5], 2), int(net.rng.choice([1, 1, 2, 3]))
        source = image(net, (kernel - 1) * (dilation, 1) + 1, depth)
        shape = (net.rng.choice([1, 3, 4, 6, 8, 13]), *kernel, depth)
        net.filtered("CONV_2D", source, shape, dilation_h_factor=dilation, **sliding(net))
    net.filtered("CONV_2D", net.input("int8", (1, 2, 4, 180)), (5, 2, 3, 180))
    net.filtered("CONV_2D", net.input("int8", (1, 2, 2, 3)), (4, 5, 7, 3))
    net.filtered("CONV_2D", net.input("int8", (1, 5, 2, 6)), (7, 5, 2, 6), padding="VALID")
    for depth in [3, 8] if SETS[cpu] != "helium" else []:
        net.filtered("CONV_2D", net.input("int8", (1, 4, 7, depth)), (5, 2, 3, depth), dilation_w_factor=2)
    check_tuned(net, cpu)


def test_pointwise_and_fully_connected_layers_of_every_depth(cpu):
    net = Net(seed=2)
    for depth in [1, 2, 3, 7, 8, 12, 16, 17, 22, 27, 32, 33, 48, 128, 129, 144, 160, 199, 2100]:
        source = net.input("int8", (1, *net.rng.integers(1, 6, 2), depth))
        net.filtered("CONV_2D", source, (net.rng.integers(1, 14), 1, 1, depth), **activation(net))
    for depth, fused in itertools.product([27, 144, 199], ["NONE", "RELU"]):  # whole groups of four filters
        net.filtered("CONV_2D", net.input("int8", (1, 1, 5, depth)), (8, 1, 1, depth), fused_activation_function=fused)
    for vectors, depth, units in [
        (1, 1, 16),
        (1, 16, 1),
        (1, 67, 7),
        (3, 10, 5),
        (1, 640, 9),
        (1, 8, 2),
        (1, 12, 23),
        (1, 4203, 3),
    ]:
        source = net.input("int8", (vectors, depth))
        net.filtered("FULLY_CONNECTED", source, (units, depth), per_channel=False, **activation(net))
    check_tuned(net, cpu)


def test_depthwise_layers_of_random_shapes(cpu):
    net = Net(seed=3)
    kernels = [(3, 3)] * 6 + [(5, 5), (7, 7), (1, 1), (1, 4), (9, 1), (15, 1), (2, 3), (3, 5)]
    for kernel, channels in zip(kernels * 2, [5, 7, 8, 9, 13, 16, 17, 24, 35] * 4, strict=False):
        dilation = net.rng.choice([1, 1, 1, 2], 2)
        options = {"dilation_h_factor": int(dilation[0]), "dilation_w_factor": int(dilation[1]), **sliding(net)}
        source = image(net, (np.array(kernel) - 1) * dilation + 1, channels)
        net.filtered("DEPTHWISE_CONV_2D", source, (1, *kernel, channels), **options)
    for channels, multiplier in [(1, 8), (1, 1), (2, 1), (3, 2)]:
        net.filtered("DEPTHWISE_CONV_2D", image(net, 4, channels), (1, 4, 3, channels * multiplier), **sliding(net))
    for shape in [(1, 2, 90, 8), (1, 1, 1, 20), (1, 2, 3, 530), (1, 7, 1, 6), (1, 3, 40, 16), (1, 4, 9, 48)]:
        for stride in 1, 2:
            options = {"stride_w": stride, **activation(net)}
            net.filtered("DEPTHWISE_CONV_2D", net.input("int8", shape), (1, 3, 3, shape[3]), **options)
    check_tuned(net, cpu)


def test_padding_wider_than_the_window(cpu):
    net = Net(seed=12)
    for op, channels in itertools.product(["CONV_2D", "DEPTHWISE_CONV_2D"], [5, 8, 20]):
        source = image(net, 3, channels)
        padded = net.add("PAD", source, [[0, 0], *net.rng.integers(0, 7, (2, 2)).tolist(), [0, 0]], like=source)
        net.filtered(op, padded, (6 if op == "CONV_2D" else 1, 3, 2, channels), **sliding(net))
    check_tuned(net, cpu)


def test_pools_of_random_shapes(cpu):
    net = Net(seed=4)
    for op in ["MAX_POOL_2D", "AVERAGE_POOL_2D"]:
        for channels in [1, 3, 4, 7, 16, 21] if SETS[cpu] == "helium" else [4, 5, 7, 8, 21]:
            height, width = net.rng.integers(1, 5, 2).tolist()
            source = image(net, np.array([height, width]), channels)
            net.add(op, source, like=source, filter_height=height, filter_width=width, **sliding(net))
            source = net.input("int8", (1, height, width, channels))
            whole = {**sliding(net), "padding": "VALID", "filter_height": height, "filter_width": width}
            net.add(op, source, like=source, **whole)
    check_tuned(net, cpu)


def test_means_next_to_a_half_in_the_largest_windows(cpu):
    """A reciprocal errs most on the greatest values, and matters most where their mean is nearest to a half."""
    net, frames = Net(seed=13), []
    for height, width, stride in [(15, 193, 1), (16, 181, 1), (15, 17, 17), (16, 16, 16)]:
        size = height * width
        moved = np.arange(size)[:, None] < size // 2 + np.array([-1, 0, 1])
        window = np.hstack([moved - 128, 127 - moved]).reshape(1, 1, height, width, 6)
        frames.append(np.int8(np.tile(window, (1, 1 + (stride > 1), 1))))
        source = net.input("int8", frames[-1].shape[1:])
        options = {"filter_height": height, "filter_width": width, "stride_h": 1, "stride_w": stride}
        net.add("AVERAGE_POOL_2D", source, like=source, padding="VALID", **options)
    check_tuned(net, cpu, frames=frames)


def test_add_and_multiply_with_a_repeating_operand(cpu):
    net = Net(seed=5)
    for op in ["ADD", "MUL"]:
        for left, right in [((1, 3, 5, 7),) * 2, ((1, 4, 3, 6), (6,)), ((5,), (2, 3, 5)), ((1, 2, 8), (1, 1, 8))]:
            net.add(op, net.input("int8", left), net.input("int8", right), **activation(net))
    check_tuned(net, cpu)


@pytest.mark.parametrize(
    ("op", "scales"),
    [
        ("ADD", (0.1, 0.1, 0.2)),
        ("ADD", (0.013, 0.7, 0.05)),
        ("ADD", (0.4, 0.1, 0.1)),  # no single rounding gives its results
        ("MUL", (0.5, 0.25, 4.0)),
        ("MUL", (0.1, 0.3, 0.02)),
        ("MUL", (0.03, 0.02, 0.07)),
    ],
)
def test_add_and_multiply_of_every_pair(cpu, op, scales):
    net = Net(seed=6)
    left, right = (net.input("int8", (256, 256), scale) for scale in scales[:2])
    net.add(op, left, right, output=net.tensor("int8", (256, 256), scales[2], 3))
    frames = [grid[None].astype(np.int8) for grid in np.mgrid[-128:128, -128:128]]
    check_tuned(net, cpu, frames=frames)


@pytest.mark.parametrize("op", ["CONV_2D", "DEPTHWISE_CONV_2D"])
def test_the_greatest_products_that_share_16_bits(cpu, op):
    """Every pair of extreme weights meets every pair of extreme inputs. Only -128 twice must go elsewhere."""
    net = Net(seed=8)
    corners = np.array(list(itertools.product([-128, 127], repeat=4)))
    shape = (1, 2, 2, 4) if op == "CONV_2D" else (1, 2, 2, 16)
    source = net.input("int8", (1, 16, 1, 4) if op == "CONV_2D" else (1, 32, 2, 16), 1.0, 0)
    for weights in np.maximum(corners, -127), np.maximum(corners, [-128, -127, -127, -128]), corners:
        shaped = weights[:, None, None] if op == "CONV_2D" else weights.T.reshape(shape)
        net.filtered_by(op, source, shaped, np.zeros(16), 1 / 600)
    frame = corners if op == "CONV_2D" else np.repeat(corners, 16)
    result = check(net, cpu=cpu, frames=[np.int8(frame).reshape(1, *source.shape)])
    has_pairs = (SETS[cpu], op) in [("thumb", "CONV_2D"), ("helium", "DEPTHWISE_CONV_2D")]
    assert sum(name.startswith(SETS[cpu]) and "mixed" not in name for name in result.kernels) == 3 - has_pairs


def test_rounding_at_every_sum_around_a_step(cpu):
    """Each channel's sum sweeps 256 values around where its output changes, for gains from 2^-24 to 2^5."""
    net = Net(seed=9)
    source = net.input("int8", (1, 16, 16, 4), 1.0, 0)
    for exponents, zero_point, function in [
        ((-24, -1), -128, "NONE"),
        ((-14, -2), 5, "NONE"),
        ((-12, -2), -20, "RELU"),
        ((-12, -2), 127, "NONE"),
        ((-9, 5), 3, "NONE"),
        ((-9, 5), -9, "RELU6"),
    ]:
        gains = 2.0 ** net.rng.uniform(*exponents, 128)
        gains[:32] = 2.0 ** np.floor(np.log2(gains[:32]))  # These give exact halves.
        steps = net.rng.choice([-129, -128, -127, -40, -2, -1, 0, 1, 5, 60, 126, 127], 128) - zero_point * (
            np.arange(128) % 2
        )
        weights = np.broadcast_to([1, 0, 0, 0], (128, 1, 1, 4))
        bias = np.clip((steps + 0.5) / gains, -2e9, 2e9)
        net.filtered_by("CONV_2D", source, weights, bias, gains, zero_point, fused_activation_function=function)
    check_tuned(net, cpu, frames=[np.repeat(np.arange(-128, 128, dtype=np.int8), 4).reshape(1, *source.shape)])


def test_sums_that_wrap(cpu):
    net = Net(seed=10)
    source, bias = net.input("int8", (1, 3, 3, 8), 1.0, 0), np.resize([2**31 - 900, 900 - 2**31], 8)
    for op, shape in ("CONV_2D", (8, 2, 2, 8)), ("DEPTHWISE_CONV_2D", (1, 2, 2, 8)):
        net.filtered_by(op, source, net.rng.integers(-127, 128, shape), bias, 2.0**-25)
    check(net, cpu=cpu)


def test_depthwise_gains_above_one(cpu):
    net = Net(seed=11)
    for channels in 6, 19:
        source, gains = net.input("int8", (1, 4, 4, channels), 1.0, 7), 2.0 ** net.rng.uniform(-3, 1.5, channels)
        net.filtered_by("DEPTHWISE_CONV_2D", source, net.rng.integers(-1, 2, (1, 1, 2, channels)), gains, gains, -3)
    check_tuned(net, cpu)


def mobile_net():
    net = Net(seed=7)
    x = net.filtered("CONV_2D", net.input("int8", (1, 29, 13, 3)), (10, 3, 3, 3), fused_activation_function="RELU")
    wide = net.filtered("CONV_2D", x, (37, 1, 1, 10), fused_activation_function="RELU6")
    wide = net.filtered("DEPTHWISE_CONV_2D", wide, (1, 3, 3, 37), fused_activation_function="RELU")
    x = net.add("ADD", x, net.filtered("CONV_2D", wide, (10, 1, 1, 37)))
    x = net.filtered("DEPTHWISE_CONV_2D", x, (1, 5, 5, 10), stride_h=2, stride_w=2)
    x = net.filtered("CONV_2D", x, (33, 3, 3, 10), dilation_h_factor=2)
    x = net.pooled("MAX_POOL_2D", x, (3, 2), padding="SAME")
    x = net.pooled("AVERAGE_POOL_2D", x)
    net.filtered("FULLY_CONNECTED", x, (20, 33), per_channel=False)
    return net


def test_rows_streamed_through_rings(cpu):
    program = check_tuned(mobile_net(), cpu, optimize="ram").program
    assert any(isinstance(each, Chain) and len(each.steps) > 3 for each in program.instructions)


@pytest.mark.parametrize(
    ("compiler", "flags"), [("gcc", "-O0"), ("gcc", "-Os -fno-builtin"), ("gcc", "-O3 -flto"), ("clang", "-O2")]
)
def test_any_compiler_and_flags(cpu, compiler, flags):
    """The run for size also takes the set's other ABI or core. The generic set runs on RISC-V here."""
    if cpu == "host":
        cpu = "rv32imc"
    elif "-Os" in flags:
        cpu, flags = (cpu, f"{flags} -mfloat-abi=softfp") if SETS[cpu] == "helium" else ("cortex-m3", flags)
    check(mobile_net(), cpu=cpu, compiler=compiler, flags=flags.split())
