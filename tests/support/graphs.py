"""Builds calls of subgraphs and resource variables, and shows what the passes make of a model."""

import pytest

import mcucc
from mcucc.formats import load
from mcucc.passes import prepare
from mcucc.util.errors import ModelError
from support.net import Net


def prepared(net, rewrite=True, **input_shapes):
    graph = load(net.file()).graphs[0].copy()
    prepare(graph, input_shapes=input_shapes, rewrite=rewrite)
    return graph


def working_ops(graph):
    """Without RESHAPE, which costs nothing."""
    return [node.op for node in graph.nodes if node.op != "RESHAPE"]


def refusal(net, **options):
    with pytest.raises(ModelError) as caught:
        mcucc.build(net.file(), **options)
    return caught.value


def twin(net, tensor, shape=None):
    return net.tensor(tensor.dtype, tensor.shape if shape is None else shape, tensor.scale, tensor.zero_point)


def subgraph(arguments, build, seed=0):
    """`build` gets a Net and tensors like `arguments`, and returns the outputs."""
    net = Net(seed)
    net.inputs = [twin(net, tensor) for tensor in arguments]
    net.outputs = list(build(net, *net.inputs))
    return net.graph()


def call(net, op, inputs, results, **graphs):
    outputs = net.add(op, *inputs, output=[twin(net, tensor) for tensor in results])
    net.nodes[-1].graphs = graphs
    return outputs


def loop(net, values, condition, body):
    graphs = {"cond": subgraph(values, lambda *each: [condition(*each)]), "body": subgraph(values, body)}
    return call(net, "WHILE", values, values, **graphs)


def branch(net, flag, values, then, otherwise):
    graphs = {"then": subgraph(values, then), "else": subgraph(values, otherwise)}
    return call(net, "IF", [flag, *values], graphs["then"].outputs, **graphs)


def less(net, left, right):
    return net.add("LESS", left, right, output=net.tensor("bool", left.shape))


def handle(net, name):
    return net.add("VAR_HANDLE", output=net.tensor("resource"), shared_name=name)


def read(net, variable, like):
    return net.add("READ_VARIABLE", variable, output=twin(net, like))


def assign(net, variable, value):
    net.add("ASSIGN_VARIABLE", variable, value, output=[])


def call_once(net, first_values):
    """Goes before every other node."""
    init = Net()
    for name, value in first_values.items():
        assign(init, handle(init, name), value)
    call(net, "CALL_ONCE", [], [], init=init.graph())
    net.nodes.insert(0, net.nodes.pop())
