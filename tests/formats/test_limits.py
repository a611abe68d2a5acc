"""A model that is just past a limit is refused, in words that give the limit. test_refusals.py has more of these."""

import re
from pathlib import Path

import numpy as np
import pytest

import mcucc
from mcucc.formats import load
from mcucc.formats.tflite.attachments import append_zip
from mcucc.ir import Quantization
from mcucc.util import limits
from support import Net

MIB = limits.MIB


def filled(net, nbytes):
    """A large constant from a small file."""
    return net.add("BROADCAST_TO", np.zeros(1, np.int32), [nbytes // 4])


def heavy_weights(net):
    net.add("ADD", net.input("int32", (1,)), filled(net, limits.MAX_WEIGHT_BYTES + 4))


def weights_used_often(net):
    weights, source = filled(net, MIB), net.input("int32", (1,))
    for _ in range(limits.MAX_PACKED_BYTES // MIB + 1):
        net.add("ADD", source, weights)


def much_folding(net):
    for _ in range(limits.MAX_FOLDED_BYTES // limits.MAX_TENSOR_BYTES + 1):
        filled(net, limits.MAX_TENSOR_BYTES)


def much_ram(net):
    for _ in range(limits.MAX_RAM_BYTES // limits.MAX_TENSOR_BYTES):
        net.add("ABS", net.input("float32", (limits.MAX_TENSOR_BYTES // 4,)))


def many_calls(net):
    net.add("CONCATENATION", *[net.input("int32", (1,))] * (limits.MAX_STEPS + 1))


def many_operands(net):
    net.add("ADD_N", *[net.input("int32", (1,))] * limits.MAX_OPERANDS, output=net.tensor("int32", (1,)))


def many_scales(net):
    count = limits.MAX_LISTED_VALUES + 1
    net.inputs = net.outputs = [net.tensor("int8", (count,))]
    net.inputs[0].quantization = Quantization(np.ones(count), np.zeros(count))


def an_inferred_tensor(net):
    net.add("TILE", net.input("int8", (2,)), [limits.MAX_TENSOR_BYTES], output=net.tensor("int8", (1,)))


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (heavy_weights, limits.MAX_WEIGHT_BYTES),
        (weights_used_often, limits.MAX_PACKED_BYTES),
        (much_folding, limits.MAX_FOLDED_BYTES),
        (much_ram, limits.MAX_RAM_BYTES),
        (many_calls, limits.MAX_STEPS),
        (many_operands, limits.MAX_OPERANDS),
        (many_scales, limits.MAX_LISTED_VALUES),
        (an_inferred_tensor, limits.MAX_TENSOR_BYTES),
    ],
)
def test_models(make, limit):
    make(net := Net())
    with pytest.raises(mcucc.ModelError, match=f"{limit:,}"):
        mcucc.build(net.file())


@pytest.mark.parametrize(
    ("start", "item", "limit", "end"),
    [
        ("", " ", limits.MAX_TEXT_BYTES, ""),
        ("", "/**/", limits.MAX_TEXT_TOKENS, ""),
        ('{"subgraphs": ', "[", limits.MAX_TEXT_TOKENS, ""),
        ('{"subgraphs": [{"operators": [', "{},", limits.MAX_OPERATORS, "]}]}"),
        ('{"subgraphs": [{}], "buffers": [', "{},", limits.MAX_TABLES, "]}"),
    ],
)
def test_texts(start, item, limit, end):
    with pytest.raises(mcucc.ModelError, match=f"{limit:,}"):
        load((start + item * (limit + 1) + end).encode())


@pytest.mark.parametrize(("count", "size"), [(limits.MAX_ATTACHMENTS + 1, 0), (1, limits.MAX_ATTACHED_BYTES + 1)])
def test_a_large_zip_is_left_out(dense, count, size):
    model = load(append_zip(dense, {f"labels{index}.txt": bytes(size) for index in range(count)}))
    assert not model.labels and "left out" in model.notes[0]


def test_a_long_list_of_labels_is_left_out(dense):
    assert not load(append_zip(dense, {"labels.txt": b"a\n" * limits.MAX_LABELS + b"a"})).labels


def test_the_docs_state_every_limit():
    page = (Path(__file__).parents[2] / "docs/reference/formats.md").read_text()
    stated = {int(n.replace(",", "")) * (MIB if unit else 1) for n, unit in re.findall(r"(\d[\d,]*)( MiB)?", page)}
    assert {name for name, value in vars(limits).items() if name.startswith("MAX_") and value not in stated} == set()
