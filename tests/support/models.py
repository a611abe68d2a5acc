"""Small models with the traits that the generated interface depends on."""

from support.graphs import assign, handle, read, twin
from support.net import Net


def streamed():
    """Tall enough that `optimize="ram"` runs it a few rows at a time."""
    net = Net(seed=5)
    x = net.filtered("CONV_2D", net.input("int8", (1, 24, 6, 1)), (16, 3, 3, 1), fused_activation_function="RELU")
    x = net.filtered("DEPTHWISE_CONV_2D", x, (1, 3, 3, 16))
    x = net.filtered("CONV_2D", x, (16, 1, 1, 16))
    net.filtered("FULLY_CONNECTED", net.pooled("AVERAGE_POOL_2D", x), (4, 16), per_channel=False)
    return net


def stateful():
    """Its output depends on this input and on the one before."""
    net = Net(seed=6)
    now = net.input("int8", (1, 24), 0.02, 0)
    variable = handle(net, "before")
    both = net.add("CONCATENATION", read(net, variable, now), now, output=twin(net, now, (1, 48)), axis=1)
    net.outputs = [net.filtered("FULLY_CONNECTED", both, (6, 48), per_channel=False)]
    assign(net, variable, now)
    return net


def dense(dtype="float32", classes=3):
    net = Net(seed=7)
    net.filtered("FULLY_CONNECTED", net.input(dtype, (1, 8)), (classes, 8), per_channel=False)
    return net
