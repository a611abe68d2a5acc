"""An elementwise operator before a GATHER works only on what is gathered."""

import numpy as np

from support import Net, check, litert, random_frames
from support.graphs import prepared


def test_one_step_of_a_sequence_is_quantised_and_not_all():
    net = Net()
    sequence = net.add("TANH", net.input("float32", (20, 1, 3)))
    narrow = net.add("QUANTIZE", sequence, like=net.tensor("int8", (), 1 / 128, 0))
    net.add("GATHER", narrow, net.input("int32", ()), like=narrow)
    assert [(node.op, node.output.size) for node in prepared(net).nodes] == [
        ("GATHER", 3),
        ("TANH", 3),
        ("QUANTIZE", 3),
    ]
    check(net, litert, frames=[random_frames(net.inputs)[0], np.int32([19, 4])])
