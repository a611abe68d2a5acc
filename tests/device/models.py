"""Small models for the harness to run."""

import numpy as np

from support import Net


def small_network(size=8, dtype="int8", seed=3):
    net = Net(seed=seed)
    x = net.filtered("CONV_2D", net.input(dtype, (1, size, size, 2)), (8, 3, 3, 2))
    x = net.filtered("DEPTHWISE_CONV_2D", x, (1, 3, 3, 8))
    x = net.filtered("CONV_2D", x, (2, 1, 1, 8))
    net.filtered("FULLY_CONNECTED", x, (5, 2 * size * size), per_channel=False)
    return net


def one_layer(op, dtype="int8", shape=(1, 16), scale=0.05, zero_point=3, **options):
    net = Net(seed=4)
    source = net.input(dtype, shape, scale, zero_point)
    net.add(op, source, **{"like": source, **options})
    return net


def delay_line():
    """Gives back the input of the run before, so a run that is repeated or left out shows at once."""
    net = Net()
    now = net.input("int8", (1, 300), 0.5, 0)
    handle = net.add("VAR_HANDLE", output=net.tensor("resource"), shared_name="before")
    before = net.add("READ_VARIABLE", handle, output=net.tensor("int8", now.shape, 0.5, 0))
    net.outputs = [net.add("RESHAPE", before, [300], output=net.tensor("int8", (300,), 0.5, 0))]
    net.add("ASSIGN_VARIABLE", handle, now, output=[])
    return net


def delayed_frames(seed, count=4):
    """Inputs of `delay_line` and their outputs, as the arrays of an .npz file."""
    inputs = np.random.default_rng(seed).integers(-128, 128, (count, 300), dtype=np.int8)
    return {"in0": inputs, "out0": np.concatenate([np.zeros_like(inputs[:1]), inputs[:-1]])}
