"""Float models to quantise, with the troubles that trained ones have, and a way to quantise them with one trial."""

import numpy as np

from mcucc.driver.compiler import choose_signature
from mcucc.formats import load
from mcucc.formats.data.data_file import read_data
from mcucc.formats.data.scaling import to_real, to_stored
from mcucc.ir import DType
from mcucc.quantize.recording import Host, Recording
from mcucc.quantize.samples import record
from mcucc.quantize.source import float_graph
from mcucc.quantize.trials import Trials
from support.net import Net

RELU = {"fused_activation_function": "RELU"}


def make_uneven(net, first, second):
    """Spreads the channels between two layers over three decades, which leaves what they compute as it is."""
    writer, reader = (next(node for node in net.nodes if node.output is each) for each in (first, second))
    gains = np.float32(10 ** net.rng.uniform(-2, 1, first.shape[-1]))
    weights, bias = writer.inputs[1:]
    weights.data = weights.data * (
        gains if writer.op == "DEPTHWISE_CONV_2D" else gains.reshape(-1, *[1] * (weights.rank - 1))
    )
    bias.data, reader.inputs[1].data = bias.data * gains, reader.inputs[1].data / gains


def vision():
    """A residual block, a gate, an enlargement, a concatenation and two heads."""
    net = Net(1)
    image = net.input("float32", (1, 8, 8, 3))
    stem = net.filtered("CONV_2D", image, (8, 3, 3, 3), **RELU)
    wide = net.filtered("CONV_2D", stem, (16, 1, 1, 8), **RELU)
    deep = net.filtered("DEPTHWISE_CONV_2D", wide, (1, 3, 3, 16), fused_activation_function="RELU6")
    make_uneven(net, wide, deep)
    block = net.add("ADD", stem, net.filtered("CONV_2D", deep, (8, 1, 1, 16)), **RELU)
    gate = net.add("LOGISTIC", net.filtered("CONV_2D", net.pooled("AVERAGE_POOL_2D", block), (8, 1, 1, 8)))
    small = net.pooled("MAX_POOL_2D", net.add("MUL", block, gate), (2, 2), 2)
    normalised = net.add(
        "ADD", net.add("MUL", small, np.float32(net.rng.normal(0, 1, 8))), np.float32(net.rng.normal(0, 1, 8))
    )
    strided = net.filtered(
        "CONV_2D", net.add("PAD", normalised, [[0, 0], [1, 1], [1, 1], [0, 0]]), (12, 3, 3, 4), stride_h=3
    )
    flat = net.add("RESHAPE", net.add("LEAKY_RELU", strided, alpha=0.1), [1, -1])
    net.add("SOFTMAX", net.filtered("FULLY_CONNECTED", flat, (5, flat.size)), beta=1.0)
    joined = net.add("CONCATENATION", net.add("RESIZE_NEAREST_NEIGHBOR", small, [8, 8]), net.add("TANH", stem), axis=3)
    net.filtered("CONV_2D", joined, (2, 3, 3, 16))
    return net.file(), np.float32(net.rng.normal(0, 1, (80, *image.shape)))


def attention():
    """Masked attention and a layer normalisation, with one operator that has no integer form."""
    net = Net(2)
    tokens = net.input("float32", (1, 6, 8))
    query, key, value = (net.add("BATCH_MATMUL", tokens, np.float32(net.rng.normal(0, 0.3, (8, 8)))) for _ in range(3))
    scores = net.add("DIV", net.add("BATCH_MATMUL", query, key, adj_y=True), 2.8)
    masked = net.add("ADD", scores, np.triu(np.full((6, 6), -1e9, np.float32), 1))
    mixed = net.add("ADD", tokens, net.add("BATCH_MATMUL", net.add("SOFTMAX", masked, beta=1.0), value))
    centred = net.add("SUB", mixed, net.add("MEAN", mixed, [2], keep_dims=True))
    variance = net.add("MEAN", net.add("SQUARE", centred), [2], keep_dims=True)
    normalised = net.add("DIV", centred, net.add("SQRT", net.add("ADD", variance, 1e-5)))
    net.filtered("FULLY_CONNECTED", net.add("SIN", normalised), (4, 8), keep_num_dims=True)
    return net.file(), np.float32(net.rng.normal(0, 1, (80, *tokens.shape)))


def tabular(count=120):
    """Raw features of very different sizes, whose normalisation is folded into the first layer."""
    net = Net(3)
    sizes, means = 10 ** net.rng.uniform(-1, 2.5, 12), net.rng.normal(0, 5, 12)
    hidden = net.filtered("FULLY_CONNECTED", net.input("float32", (1, 12)), (16, 12), **RELU)
    weights, bias = net.nodes[0].inputs[1:]
    bias.data, weights.data = np.float32(bias.data - weights.data @ means), np.float32(weights.data / sizes)
    net.filtered("FULLY_CONNECTED", hidden, (4, 16))
    return net.file(), np.float32((net.rng.uniform(-2, 2, (count, 1, 12)) + means) * sizes)


def trials_of(file, frames, folder, dtype=DType.INT8, keeps_state=False):
    graph, _ = float_graph(choose_signature(load(file), None), {}, dtype)
    host, rows = Host(keeps_state), np.arange(len(frames))
    return Trials(graph, record(graph, read_data(frames, graph), rows, Recording(folder, len(rows)), host), host, dtype)


def real_outputs(interpreter, file, frames):
    """What TFLM or LiteRT makes of real inputs, as real values."""
    graph = load(file).graphs[0]
    return list(map(to_real, interpreter(file, [to_stored(frames, graph.inputs[0])]), graph.outputs))


def snr_db(actual, wanted):
    return 10 * np.log10(np.square(wanted).sum() / np.square(actual.reshape(wanted.shape) - wanted).sum())
