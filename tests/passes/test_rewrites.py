"""The local rewrites. Each case lists the operators that it must be left with, besides RESHAPE."""

import numpy as np
import pytest

from mcucc.ir import DType
from support import Net, check, litert, tflm
from support.graphs import prepared, twin, working_ops

CASES = {}
TO_NCHW, TO_NHWC = [0, 3, 1, 2], [0, 2, 3, 1]


def leaves(*ops, reference=tflm):
    return lambda build: CASES.setdefault(build, (list(ops), reference)) and build


def image(net, shape=(1, 7, 6, 4), dtype="int8"):
    return net.input(dtype, shape, zero_point=11 if dtype == "int8" else None)


def moved(net, op, x, *operands, **options):
    return net.add(op, x, *operands, like=x, **options)


def conv(net, x, kernel=(3, 3), **options):
    return net.filtered("CONV_2D", x, (5, *kernel, x.shape[3]), **{"padding": "VALID", "like": x, **options})


def pool(net, op, x):
    return net.pooled(op, x, (3, 3), 2)


def padded(net, x, rows=(1, 1), columns=(1, 1), channels=(0, 0)):
    return moved(net, "PAD", x, [(0, 0), rows, columns, channels])


@leaves("CONV_2D")
def uneven_padding_before_same_padding(net):
    conv(net, padded(net, image(net), (0, 2), (4, 1)), padding="SAME", stride_h=2)


@leaves("DEPTHWISE_CONV_2D", "CONV_2D")
def two_paddings_with_two_readers(net):
    x = padded(net, padded(net, image(net, dtype="int16")))
    net.filtered("DEPTHWISE_CONV_2D", x, (1, 3, 3, 4), padding="VALID")
    conv(net, x)


@leaves("PAD", "CONV_2D")
def padded_channels(net):
    conv(net, padded(net, image(net), channels=(0, 2)))


@leaves("PADV2", "CONV_2D")
def padding_with_another_value(net):
    x = image(net)
    conv(net, moved(net, "PADV2", x, [(0, 0), (1, 1), (1, 1), (0, 0)], net.constant(np.int8(5), x.scale, 11)))


@leaves("CONV_2D", "MAX_POOL_2D")
def padding_that_is_never_the_maximum(net):
    pool(net, "MAX_POOL_2D", padded(net, conv(net, image(net), fused_activation_function="RELU")))


@leaves("PAD", "MAX_POOL_2D")
def padding_that_may_be_the_maximum(net):
    pool(net, "MAX_POOL_2D", padded(net, image(net)))


@leaves("PAD", "AVERAGE_POOL_2D")
def padding_that_is_averaged(net):
    pool(net, "AVERAGE_POOL_2D", padded(net, image(net)))


@leaves("CONV_2D", "ADD", "MAX_POOL_2D")
def causal_convolution(net):
    x = moved(net, "PAD", image(net, (1, 12, 4)), [(0, 0), (4, 0), (0, 0)])
    x = conv(net, moved(net, "EXPAND_DIMS", x, -3), (1, 3), dilation_w_factor=2)
    x = net.add("ADD", x, net.constant(np.int8([9, -8, 7, -6, 5]), 0.1))
    moved(net, "MAX_POOL_2D", x, filter_height=1, filter_width=3, stride_h=1, stride_w=2, padding="SAME")


@leaves("CONV_2D", reference=litert)
def dilation(net):
    x = moved(net, "SPACE_TO_BATCH_ND", image(net), [2, 3], [(2, 3), (3, 3)])
    moved(net, "BATCH_TO_SPACE_ND", conv(net, x), [2, 3], [(0, 1), (0, 0)])


@leaves("CONV_2D", reference=litert)
def dilation_in_time(net):
    x = moved(net, "PAD", image(net, (2, 9, 4)), [(0, 0), (2, 0), (0, 0)])
    x = moved(net, "SPACE_TO_BATCH_ND", x, [2], [(0, 1)])
    x = moved(net, "RESHAPE", conv(net, moved(net, "EXPAND_DIMS", x, -3), (1, 2)), [4, 5, 5])
    moved(net, "BATCH_TO_SPACE_ND", x, [2], [(0, 1)])


@leaves("DEPTHWISE_CONV_2D", reference=litert)
def dilation_along_a_single_row(net):
    x = moved(net, "SPACE_TO_BATCH_ND", image(net, (1, 1, 14, 4)), [1, 3], [(0, 0), (3, 4)])
    x = net.filtered("DEPTHWISE_CONV_2D", x, (1, 1, 3, 4), like=x, padding="VALID")
    moved(net, "BATCH_TO_SPACE_ND", x, [1, 3], [(0, 0), (0, 1)])


@leaves("SPACE_TO_BATCH_ND", "CONV_2D", "BATCH_TO_SPACE_ND", reference=litert)
def blocks_that_differ(net):
    x = moved(net, "SPACE_TO_BATCH_ND", image(net), [2, 1], [(0, 1), (0, 0)])
    moved(net, "BATCH_TO_SPACE_ND", conv(net, x), [1, 2], [(0, 0), (0, 0)])


@leaves("TRANSPOSE")
def transposes_that_merge(net):
    moved(net, "TRANSPOSE", moved(net, "TRANSPOSE", image(net), TO_NCHW), [0, 2, 1, 3])


@leaves("MUL", "ADD", "PAD", "CONCATENATION")
def transposes_around_layers(net):
    left = image(net)
    net.inputs.append(twin(net, left))
    x, y = (moved(net, "TRANSPOSE", each, TO_NCHW) for each in net.inputs[-2:])
    x = net.add("MUL", x, net.constant(np.int8([3, -50, 90, 127]).reshape(4, 1, 1), 0.01), like=left)
    x = moved(net, "PAD", net.add("ADD", x, y, like=left), [(0, 0), (1, 2), (0, 0), (0, 0)])
    moved(net, "TRANSPOSE", moved(net, "CONCATENATION", x, y, axis=1), TO_NHWC)


@leaves("TRANSPOSE", "CONV_2D")
def transposed_input(net):
    conv(net, padded(net, moved(net, "TRANSPOSE", image(net), TO_NHWC)))


@leaves("MEAN", "MEAN")
def transpose_before_means(net):
    x = moved(net, "TRANSPOSE", image(net), TO_NCHW)
    net.add("MEAN", net.add("MEAN", x, [3]), [-1])


@leaves("FULLY_CONNECTED")
def transpose_before_flattening(net):
    x = moved(net, "RESHAPE", moved(net, "TRANSPOSE", image(net, (2, 3, 2, 4)), TO_NCHW), [2, 24])
    net.filtered("FULLY_CONNECTED", x, (5, 24))


@leaves("TRANSPOSE")
def channel_shuffle(net):
    x = moved(net, "RESHAPE", moved(net, "TRANSPOSE", image(net, (1, 5, 3, 6)), TO_NCHW), [1, 2, 3, 15])
    x = moved(net, "RESHAPE", moved(net, "TRANSPOSE", x, [0, 2, 1, 3]), [1, 6, 5, 3])
    moved(net, "TRANSPOSE", x, TO_NHWC)


@leaves("STRIDED_SLICE", "STRIDED_SLICE")
def halves_of_a_channel_shuffle(net):
    x = moved(net, "RESHAPE", moved(net, "TRANSPOSE", image(net, (1, 5, 3, 8)), TO_NCHW), [4, 2, 15])
    x = moved(net, "RESHAPE", moved(net, "TRANSPOSE", x, [1, 0, 2]), [2, 1, 4, 5, 3])
    for half in range(2):
        moved(net, "TRANSPOSE", moved(net, "GATHER", x, half), TO_NHWC)


@leaves("TRANSPOSE", "TRANSPOSE")
def reshape_that_mixes_axes(net):
    x = moved(net, "RESHAPE", moved(net, "TRANSPOSE", image(net, (4, 6)), [1, 0]), [4, 6])
    moved(net, "TRANSPOSE", x, [1, 0])


@leaves()
def copies(net):
    x = moved(net, "SQUEEZE", padded(net, image(net, (1, 1, 6, 4)), (0, 0), (0, 0)), squeeze_dims=(1,))
    moved(net, "TRANSPOSE", moved(net, "SLICE", x, [0, 0, 0], [1, 6, 4]), [1, 0, 2])


@leaves("STRIDED_SLICE")
def reversal(net):
    moved(net, "STRIDED_SLICE", image(net, (6,)), [0], [0], [-1], begin_mask=1, end_mask=1)


@leaves("CONV_2D", "ADD")
def activations_that_only_clamp(net):
    moved(net, "RELU", conv(net, image(net)))
    x = image(net, dtype="float32")
    moved(net, "RELU6", moved(net, "RESHAPE", net.add("ADD", x, 5.0), [-1]))


@leaves("CONV_2D", "RELU")
def activation_that_rescales(net):
    net.add("RELU", conv(net, image(net)))


@leaves("CONV_2D", "AVERAGE_POOL_2D", "CONV_2D")
def clips_with_any_bounds(net):
    x = conv(net, image(net), fused_activation_function="RELU")
    for op, bound in (("MAXIMUM", -20), ("MINIMUM", 60)):
        x = moved(net, op, x, net.constant(np.int8(bound), x.scale, x.zero_point))
    moved(net, "RELU", pool(net, "AVERAGE_POOL_2D", image(net, dtype="int16")))
    moved(net, "RELU", moved(net, "MINIMUM", conv(net, image(net, dtype="float32")), 0.25))


@leaves("CONV_2D")
def clip_that_leaves_one_value(net):
    x = conv(net, image(net), fused_activation_function="RELU")
    moved(net, "MINIMUM", x, net.constant(np.int8(-5), x.scale, x.zero_point))


@leaves("CONV_2D")
def slice_that_undoes_padding(net):
    x = conv(net, padded(net, image(net, (1, 1, 12, 4)), (0, 0), (4, 4)), (1, 3), dilation_w_factor=2)
    moved(net, "SLICE", moved(net, "RESHAPE", x, [1, 16, 5]), [0, 1, 0], [1, 11, 5])


@leaves("CONV_2D", "SLICE", "CONV_2D", "STRIDED_SLICE")
def slices_that_take_more_than_padding(net):
    moved(net, "SLICE", conv(net, image(net), padding="SAME"), [0, 0, 0, 0], [1, 5, 6, 5])
    moved(net, "STRIDED_SLICE", conv(net, image(net), padding="SAME"), [0, 0, 0, 0], [1, 7, 6, 5], [1, 2, 1, 1])


def channels_first(net, layer, x):
    return moved(net, "TRANSPOSE", layer(moved(net, "TRANSPOSE", x, TO_NHWC)), TO_NCHW)


def same_size_conv(net, x):
    return channels_first(net, lambda each: conv(net, each, padding="SAME"), x)


@leaves("TRANSPOSE", "CONV_2D", "ADD", "CONV_2D", "ADD", "TRANSPOSE")
def residuals_from_a_channels_first_input(net):
    x = image(net, (1, 5, 4, 3))
    for _ in range(2):
        x = net.add("ADD", x, same_size_conv(net, x), like=x)


@leaves("TRANSPOSE", "CONV_2D", "MEAN", "MUL", "MIRROR_PAD", "CONV_2D", "ARG_MAX")
def gate_for_each_channel_and_a_class_for_each_pixel(net):
    x = same_size_conv(net, image(net, (1, 2, 4, 3)))
    x = net.add("MUL", x, net.add("MEAN", x, [2, 3], keep_dims=True), like=x)
    x = moved(net, "MIRROR_PAD", x, [(0, 0), (0, 0), (1, 1), (0, 2)])
    net.add("ARG_MAX", same_size_conv(net, x), 1, like=net.tensor("int32"))


@leaves("TRANSPOSE", "CONV_2D", "TRANSPOSE", "MUL", "CONV_2D", "TRANSPOSE")
def branch_that_needs_the_channels_first(net):
    x = same_size_conv(net, image(net, (1, 2, 4, 3)))
    moved(net, "RESHAPE", x, [6, 10])
    same_size_conv(net, net.add("MUL", x, x, like=x))


@leaves("MUL")
def broadcast_spelt_out(net):
    net.add("MUL", moved(net, "BROADCAST_TO", image(net, (1, 1, 4)), [1, 7, 6, 4]), image(net))


@leaves("BROADCAST_TO", "MUL")
def broadcast_that_sets_the_shape(net):
    net.add("MUL", moved(net, "BROADCAST_TO", image(net, (1, 1, 4)), [1, 7, 6, 4]), image(net, (6, 4)))


@leaves("ADD")
def constant_that_repeats(net):
    net.add("ADD", image(net), net.constant(np.tile(np.int8([1, -20, 30, 99]), (1, 7, 6, 1)), 0.02))


def narrow(net, weights):
    return net.add("DEQUANTIZE", weights, output=net.tensor("float32", weights.shape))


@leaves("CONV_2D", "FULLY_CONNECTED", reference=litert)
def narrow_weights(net):
    halves = narrow(net, net.constant(np.float16(net.rng.normal(size=(5, 3, 3, 4)))))
    bias = narrow(net, net.constant(np.float16(net.rng.normal(size=5))))
    x = net.add("CONV_2D", image(net, dtype="float32"), halves, bias, padding="VALID", stride_h=1, stride_w=1)
    net.add("FULLY_CONNECTED", x, narrow(net, net.constant(net.rng.integers(-127, 128, (3, 100), np.int8), 0.01)), None)


@leaves("FLOOR_MOD", "EMBEDDING_LOOKUP", reference=litert)
def narrow_table(net):
    indices = net.add("FLOOR_MOD", net.input("int32", (2, 3)), 6)
    net.add("GATHER", narrow(net, net.constant(np.float16(net.rng.normal(size=(6, 4))))), indices)


def built(*cases):
    net = Net(seed=4)
    for case in cases:
        case(net)
    return net


@pytest.mark.parametrize("case", CASES)
def test_operators_that_are_left(case):
    assert working_ops(prepared(built(case))) == CASES[case][0]


@pytest.mark.parametrize("rewrite", [True, False])
@pytest.mark.parametrize("reference", [tflm, litert])
def test_results_equal_the_reference(reference, rewrite):
    check(built(*(case for case in CASES if CASES[case][1] is reference)), reference, rewrite=rewrite)


def test_a_row_of_a_one_dimensional_layer_is_a_time_step():
    shapes = [node.output.shape for node in prepared(built(causal_convolution)).nodes if node.op != "RESHAPE"]
    assert shapes == [(1, 12, 1, 5), (1, 12, 1, 5), (1, 6, 1, 5)]


def test_a_constant_is_stored_without_its_repeats():
    assert prepared(built(constant_that_repeats)).nodes[0].inputs[1].size == 4


@pytest.mark.parametrize("rewrite", [True, False])
def test_narrow_weights_stay_narrow(rewrite):
    assert [node.inputs[1].dtype for node in prepared(built(narrow_weights), rewrite).nodes] == [
        DType.FLOAT16,
        DType.INT8,
    ]


def test_a_fused_layer_names_all_its_operators():
    (layer,) = (node for node in prepared(built(dilation)).nodes if node.op == "CONV_2D")
    assert [origin.op for origin in layer.origins] == ["CONV_2D", "SPACE_TO_BATCH_ND", "BATCH_TO_SPACE_ND"]
