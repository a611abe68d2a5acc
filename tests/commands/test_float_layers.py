"""The note on the operators that a quantised model leaves in float."""

import mcucc
from support import Net


def notes(*, leaves_float):
    net = Net()
    x = net.add("QUANTIZE", net.input("float32", (1, 16)), like=net.tensor("int8"))
    x = net.add("DEQUANTIZE", net.filtered("FULLY_CONNECTED", x, (8, 16)), like=net.tensor("float32"))
    if leaves_float:
        net.add("QUANTIZE", net.add("SOFTMAX", x, beta=1.0), like=net.tensor("int8"))
    report = mcucc.inspect(net.file())
    return report.notes, report.layers


def test_it_names_the_operators_and_counts_the_conversion_that_they_cause():
    (note,), layers = notes(leaves_float=True)
    assert "in float: SOFTMAX #3." in note
    assert f"{layers[2].estimated_cycles + layers[3].estimated_cycles:,} cycles" in note


def test_a_float_input_and_output_are_no_reason_for_it():
    assert not notes(leaves_float=False)[0]
