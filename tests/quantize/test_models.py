"""Each kind of model becomes a file that both interpreters run, and whose outputs are near the float model's."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper

from mcucc.formats import load
from mcucc.ir import DType, Signature
from mcucc.quantize.equalization import equalize
from mcucc.quantize.forms import integer_nodes
from mcucc.quantize.model_file import file_bytes
from mcucc.quantize.result import int4_share
from mcucc.quantize.trials import Methods
from support import Net, litert, tflm
from support.compare import check
from support.float_models import attention, real_outputs, snr_db, tabular, trials_of, vision
from support.graphs import assign, handle, read
from support.programs import REPOSITORY


def file_of(graph):
    return file_bytes(graph, Signature("", graph, {}, {}), ())


def assert_near(trial, wanted, frames, least_db):
    file = file_of(trial.graph)
    for interpreter in (tflm, litert):
        for actual, each in zip(real_outputs(interpreter, file, frames), wanted, strict=True):
            assert snr_db(actual, each) > least_db
    return file


def float_operators(file):
    nodes = load(file).graphs[0].nodes
    return [node.op for node in nodes if any(each.dtype is DType.FLOAT32 for each in (*node.operands, *node.outputs))]


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    file, frames = vision()
    return trials_of(file, frames[:60], tmp_path_factory.mktemp("vision")), frames[60:], litert(file, [frames[60:]])


def test_a_vision_model_is_all_int8_and_suits_the_kernels(images):
    trials, frames, wanted = images
    trial = trials.run(Methods())
    file = assert_near(trial, wanted, frames, 28)
    assert not float_operators(file) and not trial.float_nodes
    for layer in (node for node in load(file).graphs[0].nodes if "CONV" in node.op or node.op == "FULLY_CONNECTED"):
        _, weights, bias = layer.inputs
        assert weights.is_per_channel and weights.value.min() >= -127 and np.abs(bias.value).max() < 1 << 22
    check(file)


@pytest.mark.parametrize("balance", [0, 0.5])
def test_equalising_leaves_what_the_float_model_computes(images, balance):
    trials, frames, wanted = images
    nodes = integer_nodes(trials.graph, DType.INT8)
    graph, values = equalize(trials.graph, nodes, trials.samples.recording, balance, scales_inputs=True)
    for actual, each in zip(litert(file_of(graph), [frames]), wanted, strict=True):
        assert snr_db(actual, each) > 80
    uneven = next(node.inputs[0] for node in graph.nodes if node.op == "DEPTHWISE_CONV_2D")
    # A channel that the samples hardly woke is meant to keep room for other data.
    is_awake = (trials.samples.recording[uneven].reshape(-1, 16) > 0).mean(axis=0) > 0.05
    before, after = (each[uneven].reshape(-1, 16).max(axis=0)[is_awake] for each in (trials.samples.recording, values))
    assert before.max() / before.min() > 100 and after.max() / after.min() < 2


def test_int4_keeps_at_most_a_quarter_in_int8(tmp_path):
    file, frames = tabular(160)
    trials, methods = trials_of(file, frames[:120], tmp_path), Methods(scales_inputs=True)
    trials.choose_narrow_layers(methods)
    refitted = trials.run(Methods(scales_inputs=True, refits=True))
    assert int4_share(refitted.graph) >= 75
    assert_near(refitted, litert(file, [frames[120:]]), frames[120:], 18)


@pytest.mark.parametrize(("dtype", "least_db"), [(DType.INT8, 24), (DType.INT16, 38)], ids=str)
def test_attention_with_an_operator_that_stays_float(tmp_path, dtype, least_db):
    file, frames = attention()
    trial = trials_of(file, frames[:60], tmp_path, dtype).run(Methods())
    quantised = assert_near(trial, litert(file, [frames[60:]]), frames[60:], least_db)
    assert float_operators(quantised) == ["DEQUANTIZE", "SIN", "QUANTIZE"]
    assert [node.op for node in trial.float_nodes] == ["SIN"] and trial.graph.inputs[0].dtype is dtype


def test_a_fused_lstm_with_hybrid_weights(tmp_path):
    net, units = Net(4), 8
    source = net.input("float32", (1, 10, 3))
    matrices = [
        net.constant(net.rng.integers(-127, 128, (units, depth), np.int8), 0.004) for depth in [3] * 4 + [units] * 4
    ]
    biases = [np.float32(net.rng.normal(0, 0.5, units)) for _ in range(4)]
    states = [net.tensor("float32", (1, units), is_variable=True) for _ in range(2)]
    operands = [source, *matrices, None, None, None, *biases, None, None, *states, None, None, None, None]
    net.add("UNIDIRECTIONAL_SEQUENCE_LSTM", *operands, fused_activation_function="TANH", cell_clip=10.0)
    frames, hybrid = np.float32(net.rng.normal(0, 1, (60, *source.shape))), net.file()
    trial = trials_of(hybrid, frames[:40], tmp_path, keeps_state=True).run(Methods())
    assert not float_operators(assert_near(trial, litert(hybrid, [frames[40:]]), frames[40:], 26))


def test_an_onnx_lstm_is_unrolled_and_shares_its_weights(tmp_path):
    rng, steps, units = np.random.default_rng(5), 5, 6
    shapes = {"w": (1, 4 * units, 3), "r": (1, 4 * units, units), "b": (1, 8 * units)}
    constants = [numpy_helper.from_array(np.float32(rng.normal(0, 0.4, shape)), name) for name, shape in shapes.items()]
    ends = (helper.make_tensor_value_info(*each) for each in [("x", 1, (steps, 1, 3)), ("y", 1, (steps, 1, 1, units))])
    layer = helper.make_node("LSTM", ["x", *shapes], ["y"], hidden_size=units)
    graph = helper.make_graph([layer], "lstm", *([each] for each in ends), constants)
    file = helper.make_model(
        graph, opset_imports=[onnx.OperatorSetIdProto(version=17)], ir_version=9
    ).SerializeToString()
    frames, session = np.float32(rng.normal(0, 1, (60, steps, 1, 3))), onnxruntime.InferenceSession(file)
    wanted = np.stack([session.run(None, {"x": frame})[0] for frame in frames[40:]])
    trial = trials_of(file, frames[:40], tmp_path).run(Methods())
    assert not float_operators(assert_near(trial, [wanted], frames[40:], 26))
    layers = [node for node in trial.graph.nodes if node.op == "FULLY_CONNECTED"]
    assert len(layers) == 2 * steps and len({node.inputs[1] for node in layers}) == 2
    assert len({node.output.quantization for node in layers}) == 2


@pytest.mark.parametrize("name", ["lstm_lists_flex", "gru_loop_float"])
def test_the_lists_of_a_keras_loop_leave_no_flex_operator(tmp_path, name):
    path = REPOSITORY / "tests/converted/models" / f"{name}.tflite"
    recorded = np.load(path.with_suffix(".npz"))
    frames = recorded["in0"]
    trial = trials_of(path.read_bytes(), np.concatenate([frames] * 4), tmp_path).run(Methods())
    assert not float_operators(assert_near(trial, [recorded["out0"]], frames, 20))


def test_a_dilated_convolution_leaves_no_space_to_batch_for_tflm_to_pad_wrongly(tmp_path):
    net = Net(6)
    x = net.add("SPACE_TO_BATCH_ND", net.input("float32", (1, 9, 4)), [2], [(2, 3)])
    x = net.filtered("CONV_2D", net.add("EXPAND_DIMS", x, -3), (5, 1, 3, 4), padding="VALID")
    net.add("BATCH_TO_SPACE_ND", net.add("RESHAPE", x, [2, 5, 5]), [2], [(0, 1)])
    frames = np.float32(net.rng.uniform(0, 1, (50, 1, 9, 4)))
    trial = trials_of(net.file(), frames[:40], tmp_path).run(Methods())
    assert_near(trial, litert(net.file(), [frames[40:]]), frames[40:], 30)
    assert {node.op for node in trial.graph.nodes} == {"RESHAPE", "PAD", "CONV_2D"}


def test_a_variable_becomes_int8(tmp_path):
    net = Net(6)
    now, variable = net.input("float32", (1, 4)), handle(net, "before")
    both = net.add("CONCATENATION", read(net, variable, now), now, axis=1)
    net.outputs = [net.filtered("FULLY_CONNECTED", both, (3, 8))]
    assign(net, variable, now)
    file = net.file()
    frames = np.float32(np.random.default_rng(6).normal(0, 1, (60, 1, 4)))
    trial = trials_of(file, frames, tmp_path, keeps_state=True).run(Methods())
    assert not float_operators(assert_near(trial, tflm(file, [frames[:20]]), frames[:20], 25))


def test_the_padding_of_a_maximum_may_be_minus_infinity(tmp_path):
    net = Net(7)
    x = net.filtered("CONV_2D", net.input("float32", (1, 5, 5, 2)), (4, 3, 3, 2))
    padded = net.add("PADV2", x, [[0, 0], [1, 1], [1, 1], [0, 0]], np.float32(-np.inf))
    net.add("REDUCE_MAX", net.add("REDUCE_MAX", padded, [1]), [1])
    frames = np.float32(net.rng.normal(0, 1, (50, 1, 5, 5, 2)))
    trial = trials_of(net.file(), frames[:40], tmp_path).run(Methods())
    assert not float_operators(assert_near(trial, litert(net.file(), [frames[40:]]), frames[40:], 30))


@pytest.mark.parametrize("bias", [-0.5, 0])
def test_a_dead_channel_with_tiny_weights_gets_no_huge_gain(tmp_path, bias):
    net = Net(8)
    x = net.filtered("CONV_2D", net.input("float32", (1, 4, 4, 3)), (8, 1, 1, 3), fused_activation_function="RELU")
    weights, biases = net.nodes[-1].inputs[1:]
    weights.data[0], biases.data[0] = 1e-37, bias
    net.filtered("CONV_2D", x, (4, 1, 1, 8))
    frames = np.float32(net.rng.normal(0, 1, (50, 1, 4, 4, 3)))
    trial = trials_of(net.file(), frames[:40], tmp_path).run(Methods(balance=0))
    assert_near(trial, litert(net.file(), [frames[40:]]), frames[40:], 30)
