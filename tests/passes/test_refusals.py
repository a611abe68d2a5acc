"""Models that cannot be static."""

import re

import pytest

from mcucc.ir.options import CustomOptions
from support import Net
from support.graphs import refusal, twin


def ending_in(op, dtype="float32", custom=False):
    net = Net()
    x = net.input("float32", (4,))
    net.add(op, net.add("NEG", x), output=net.tensor(dtype, (4,)))
    if custom:
        net.nodes[-1].options = CustomOptions()
    return net


@pytest.mark.parametrize(
    ("op", "custom", "cure"),
    [
        ("WHERE", False, r"depends on the data.*tf\.where\(condition, x, y\)"),
        ("UNIQUE", False, "depends on the data.*outside the model"),
        ("RANDOM_UNIFORM", False, "random numbers.*as an input"),
        ("HASHTABLE_FIND", False, "hash table.*embedding"),
        ("FlexErf", True, "without SELECT_TF_OPS"),
        ("FlexTensorListPushBack", True, "constant length.*batch size of 1"),
        ("ethos-u", True, "Vela.*from before that step"),
        ("STABLEHLO_CBRT", False, "mcucc ops"),
        ("NEG", True, "--custom-op NEG="),
    ],
)
def test_a_refusal_has_the_layer_its_types_and_the_cure(op, custom, cure):
    (reason,) = refusal(ending_in(op, custom=custom)).reasons
    assert reason.startswith(f"Operator 1 ({op}), float32[4] to float32[4]: ")
    assert re.search(cure, reason)


def test_strings_are_refused():
    net = Net()
    net.add("RESHAPE", net.input("string", (2,)), [2], output=net.tensor("string", (2,)))
    assert "strings" in str(refusal(net))


def test_a_shape_that_is_an_input_is_refused():
    net = Net()
    net.add("TILE", net.input("float32", (2,)), net.input("int32", (1,)), output=net.tensor("float32", (2,)))
    assert "input 1 is computed at run time" in str(refusal(net))


def test_all_causes_come_at_once_and_repeats_are_joined():
    net = Net()
    x = net.input("float32", (1, 4, 4, 3))
    for _ in range(10):
        x = net.add("RANDOM_UNIFORM", x, output=twin(net, x))
    net.add("SOFTMAX", net.input("int64", (1, 4)), output=net.tensor("int64", (1, 4)), beta=1.0)
    net.add("RESHAPE", x, [5, 5], output=twin(net, x))
    random, softmax, reshape = refusal(net).reasons
    assert random.endswith("The same holds for operators 1, 2, 3, 4, 5, 6 and 3 more.")
    assert softmax.startswith("Operator 10 (SOFTMAX)") and "input 0 is int64" in softmax
    assert "float32[1,4,4,3] cannot take the shape [5, 5]" in reshape


def test_what_follows_from_an_unknown_shape_is_not_blamed():
    net = Net()
    indices = net.add("WHERE", net.input("bool", (4,)), output=net.tensor("int64", (1, 1), dynamic_axes=(0,)))
    net.add("RESHAPE", indices, [3], output=net.tensor("int64", (3,)))
    assert len(refusal(net).reasons) == 1


def test_a_missing_scale_is_refused():
    net = Net()
    net.filtered("FULLY_CONNECTED", net.input("int8", (1, 4)), (2, 4)).quantization = None
    assert "output 0 is int8 and has no scale" in str(refusal(net))


def test_folding_stops_at_its_limit():
    net = Net()
    x = net.add("FILL", [1 << 23], 1.0, output=net.tensor("float32", (1 << 23,)))
    for _ in range(8):
        x = net.add("RESHAPE", x, [-1])
    assert "bytes of constants, which is the limit" in str(refusal(net))
