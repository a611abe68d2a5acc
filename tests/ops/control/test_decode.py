"""Weights that TFLM's compression tool has packed. The expected values are the weights from before that."""

import flatbuffers
import numpy as np
import pytest
from tflite_micro.tensorflow.lite.micro.compression import compress, spec

import mcucc
from mcucc.formats import load, open_model
from mcucc.formats.tflite.binary_writer import write_binary
from mcucc.formats.tflite.schema import load_schema
from mcucc.ops.control.decode import has_tables_unlike_scales
from support import Net, check, random_frames, tflm
from support.graphs import prepared, refusal

LOOK_UP, HUFFMAN, PRUNED = range(3)


def bits_of(text):
    return np.packbits([int(bit) for bit in text])


def packed(indices, bits):
    return bits_of("".join(f"{index:0{bits}b}" for index in np.ravel(indices)))


def decode(net, data, method, tables, output, settings=0, stride=0):
    header = bytes([method, 1, 0, 0, 1, settings, stride]).ljust(16, b"\0")
    net.add("TFLM_DECODE", data, np.frombuffer(header + tables.tobytes(), np.uint8), output=output)


def decoded(net):
    return [node.inputs[0].value for node in prepared(net).nodes]


def assert_tflm_agrees(net):
    ours = decoded(net)
    net.input("float32", (1,))  # The frames of an input say how often to run.
    for got, (wanted,) in zip(ours, tflm(net.file(), [np.float32([[0]])]), strict=True):
        np.testing.assert_array_equal(got, wanted)


def quantised(net, shape, axis, zero_points=None):
    tensor = net.constant(np.zeros(shape, np.int8), np.ones(shape[axis]), axis=axis)
    if zero_points:
        tensor.quantization = type(tensor.quantization)(tensor.quantization.scales, zero_points, axis)
    tensor.data = None
    return tensor


def clustered():
    net = Net()
    x = net.filtered("CONV_2D", net.input("int8", (1, 6, 6, 3)), (4, 3, 3, 3))
    x = net.filtered("DEPTHWISE_CONV_2D", x, (1, 3, 3, 4), depth_multiplier=1)
    net.filtered("FULLY_CONNECTED", net.add("RESHAPE", x, [1, 144], like=x), (5, 144), per_channel=False)
    for node in net.nodes:
        if node.op != "RESHAPE":
            node.inputs[1].data = node.inputs[1].data // 32 * 31
    return net


@pytest.mark.filterwarnings("ignore:Compression of tensor")
def test_a_model_from_the_real_tool_equals_the_original():
    file = clustered().file()
    convolution, depthwise, _, dense = load(file).graphs[0].nodes
    choices = [
        (convolution.inputs[1], 3, spec.PerChannel(0)),
        (convolution.inputs[2], 1, spec.PerChannel(0)),
        (depthwise.inputs[1], 3, spec.PerChannel(3)),
        (dense.inputs[1], 3, spec.PerTensor()),
    ]
    specs = [spec.Tensor(0, each.source_index, [spec.LookUpTableCompression(*how)]) for each, *how in choices]
    frames = random_frames(load(file).graphs[0].inputs)
    check(bytes(compress(file, specs)), tflm(file, frames), frames=frames)


@pytest.mark.parametrize("dtype", ["bool", "int8", "int16", "int32", "int64", "float32"])
def test_look_up_tables_of_every_width(dtype):
    net, expected = Net(), []
    for bits in range(1, 8):
        for axis in (15, 0, 2):
            shape, stride = (3, 2, 5), 2**bits - (bits > 1)
            tables = net.rng.integers(-1 if dtype == "bool" else -99, 2, ({15: 1, 0: 3, 2: 5}[axis], stride))
            indices = net.rng.integers(0, stride, shape)
            output = net.tensor(dtype, shape, scale=0)
            decode(net, packed(indices, bits), LOOK_UP, tables.astype(dtype), output, axis << 4 | bits, stride)
            expected.append(tables.astype(dtype)[0 if axis == 15 else np.indices(shape)[axis], indices])
    np.testing.assert_array_equal(decoded(net), expected)
    assert [has_tables_unlike_scales(node) for node in load(net.file()).graphs[0].nodes] == [False, True, True] * 7
    net.nodes = net.nodes[::3]
    assert_tflm_agrees(net)


def test_an_older_tool_states_no_axis_and_leaves_the_packed_tensor_its_type_shape_and_scales():
    net = Net()
    data = net.constant(packed([0, 1, 1, 0, 0, 1], 1).view(np.int8), [0.5, 0.25, 1.0], axis=1)
    data.shape = (2, 3)
    decode(net, data, LOOK_UP, np.int8([1, 2, 3, 4, 5, 6]), quantised(net, (2, 3), 1), 1, 2)
    decode(net, packed([0, 1, 1, 0], 1), LOOK_UP, np.int8([7, 8]), net.tensor("int8", (2, 2)), 1, 2)
    assert [each.tolist() for each in decoded(net)] == [[[1, 4, 6], [1, 3, 6]], [[7, 8], [8, 7]]]


def test_pruned_elements_are_the_zero_point():
    net = Net()
    decode(net, bits_of("100101"), PRUNED, np.int8([7, 8, 9]), quantised(net, (2, 3), 1, (-1, -2, -3)))
    decode(net, bits_of("010"), PRUNED, np.float32([1.5]), net.tensor("float32", (3,)))
    assert [each.tolist() for each in decoded(net)] == [[[7, -2, -3], [8, -2, 9]], [0, 1.5, 0]]
    assert_tflm_agrees(net)


@pytest.mark.parametrize(("dtype", "entry"), [("int8", np.uint16), ("int8", np.uint32), ("int16", np.uint32)])
def test_huffman_codes(dtype, entry):
    """The first table takes two bits, and the codes that start with 11 go on in a second."""
    net, shift = Net(), 8 * entry().itemsize - 5
    codes = {5: "0", -3: "10", 100: "110", -128: "1110", 0: "1111"}

    def symbol(value, bits):
        return (16 + bits) << shift | value % (1 << shift)

    first = [symbol(5, 1), symbol(5, 1), symbol(-3, 2), 1 << shift | 1]
    tables = np.array([*first, symbol(100, 1), symbol(100, 1), symbol(-128, 2), symbol(0, 2)], entry)
    values = net.rng.choice(list(codes), 50)
    data = bits_of("".join(codes[value] for value in values).ljust(256, "0"))  # TFLM reads whole words.
    decode(net, data, HUFFMAN, tables, net.tensor(dtype, (50,)), 1 << 4 | (entry is np.uint32))
    np.testing.assert_array_equal(decoded(net), [values])
    assert_tflm_agrees(net)


@pytest.mark.parametrize(
    ("method", "settings", "message"),
    [
        (LOOK_UP, 0xF7, "end too soon"),
        (LOOK_UP, 0xF2, "outside its look-up table"),
        (LOOK_UP, 0xF0, "1 to 7"),
        (LOOK_UP, 0x31, "axis 3"),
        (PRUNED, 0, "end too soon"),
        (HUFFMAN, 0x30, "outside its Huffman table"),
        (127, 0, "method 127"),
    ],
)
def test_refusals(method, settings, message):
    net = Net()
    decode(net, np.uint8([255]), method, np.int8([1, 2]), net.tensor("int8", (4,)), settings, 2)
    assert message in str(refusal(net))


def metadata_of(entries):
    """COMPRESSION_METADATA for one subgraph. An entry is a tensor, the buffer of its tables, and an index's bits."""
    builder = flatbuffers.Builder()

    def entry(tensor, buffer, bits):
        builder.StartObject(3)
        builder.PrependInt32Slot(0, tensor, 0)
        builder.PrependUint32Slot(1, buffer, 0)
        builder.PrependUint8Slot(2, bits, 0)
        return builder.EndObject()

    def holding(slot, tables):
        builder.StartVector(4, len(tables), 4)
        for table in reversed(tables):
            builder.PrependUOffsetTRelative(table)
        vector = builder.EndVector()
        builder.StartObject(slot + 1)
        builder.PrependUOffsetTRelativeSlot(slot, vector, 0)
        return builder.EndObject()

    builder.Finish(holding(1, [holding(0, [entry(*each) for each in entries])]))
    return builder.Output()


def test_compression_that_the_metadata_describes():
    file = clustered().file()
    document, entries = open_model(file).document, []
    buffers = document["buffers"]
    for weights in (node.inputs[1] for node in load(file).graphs[0].nodes if node.op != "RESHAPE"):
        table, indices = np.unique(weights.value, return_inverse=True)
        channels = len(weights.quantization.scales)
        # Each channel's table is the first one, turned by the channel's number.
        turns = np.indices(weights.shape)[weights.quantization.axis] % channels
        tables = np.concatenate([np.roll(table, turn) for turn in range(channels)])
        entries.append((weights.source_index, len(buffers), 3))
        document["subgraphs"][0]["tensors"][weights.source_index]["buffer"] = len(buffers) + 1
        data = packed((indices.reshape(weights.shape) + turns) % len(table), 3)
        buffers += [{"data": tables.view(np.uint8)}, {"data": data}]
    document["metadata"] = [{"name": "COMPRESSION_METADATA", "buffer": len(buffers)}]
    buffers.append({"data": np.frombuffer(metadata_of(entries), np.uint8)})
    frames = random_frames(load(file).graphs[0].inputs)
    check(write_binary(document, load_schema("tflite")), tflm(file, frames), frames=frames)


def test_only_a_custom_operator_may_give_a_tensor_another_meaning():
    net = Net()
    odd = net.constant(np.int8([1, 2, 3]), [0.5, 0.25])
    odd.shape = (100,)
    x = net.input("int8", (100,))
    net.add("Unpack", x, odd, output=net.tensor("int8", (100,)))
    assert "--custom-op Unpack=" in str(refusal(net))
    assert load(net.file()).graphs[0].nodes[0].inputs[1].value.tolist() == [1, 2, 3]
    net.add("ADD", x, odd)
    with pytest.raises(mcucc.ModelError, match="damaged"):
        load(net.file())
