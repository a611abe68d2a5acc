"""Operators on tensors, given operands that no converter would write."""

from dataclasses import replace

import numpy as np
import pytest

from mcucc.driver.compiler import compile_model
from mcucc.driver.options import Options
from mcucc.formats import load
from mcucc.ir import DType, Node, Quantization
from mcucc.util.errors import ModelError
from support import Net, check, random_frames
from support.folding import folded
from support.net import options_of

IMAGE = (1, 4, 2, 4)
TYPES = ["int8", "uint8", "int16", "int32", "int64", "uint32", "uint64", "float16", "float32", "bool", "complex64"]
NUMBERS = [0, 0, 1, 1, -1, -1, 2, 3, 4, -2, -5, 7, 2**31 - 1, -(2**31)]

# A tuple is the shape of an input, and a dict the options.
SOUND = [
    *([op, IMAGE, (4,)] for op in "ADD SUB MUL DIV FLOOR_DIV FLOOR_MOD POW PRELU SQUARED_DIFFERENCE".split()),  # noqa: SIM905
    *([op, IMAGE, (2, 1)] for op in ("MAXIMUM", "RIGHT_SHIFT", "BITWISE_XOR", "LESS", "ATAN2", "LOGICAL_OR")),
    *([op, IMAGE] for op in "ABS LOGISTIC TANH RSQRT HARD_SWISH EXP LOG RELU6 QUANTIZE DEQUANTIZE CAST".split()),  # noqa: SIM905
    *([op, IMAGE] for op in ("BITCAST", "SHAPE", "ZEROS_LIKE", "MATRIX_DIAG", "SQUEEZE")),
    *([op, IMAGE, [1, 2]] for op in ("MEAN", "SUM", "REDUCE_PROD", "REDUCE_MIN", "REDUCE_ANY", "REVERSE_V2")),
    *([op, IMAGE, 3] for op in ("ARG_MAX", "EXPAND_DIMS", "TOPK_V2")),
    *([op, IMAGE, [[0, 0], [1, 0], [0, 1], [1, 1]]] for op in ("PAD", "MIRROR_PAD")),
    *([op, IMAGE, {"block_size": 2}] for op in ("SPACE_TO_DEPTH", "DEPTH_TO_SPACE")),
    *([op, IMAGE, IMAGE, {"axis": 2}] for op in ("CONCATENATION", "PACK")),
    *([op, IMAGE, [0, 1, 2, 1]] for op in ("TILE", "GATHER_ND")),
    ["LEAKY_RELU", IMAGE, {"alpha": 0.5}],
    ["FAKE_QUANT", IMAGE, {"min": -1.0, "max": 1.0, "num_bits": 8}],
    ["ADD_N", IMAGE, IMAGE],
    ["CUMSUM", IMAGE, 1, {"exclusive": True}],
    ["PADV2", (3,), [[1, 2]], ()],
    ["TRANSPOSE", IMAGE, [0, 3, 1, 2]],
    ["BROADCAST_TO", (2, 1), [3, 2, 4]],
    ["SLICE", IMAGE, [0, 1, 0, 1], [1, 2, -1, 3]],
    ["STRIDED_SLICE", IMAGE, [0, 1], [1, 3], [1, 2], dict.fromkeys(["shrink_axis_mask", "end_mask"], 1)],
    ["STRIDED_SLICE", IMAGE, [0, 1], [1, 3], [1, -1], {"ellipsis_mask": 1, "new_axis_mask": 0}],
    ["SPLIT", 1, IMAGE],
    ["SPLIT_V", IMAGE, [1, -1], 3],
    ["UNPACK", IMAGE, {"axis": 2}],
    ["SPACE_TO_BATCH_ND", IMAGE, [2, 3], [[0, 0], [1, 0]]],
    ["BATCH_TO_SPACE_ND", (4, 2, 3), [2], [[1, 0]]],
    ["GATHER", IMAGE, [[1, 0, 3]], {"axis": 1, "batch_dims": 1}],
    ["EMBEDDING_LOOKUP", [2, 0], (4, 2)],
    ["SCATTER_ND", [[1], [0]], (2, 3), [4, 3]],
    ["SPARSE_TO_DENSE", [1, 0], [4], (2,), ()],
    ["SEGMENT_SUM", (3, 2), [0, 0, 1]],
    ["UNSORTED_SEGMENT_MAX", (3, 2), [1, -1, 0], 2],
    ["DYNAMIC_UPDATE_SLICE", (4, 3), (2, 2), [1, 1]],
    ["REVERSE_SEQUENCE", (2, 3), [3, 2], {"seq_dim": 1, "batch_dim": 0}],
    ["MATRIX_SET_DIAG", (2, 3), (2,)],
    ["ONE_HOT", [0, 2], 3, (), (), {"axis": -1}],
    ["SELECT", [True, False], (2, 3), (2, 3)],
    ["FILL", [2, 3], ()],
    ["RANGE", 1, 9, 2],
    ["BROADCAST_ARGS", [2, 1], [3]],
]
OUTPUT_TYPES = {"LESS": "bool", "SHAPE": "int32", "ARG_MAX": "int32", "DEQUANTIZE": "float32", "QUANTIZE": "int8"}


def sound(net, op, *arguments, dtype="float32"):
    options = next((each for each in arguments if isinstance(each, dict)), {})
    inputs = [net.input(dtype, x) if isinstance(x, tuple) else net.constant(x) for x in arguments if x is not options]
    kinds = (
        [dtype, "int32"] if op == "TOPK_V2" else [OUTPUT_TYPES.get(op, dtype)] * (1 + ("SPLIT" in op or op == "UNPACK"))
    )
    net.nodes.append(Node(op, inputs, list(map(net.tensor, kinds)), options_of(op, **options)))
    return net.nodes[-1]


def spoil(net, node):
    rng, tensor = net.rng, net.rng.choice([*node.inputs, node.output])
    shape, data = tensor.shape, tensor.data
    match rng.integers(6):
        case 0:
            shape = tuple(rng.choice([0, 1, 1, 2, 4], rng.integers(5)).tolist())
        case 1 if shape:
            shape = tuple(int(rng.choice([size, size, 0, 1])) for size in shape)
        case 2:
            tensor.dtype = DType[rng.choice(TYPES).upper()]
        case 3 if numbers := {
            key: value for key, value in vars(node.options).items() if isinstance(value, int | float)
        }:
            key = str(rng.choice(list(numbers)))
            node.options = replace(node.options, **{key: type(numbers[key])(rng.choice(NUMBERS))})
        case 4 if tensor.quantization:
            scale = rng.choice([1e-45, 1e-20, 1e-7, 300, 1e20, 3e38])
            tensor.quantization = Quantization.per_tensor(scale, tensor.zero_point)
        case _ if data is not None:
            data = np.where(rng.random(shape) < 0.5, data, rng.choice(NUMBERS, shape))
    tensor.shape = shape
    if data is not None:
        with np.errstate(over="ignore"):
            tensor.data = np.resize(data, shape).astype(tensor.dtype.numpy)


def accepted_nets(seed, rounds):
    for index, case in enumerate(SOUND * rounds):
        net = Net(seed=(seed, index))
        node = sound(net, *case, dtype=net.rng.choice(["int8", "int8", "int16", "int32", "float32", *TYPES]))
        for _ in range(net.rng.integers(1, 3)):
            spoil(net, node)
        try:
            compile_model(load(net.file()), Options())
            frames = random_frames(net.inputs, 1)
            yield net, frames, folded(net.file(), frames)
        except ModelError:
            continue


def test_each_is_refused_or_runs_inside_its_buffers():
    """What a kernel makes of them must also be what folding does."""
    rounds, together, frames, expected = 3, Net(), [], []
    for net, own_frames, outputs in accepted_nets(0, rounds):
        together.inputs += net.inputs
        together.nodes += net.nodes
        frames += own_frames
        expected += [each[None] for each in outputs]
    assert len(SOUND) * rounds // 10 < len(together.nodes) < len(SOUND) * rounds * 3 // 4
    check(together, expected, frames=frames, rewrite=False, flags=["-O0"])


@pytest.mark.parametrize(
    ("case", "words"),
    [
        (["ADD", (2, 3), (4,)], r"\[2, 3\] and \[4\] cannot be broadcast"),
        (["MUL", (2,), [1, 2]], "float32 and int32"),
        (["FLOOR_DIV", [4], [0]], "constant zero"),
        (["MEAN", IMAGE, [4]], "no axis 4"),
        (["TRANSPOSE", (2, 3), [1, 1]], "repeats an axis"),
        (["GATHER", (4, 3), [1, 4]], r"index \[4\] is outside"),
        (["SLICE", (4,), [2], [3]], "is not inside"),
        (["PAD", (4,), [[-1, 0]]], "must not be negative"),
        (["MIRROR_PAD", (3,), [[3, 0]]], "cannot be mirrored by 3"),
        (["RESHAPE", (4,), [4.0]], ": its shape must be integers"),
        (["TILE", (4,), [2**31 - 1]], "over the limit"),
        (["CONCATENATION", (2, 3), (3, 2)], "differ in more than axis 0"),
    ],
)
def test_a_refusal_names_the_value(case, words):
    net = Net()
    sound(net, *case, dtype="int32" if case[0] == "FLOOR_DIV" else "float32")
    with pytest.raises(ModelError, match=words):
        compile_model(load(net.file()), Options())
