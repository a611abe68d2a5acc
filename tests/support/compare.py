"""Compares mcucc with a reference."""

import numpy as np

from mcucc.formats import load
from support.net import Net
from support.references import tflm
from support.runner import run


def random_frames(tensors, count=2, seed=0):
    """Quantised values over their whole range, floats around 0, and plain integers from -100 to 100."""
    rng = np.random.default_rng(seed)

    def values(tensor):
        shape, dtype = (count, *tensor.shape), tensor.dtype.numpy
        if dtype.kind in "fc":
            imaginary = 1j * rng.normal(size=shape) if dtype.kind == "c" else 0
            return (rng.normal(size=shape) + imaginary).astype(dtype)
        low, high = (0, 1) if dtype.kind == "b" else tensor.dtype.limits
        if dtype.itemsize > 2:
            low, high = max(low, -100), 100
        return rng.integers(low, high + 1, shape).astype(dtype)

    return [values(tensor) for tensor in tensors]


def assert_close(got, expected, tolerance=0, what=""):
    """Integers may be `tolerance` steps off, and floats that much, or 1e-4 of the largest value."""
    expected = np.asarray(expected)
    assert got.size == expected.size, f"{what}: shape {got.shape}, expected {expected.shape}"
    expected = expected.reshape(got.shape)
    if got.dtype.kind in "fc":
        tolerance = max(tolerance, 1e-4 * np.abs(expected[np.isfinite(expected)]).max(initial=0))
    if tolerance:
        np.testing.assert_allclose(got * 1.0, expected * 1.0, rtol=0, atol=tolerance, err_msg=what)
    else:
        np.testing.assert_array_equal(got, expected, err_msg=what)


def check(model, reference=tflm, *, frames=None, tolerance=0, **how):
    """`model` is a Net or a file's bytes, `reference` is `tflm`, `litert` or frames, and `how` goes to `run`."""
    file = model.file() if isinstance(model, Net) else model
    graph = load(file).graphs[0]
    frames = random_frames(graph.inputs) if frames is None else frames
    expected = reference(file, frames) if callable(reference) else reference
    result = run(file, frames, **how)
    assert result.status == 0
    producers = graph.producers()
    for index, (got, wanted) in enumerate(zip(result.outputs, expected, strict=True)):
        node = producers.get(graph.outputs[index])
        assert_close(got, wanted, tolerance, f"output {index}: {node and (node.op, node.inputs, node.options)}")
    return result
