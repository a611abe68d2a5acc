"""Convolutions of every kind, fully connected layers and matrix products."""

from dataclasses import replace

import numpy as np
import pytest

import mcucc
from mcucc.ir import DType, Quantization
from support import ACTIVATIONS, Net, check, litert, random_frames, run, tflm

TYPES = ["int8", "int16", "float32"]


def random_layers(net, dtype, count):
    rng = net.rng
    for index in range(count):
        kernel, stride, dilation = rng.integers(1, 5, 2), rng.integers(1, 4, 2), rng.integers(1, 3, 2)
        padding = rng.choice(["SAME", "VALID"])
        size = rng.integers(1, 7, 2) + (kernel - 1) * dilation * (padding == "VALID")
        groups, depth, filters = rng.choice([1, 1, 2]), rng.choice([1, 2, 3, 4, 6, 8, 12]), rng.integers(1, 10)
        image = net.input(dtype, (rng.integers(1, 3), *size, groups * depth))
        common = {"fused_activation_function": rng.choice(ACTIVATIONS), "per_channel": index % 3 > 0}
        common["bias"] = index % 4 > 0
        sliding = {"padding": padding, "stride_h": stride[0], "stride_w": stride[1]}
        sliding |= {"dilation_h_factor": dilation[0], "dilation_w_factor": dilation[1]}
        multiplier = rng.choice([1, 1, 3, 4])
        net.filtered("CONV_2D", image, (groups * filters, *kernel, depth), **common, **sliding)
        net.filtered("DEPTHWISE_CONV_2D", image, (1, *kernel, groups * depth * multiplier), **common, **sliding)
        net.nodes[-1].inputs = net.nodes[-1].operands  # TFLM crashes on a bias that is marked as absent
        net.filtered("FULLY_CONNECTED", image, (filters, groups * depth), keep_num_dims=index % 2 > 0, **common)


def transposed(net, source, filters, kernel, stride, size, padding, **how):
    net.filtered("CONV_2D", source, (filters, *kernel, source.shape[3]), **how)
    _, weights, bias = net.nodes.pop().inputs
    shape = (source.shape[0], *size, filters)
    operands = [np.int32(shape), weights, source, *([bias] if how.get("bias", True) else [])]
    options = {"padding": padding, "stride_h": stride[0], "stride_w": stride[1]}
    options["fused_activation_function"] = how.get("fused_activation_function", "NONE")
    return net.add("TRANSPOSE_CONV", *operands, output=net.tensor(source.dtype, shape), **options)


def random_transposed(net, dtype, count):
    rng = net.rng
    for index in range(count):
        kernel, stride, size = rng.integers(1, 5, 2), rng.integers(1, 4, 2), rng.integers(1, 5, 2)
        padding = rng.choice(["SAME", "VALID"])
        output = (size - 1) * stride + rng.integers(1, stride + 1) + (kernel - 1) * (padding == "VALID")
        image = net.input(dtype, (rng.integers(1, 3), *size, rng.choice([1, 3, 4, 6, 8, 12])))
        how = {"bias": index % 3 > 0, "fused_activation_function": rng.choice(ACTIVATIONS)}
        transposed(net, image, rng.integers(1, 10), kernel, stride, output, padding, **how)


@pytest.mark.parametrize("optimize", ["speed", "flash"])
@pytest.mark.parametrize("dtype", TYPES)
def test_random_layers(dtype, optimize):
    net = Net(seed=len(dtype + optimize))
    random_layers(net, dtype, 14)
    random_transposed(net, dtype, 12)
    check(net, optimize=optimize, rewrite=False)


@pytest.mark.parametrize("cpu", ["cortex-m0plus", "cortex-m4", "cortex-m55"])
def test_random_layers_on_a_cortex_m(cpu):
    net = Net(seed=len(cpu))
    for dtype in TYPES:
        random_layers(net, dtype, 0 if dtype == "int8" else 6)
        random_transposed(net, dtype, 5)
    check(net, cpu=cpu)


@pytest.mark.parametrize(("cpu", "compiler", "level"), [("cortex-m4", "gcc", "-O0"), ("cortex-m55", "clang", "-Os")])
def test_other_compilers_and_levels(cpu, compiler, level):
    net = Net(seed=9)
    for dtype in TYPES:
        image = net.input(dtype, (1, 3, 3, 8))
        transposed(net, image, 7, (3, 3), (2, 2), (6, 6), "SAME")
        net.filtered("CONV_2D", image, (6, 3, 3, 8))
    net.filtered("FULLY_CONNECTED", net.input("int16", (1, 2000)), (5, 2000))
    check(net, cpu=cpu, compiler=compiler, flags=[level])


@pytest.mark.parametrize("cpu", ["host", "cortex-m0plus", "cortex-m4", "cortex-m55"])
def test_int16_sums_at_the_edge_of_32_bits(cpu):
    """The magnitudes of the first layer's weights add up to 65535, which is the most that 32 bits can take."""
    net = Net()
    for pixels, last in ((1, -127), (3, -127), (3, -128)):
        for depth in (512, 2048):
            source = net.input("int16", (pixels, depth), scale=1 / 32768)
            weights = np.full((5, depth), -128, np.int8)
            weights[:, -1] = last
            bias = net.constant(np.int64([0, 1 << 33, -(1 << 33), 5, -5]), 2.0**-22)
            net.add(
                "FULLY_CONNECTED",
                source,
                net.constant(weights, 1 / 128),
                bias,
                output=net.tensor("int16", (pixels, 5), 0.2),
            )
    frames = [np.stack([np.full(each.shape, value, np.int16) for value in (-32768, 32767)]) for each in net.inputs]
    kernels = check(net, frames=frames, cpu=cpu).kernels
    assert sum("wide" in name for name in kernels) == 2 and sum("long" in name for name in kernels) == 4


def test_int32_biases_int4_weights_and_weights_from_an_input():
    net = Net(seed=2)
    shapes = {"CONV_2D": (5, 3, 2, 4), "DEPTHWISE_CONV_2D": (1, 3, 3, 8), "FULLY_CONNECTED": (7, 4)}
    for op, shape in shapes.items():
        net.filtered(op, net.input("int8", (1, 5, 4, 4)), shape, per_channel=op != "FULLY_CONNECTED")
        weights = net.nodes[-1].inputs[1]
        weights.dtype, weights.data = DType.INT4, weights.data // 16

        for dtype in ("int8", "float32"):
            net.filtered(op, net.input(dtype, (1, 5, 4, 4)), shape, per_channel=False)
            net.nodes[-1].inputs[1].data = None
            net.inputs.append(net.nodes[-1].inputs[1])

        if op != "DEPTHWISE_CONV_2D":
            net.filtered(op, net.input("int16", (1, 5, 4, 4)), shape)
            bias = net.nodes[-1].inputs[2]
            bias.dtype, bias.data = DType.INT32, bias.data.astype(np.int32)
    check(net)


@pytest.mark.parametrize("cpu", ["host", "cortex-m0plus"])
def test_uint8_layers(cpu):
    net = Net(seed=3)
    for op, shape in {"CONV_2D": (5, 3, 2, 4), "DEPTHWISE_CONV_2D": (1, 3, 3, 4), "FULLY_CONNECTED": (70, 4)}.items():
        net.filtered(op, net.input("uint8", (1, 5, 4, 4)), shape, per_channel=False)
        weights = net.nodes[-1].inputs[1]
        weights.dtype, weights.data = DType.UINT8, weights.data.view(np.uint8)
        weights.quantization = replace(weights.quantization, zero_points=(119,))
    check(net, litert, cpu=cpu)


def test_uint8_outputs_change_at_the_same_sums():
    """Channel n's sums lie around the one that is worth n + 0.5 steps, where a scale's last digits decide."""
    net, window = Net(seed=4), {"padding": "VALID", "stride_h": 1, "stride_w": 1}
    layers = [
        ("CONV_2D", (256, 1, 1, 1), window),
        ("DEPTHWISE_CONV_2D", (1, 1, 1, 256), window | {"depth_multiplier": 256}),
        ("FULLY_CONNECTED", (256, 1), {}),
    ]
    for op, shape, options in layers * 3:
        source, output = net.input("uint8", (1, 16, 16, 1), zero_point=128), net.tensor("uint8", zero_point=128)
        weights = net.constant(np.ones(shape, np.uint8), net.rng.uniform(1e-5, 2e-5))
        scale = source.scale * weights.scale
        bias = net.constant(np.int32(np.arange(-127.5, 128) * output.scale / scale), scale)
        net.add(op, source, weights, bias, like=output, **options)
    check(net, litert, frames=[np.arange(256, dtype=np.uint8).reshape(1, 1, 16, 16, 1)] * len(net.inputs))


def test_a_uint8_scale_that_rounds_up_to_the_limit():
    """The scale is a hair under 2^30, so that its shift is 31."""
    net = Net()
    source = net.input("uint8", (3, 1), 1 + 2.0**-23, 128)
    weights = net.constant(np.ones((1, 1), np.uint8), 1 - 2.0**-23)
    net.add("FULLY_CONNECTED", source, weights, like=net.tensor("uint8", (), 2.0**-30, 128))
    check(net, litert, frames=[np.uint8([127, 128, 129]).reshape(1, 3, 1)])


@pytest.mark.parametrize("stored", ["float16", "int8", "int4"])
def test_narrow_weights_of_float_layers_stay_narrow(stored):
    net = Net(seed=4)
    image = net.input("float32", (1, 5, 4, 16))
    shapes = {"CONV_2D": (16, 3, 3, 16), "DEPTHWISE_CONV_2D": (1, 3, 3, 16), "FULLY_CONNECTED": (40, 16)}
    for op, shape in shapes.items():
        net.filtered(op, image, shape, bias=op != "CONV_2D")
    transposed(net, image, 8, (3, 3), (2, 2), (10, 8), "SAME")
    narrow = []
    for node in net.nodes:
        weights, axis = node.inputs[1], 3 * (node.op == "DEPTHWISE_CONV_2D")
        if stored == "float16":
            narrow.append(net.constant(weights.data.astype(np.float16)))
            weights.data = narrow[-1].data.astype(np.float32)
        else:
            scales = np.float32(net.rng.uniform(0.01, 0.1, weights.shape[axis]))
            values = net.rng.integers(-8, 8, weights.shape, np.int8)
            narrow.append(replace(net.constant(values, scales, axis=axis), dtype=DType[stored.upper()]))
            weights.data = np.moveaxis(np.moveaxis(values, axis, -1) * scales, -1, axis)
    frames = random_frames(net.inputs)
    expected = tflm(net.file(), frames)
    for node, weights in zip(net.nodes, narrow, strict=True):
        node.inputs[1] = weights
    program = check(net, expected, frames=frames).program
    assert (
        program.weight_bytes < sum(each.size for each in narrow) * {"float16": 2, "int8": 1, "int4": 0.5}[stored] + 700
    )


def test_a_transposed_convolution_streams():
    net = Net(seed=5)
    wide = net.filtered("CONV_2D", net.input("int8", (1, 24, 8, 1)), (24, 3, 3, 1))
    transposed(net, wide, 1, (4, 3), (2, 1), (48, 8), "SAME")
    assert check(net, optimize="ram").program.arena_bytes < wide.nbytes // 2


def test_convolutions_of_volumes():
    net = Net(seed=6)
    rng = net.rng
    for index in range(12):
        kernel, stride, dilation = rng.integers(1, 4, 3), rng.integers(1, 3, 3), rng.integers(1, 3, 3)
        padding, (inputs, outputs) = rng.choice(["SAME", "VALID"]), rng.integers(1, 5, 2)
        size = rng.integers(1, 5, 3) + (kernel - 1) * dilation * (padding == "VALID")
        options = {"padding": padding, "fused_activation_function": rng.choice(ACTIVATIONS)}
        for side, *steps in zip("dhw", stride, dilation, strict=True):
            options[f"stride_{side}"], options[f"dilation_{side}_factor"] = steps
        weights = np.float32(rng.normal(0, 0.3, (*kernel, inputs, outputs)))
        source = net.input("float32", (1 + index % 2, *size, inputs))
        biases = [[np.float32(rng.normal(size=count))] * (index % 3 > 0) for count in (outputs, inputs)]
        result = net.add("CONV_3D", source, weights, *biases[0], **options)
        back = net.input("float32", result.shape)
        net.add("CONV_3D_TRANSPOSE", np.int32(source.shape), weights, back, *biases[1], like=back, **options)
    check(net, litert)


@pytest.mark.parametrize("dtype", TYPES)
def test_matrix_products(dtype):
    net = Net(seed=7)
    rng = net.rng
    batches = [((), ()), ((2,), (2,)), ((2, 1), (1, 3)), ((3,), ()), ((), (2,)), ((2, 3, 2), (2, 1, 2))]
    for index in range(24):
        (rows, depth, columns), adj_x, adj_y = rng.integers(1, 10, 3), index % 4 > 2, index % 5 > 2
        left_batch, right_batch = batches[index % len(batches)]
        left = net.input(dtype, (*left_batch, *[rows, depth][:: -1 if adj_x else 1]))
        right = net.input(dtype, (*right_batch, *[depth, columns][:: -1 if adj_y else 1]))
        if index >= 12:
            right.data = random_frames([net.inputs.pop()], 1, index)[0][0]
            right.quantization = right.quantization and Quantization.per_tensor(right.scale)
        shape = (*np.broadcast_shapes(left_batch, right_batch), rows, columns)
        output = net.tensor(dtype, shape, {"int8": 0.5, "int16": 0.002}.get(dtype))
        net.add("BATCH_MATMUL", left, right, output=output, adj_x=adj_x, adj_y=adj_y)
    check(net)


@pytest.mark.parametrize(
    ("op", "shapes", "options", "words"),
    [
        ("CONV_2D", [(1, 4, 4, 3), (2, 1, 1, 2)], {}, "do not match"),
        ("CONV_2D", [(1, 4, 4, 3), (2, 1, 1, 3), (3,)], {}, "bias"),
        ("CONV_2D", [(1, 4, 4, 3), (2, 5, 1, 3)], {"padding": "VALID"}, "does not fit"),
        ("CONV_2D", [(1, 4, 4, 3), (2, 1, 1, 3)], {"stride_w": 0}, "stride 0"),
        ("CONV_2D", [(1, 4, 4, 3), (2, 3, 1, 3)], {"dilation_h_factor": 2**31 - 1}, "too large"),
        ("DEPTHWISE_CONV_2D", [(1, 4, 4, 3), (1, 1, 1, 4)], {}, "do not match"),
        ("FULLY_CONNECTED", [(1, 5), (2, 3)], {}, "does not divide"),
        ("BATCH_MATMUL", [(2, 3), (4, 2)], {}, "cannot be multiplied"),
        ("BATCH_MATMUL", [(2, 2, 3), (3, 3, 2)], {}, "broadcast"),
        ("CONV_3D", [(1, 4, 4, 3), (1, 1, 1, 3, 2)], {}, "five dimensions"),
    ],
)
def test_operands_that_do_not_fit_are_refused(op, shapes, options, words, tmp_path):
    net = Net()
    strides = {"stride_h": 1, "stride_w": 1} if "CONV" in op else {}
    net.add(op, *(net.input("float32", shape) for shape in shapes), output=net.tensor("float32"), **strides | options)
    with pytest.raises(mcucc.ModelError, match=words):
        mcucc.build(net.file(), tmp_path)


def test_huge_strides_and_dilations_stay_inside_the_input():
    net = Net(seed=8)
    image = net.input("int8", (1, 1, 40, 8))
    huge = {"stride_h": 1 << 24, "dilation_h_factor": 1 << 22, "dilation_w_factor": 1 << 22}
    output = net.filtered("CONV_2D", image, (4, 3, 3, 8), **huge)
    node = net.nodes[0]
    frames = random_frames(net.inputs)
    got = run(net, frames).outputs[0]
    # Only the middle tap is ever inside.
    node.inputs[1] = replace(node.inputs[1], shape=(4, 1, 1, 8), data=node.inputs[1].data[:, 1:2, 1:2].copy())
    node.options = replace(node.options, strides=(3, 1), dilations=(1, 1))
    assert output.shape == (1, 1, 40, 4)
    np.testing.assert_array_equal(got, tflm(net.file(), frames)[0])
