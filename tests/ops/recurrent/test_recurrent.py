"""LSTM, RNN, GRU and SVDF, over several frames so that their state counts."""

from dataclasses import replace

import numpy as np
import pytest

import mcucc
from mcucc.ir import ABSENT, DType
from support import Net, check, litert, random_frames, tflm

FRAMES = 4


def values(net, *shape):
    return net.constant(np.float32(net.rng.normal(0, 0.4, shape)))


def state(net, dtype, shape, *quantization):
    return net.tensor(dtype, shape, *quantization, is_variable=True)


def quantized(net, shape, scale, dtype=np.int8):
    limit = np.iinfo(dtype).max
    return net.constant(net.rng.integers(-limit, limit + 1, shape, dtype), scale)


def compare(net, reference=tflm, **how):
    return check(net, reference, frames=random_frames(net.inputs, FRAMES), **how)


def float_lstm(net, batches, depth, units, *, coupled=False, peepholes=False, outputs=None, normalized=False):
    """Inputs 1 to 23."""

    def four(*shape, present=True):
        return [values(net, *shape) if present and (gate or not coupled) else None for gate in range(4)]

    peeps = four(units, present=peepholes)
    projection = [values(net, outputs, units), values(net, outputs)] if outputs else [None, None]
    states = [state(net, "float32", (batches, size)) for size in (outputs or units, units)]
    weights = [*four(units, depth), *four(units, outputs or units)]
    return [*weights, *peeps[:2], peeps[3], *four(units), *projection, *states, *four(units, present=normalized)]


def integer_lstm(net, dtype, shape, units, *, gain=1.0, cell_bits=12, hidden_scale=None, **options):
    source = net.input(dtype, shape)
    batches, depth = shape[options.get("time_major", False)], shape[2]
    hidden_scale = hidden_scale or net.rng.uniform(0.8, 2.2) / 256**source.dtype.itemsize
    hidden = state(net, dtype, (batches, units), hidden_scale, int(net.rng.integers(-40, 40)) * (dtype == "int8"))
    scales = net.rng.uniform(0.4, 1, (2, 4)) * gain / 100 / np.sqrt([[depth], [units / 9]])
    weights = [
        quantized(net, (units, size), scale) for size, row in zip((depth, units), scales, strict=True) for scale in row
    ]
    kind = np.int32 if dtype == "int8" else np.int64
    biases = [
        net.constant(kind(np.clip(net.rng.normal(0, 0.5, units) / scale, -1e9, 1e9)), scale)
        for scale in scales[0] * source.scale
    ]
    cell = state(net, "int16", (batches, units), 2.0**-cell_bits)
    operands = [*weights, None, None, None, *biases, None, None, hidden, cell, None, None, None, None]
    output = net.tensor(dtype, (*shape[:2], units), hidden.scale, hidden.zero_point)
    net.add(
        "UNIDIRECTIONAL_SEQUENCE_LSTM", source, *operands, output=output, fused_activation_function="TANH", **options
    )
    return net.nodes[-1]


def svdf(net, dtype, batches, depth, units, rank, memory, activation="RELU"):
    """`dtype` is that of the state."""
    filters = units * rank
    if dtype == "float32":
        source, history = net.input(dtype, (batches, depth)), state(net, dtype, (batches, filters * memory))
        operands = [values(net, filters, depth), values(net, filters, memory), values(net, units)]
    else:
        source, history = net.input("int8", (batches, depth)), state(net, dtype, (batches, filters * memory))
        times = quantized(net, (filters, memory), history.scale / 20, history.dtype.numpy.type)
        times.data //= 16 if dtype == "int16" else 1
        bias = net.constant(np.int32(net.rng.integers(-999, 999, units)), history.scale * times.scale)
        operands = [quantized(net, (filters, depth), 0.003), times, bias]
    output = net.tensor(source.dtype, (batches, units), {"int8": 0.03, "int16": 0.003}.get(dtype))
    net.add("SVDF", source, *operands, history, output=output, rank=rank, fused_activation_function=activation)


@pytest.mark.parametrize(
    ("cpu", "optimize"),
    [("host", "speed"), ("host", "flash"), ("cortex-m0plus", "ram"), ("cortex-m4", "speed"), ("cortex-m55", "speed")],
)
def test_what_tflm_runs(cpu, optimize):
    net = Net(seed=len(cpu + optimize))
    rng = net.rng
    for index in range(18):
        shape = (1 + (index % 3 == 1), rng.integers(1, 6), rng.choice([1, 2, 3, 4, 7, 16, 21, 50, 67]))
        how = {
            "gain": [0.3, 1, 6][index % 3],
            "cell_bits": 9 + index % 7,
            "cell_clip": [0.0, 10.0, 0.7, 0.0][index % 4],
        }
        units = [1, 2, 4, 5, 8, 11, 16, 19, 33][index % 9]
        integer_lstm(net, "int16" if index % 5 == 4 else "int8", shape, units, time_major=index % 2 > 0, **how)
    for dtype in ("int8", "int16", "float32"):
        svdf(net, dtype, 1, 9, 5, 1, 4)
        svdf(net, dtype, 2, 20, 3, 2, 3, "RELU" if dtype != "float32" else "NONE")
    source = net.input("float32", (2, 3, 5))
    net.add(
        "UNIDIRECTIONAL_SEQUENCE_LSTM",
        source,
        *float_lstm(net, 2, 5, 9),
        fused_activation_function="TANH",
        cell_clip=0.5,
    )
    compare(net, cpu=cpu, optimize=optimize)


@pytest.mark.parametrize("cpu", ["cortex-m0plus", "cortex-m4", "cortex-m55"])
def test_int8_lstms_at_their_extremes(cpu):
    """Weights of one sign on saturated inputs give the greatest sums, on either side of the fast kernels' bounds."""
    net = Net(seed=1)
    for depth, weight, gain in ((250, 127, 0.02), (270, 127, 0.02), (600, -128, 0.01), (8, -128, 40), (9, 127, 1e-7)):
        node = integer_lstm(net, "int8", (1, 3, depth), 6, gain=gain, hidden_scale=2.0**-7 * gain**0.2, cell_bits=15)
        for tensor in node.inputs[1:9]:
            tensor.data = np.int8(np.broadcast_to(np.int8([weight, weight, -127, 127, 1, -1])[:, None], tensor.shape))
        for bias in node.inputs[12:16]:
            bias.data = np.int32(net.rng.integers(-9999, 9999, 6))
    frames = random_frames(net.inputs, FRAMES)
    for each in frames:
        each[0], each[2] = -128, 127
    check(net, frames=frames, cpu=cpu, compiler="clang", flags=["-Os"])


def everything_in_float():
    net = Net(seed=2)
    for index, activation in enumerate(["TANH", "RELU6", "TANH", "RELU", "RELU_N1_TO_1", "NONE", "TANH", "TANH"]):
        features = {"coupled": index & 1, "peepholes": index & 2, "outputs": [None, 3, 9][index % 3]}
        options = {
            # Without an activation, LiteRT's LSTM reads a buffer that it has not written.
            "fused_activation_function": activation.replace("NONE", "TANH"),
            "cell_clip": 0.8 * (index % 3 > 0),
            "proj_clip": 0.4 * (index > 3),
        }
        major = {"time_major": index % 2 > 0}
        sequence = net.input("float32", (3, 2, 4) if major["time_major"] else (2, 3, 4))
        step = net.input("float32", (2, 4))
        for op, source, more in (("UNIDIRECTIONAL_SEQUENCE_LSTM", sequence, major), ("LSTM", step, {})):
            net.add(op, source, *float_lstm(net, 2, 4, 5, normalized=index & 4, **features), **options, **more)

        def rnn(units):
            return [
                values(net, units, 4),
                values(net, units, units),
                values(net, units),
                state(net, "float32", (2, units)),
            ]

        net.add("RNN", step, *rnn(5), fused_activation_function=activation)
        net.add("UNIDIRECTIONAL_SEQUENCE_RNN", sequence, *rnn(3), fused_activation_function=activation, **major)

        def outputs(*sizes, sequence=sequence, merged=index % 4 == 1):
            return [net.tensor("float32", (*sequence.shape[:2], size)) for size in ([sum(sizes)] if merged else sizes)]

        major["merge_outputs"] = index % 4 == 1
        second = net.input("float32", sequence.shape) if index == 3 else None
        operands = [*rnn(3), *rnn(6), second, None, None]
        net.add(
            "BIDIRECTIONAL_SEQUENCE_RNN",
            sequence,
            *operands,
            output=outputs(3, 6),
            fused_activation_function=activation,
            **major,
        )
        forward, backward = (float_lstm(net, 2, 4, 5, **features) for _ in range(2))
        operands = [*forward[:17], *backward[:17], *forward[17:19], *backward[17:19], second, *[None] * 8]
        size = features["outputs"] or 5
        net.add("BIDIRECTIONAL_SEQUENCE_LSTM", sequence, *operands, output=outputs(size, size), **options, **major)
    return net


def test_every_option_in_float():
    compare(everything_in_float(), litert)


def test_hybrid_weights_give_the_float_result():
    net = Net(seed=3)
    source = net.input("float32", (1, 3, 4))
    operands = float_lstm(net, 1, 4, 5, peepholes=True, outputs=3)
    net.add("UNIDIRECTIONAL_SEQUENCE_LSTM", source, *operands, fused_activation_function="TANH")
    svdf(net, "float32", 1, 9, 5, 2, 4)
    narrow = {}
    for node, positions in zip(net.nodes, ([*range(1, 12), 16], [1, 2]), strict=True):
        for tensor in (node.inputs[position] for position in positions):
            narrow[tensor] = quantized(net, tensor.shape, 0.004)
            tensor.data = narrow[tensor].data * np.float32(0.004)
    expected = litert(net.file(), random_frames(net.inputs, FRAMES))
    for node in net.nodes:
        node.inputs = [narrow.get(tensor, tensor) for tensor in node.inputs]
    assert all("f32_by_s8" in name for name in compare(net, expected).kernels)


def test_an_int16_lstm_whose_input_has_a_zero_point():
    net = Net()
    node = integer_lstm(net, "int16", (1, 4, 8), 6, hidden_scale=4e-5)
    node.inputs[0].quantization = replace(node.inputs[0].quantization, zero_points=(3000,))
    for cpu in ("host", "cortex-m4"):
        compare(net, cpu=cpu)


def test_an_int8_svdf_ignores_its_activation_as_tflm_does_and_warns():
    net = Net(seed=6)
    svdf(net, "int8", 1, 9, 5, 1, 4, "RELU")
    (note,) = compare(net).program.notes
    assert "RELU is ignored" in note


def test_an_output_unlike_the_hidden_state_keeps_tflms_fault_and_warns():
    net = Net(seed=5)
    output = integer_lstm(net, "int8", (1, 3, 4), 4).output
    output.quantization = replace(output.quantization, scales=(0.5,))
    (note,) = compare(net).program.notes
    assert "quantised unlike its hidden state" in note


def test_circles_gru():
    net, expected = Net(seed=6, circle=True), []
    cases = [((5, 1, 3), 1, False, False), ((2, 4, 3), 2, False, True), ((3, 2, 3), 2, True, True)]
    sources = [net.input("float32", shape) for shape, *_ in cases]
    frames = random_frames(net.inputs)
    for source, inputs, (_, batches, time_major, keeps) in zip(sources, frames, cases, strict=True):
        operands = [values(net, *shape) for shape in ((15, 3), (15,), (15, 5), (15,), (batches, 5))]
        net.add("GRU", source, *operands, time_major=time_major, return_sequences=keeps)
        weights, bias, recurrent, recurrent_bias, hidden = (each.data for each in operands)
        time_axis, history = 2 if source.shape[0] == batches else 1, []
        for x in np.moveaxis(inputs, time_axis, 0):
            a, b = np.split(x @ weights.T + bias, 3, -1), np.split(hidden @ recurrent.T + recurrent_bias, 3, -1)
            update, reset = (1 / (1 + np.exp(-a[i] - b[i])) for i in range(2))
            hidden = update * hidden + (1 - update) * np.tanh(a[2] + reset * b[2])
            history.append(hidden)
        expected.append(np.stack(history, time_axis) if keeps else hidden)
    check(net, expected, frames=frames)


@pytest.mark.parametrize(
    ("position", "change", "words"),
    [
        (2, lambda net, node: ABSENT, "input 2 is missing"),
        (7, lambda net, node: quantized(net, (4, 3), 0.1), r"must have the shape \[4,4\]"),
        (13, lambda net, node: net.constant([1, 2, 3]), "bias"),
        (10, lambda net, node: quantized(net, (4,), 0.1, np.int16), "no peephole"),
        (18, lambda net, node: state(net, "int8", (1, 3)), "must be 4 values of int8"),
        (19, lambda net, node: replace(node.inputs[19], dtype=DType.INT8), "must be 4 values of int16"),
        (19, lambda net, node: state(net, "int16", (1, 4), 1000.0), "quantise the model again"),
        (3, lambda net, node: replace(node.inputs[3], data=None, is_variable=True), "must be a constant"),
    ],
)
def test_a_damaged_lstm_is_refused(position, change, words, tmp_path):
    net = Net()
    node = integer_lstm(net, "int8", (1, 3, 2), 4)
    node.inputs[position] = change(net, node)
    with pytest.raises(mcucc.ModelError, match=words):
        mcucc.build(net.file(), tmp_path)


def test_an_int8_lstm_behind_a_float_input():
    """Both layers saturate with the same macro."""
    net = Net(seed=7)
    source = integer_lstm(net, "int8", (1, 3, 4), 4).inputs[0]
    net.inputs.clear()
    net.add("QUANTIZE", net.input("float32", source.shape), output=source)
    net.nodes.reverse()
    compare(net, cpu="cortex-m4")
