"""Checks an operator's two halves at once: its kernel, and its value at compile time."""

from mcucc.formats import load
from mcucc.passes.resolve.resolver import resolve
from support.compare import assert_close, check, random_frames
from support.references import tflm


def check_and_fold(net, reference=tflm, *, frames=None, tolerance=0, **how):
    """Like `check`. Then the first frame is made constant, and the whole net must fold to the same outputs."""
    file, frames = net.file(), frames or random_frames(net.inputs)
    expected = reference(file, frames) if callable(reference) else reference
    result = check(file, expected, frames=frames, tolerance=tolerance, **how)
    graph = net.graph()
    producers = graph.producers()
    for tensor, got, wanted in zip(graph.outputs, folded(file, frames), expected, strict=True):
        node = producers[tensor]
        assert_close(got, wanted[0], tolerance, f"folded {node.op, node.inputs, node.options}")
    return result


def folded(file, frames):
    """The outputs, as the compiler works them out when the first frame is constant."""
    graph = load(file).graphs[0]
    for tensor, values in zip(graph.inputs, frames, strict=True):
        tensor.data = values[0, ...]
    graph.inputs = []
    resolve(graph, {})
    return [tensor.value for tensor in graph.outputs]
