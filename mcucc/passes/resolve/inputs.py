"""Fixes the shapes of the model's inputs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from mcucc.ir import Graph, Shape, Tensor
from mcucc.passes.resolve.constraints import interface_fault, size_causes
from mcucc.util.errors import UsageError


def fix_input_shapes(graph: Graph, input_shapes: Mapping[str, Shape]) -> Iterator[tuple[Tensor, str]]:
    """Yields each input that is refused, with the reason."""
    names = [tensor.name for tensor in graph.inputs]
    for name in input_shapes:
        if name not in names:
            raise UsageError(f"--input-shape: the model has no input {name!r}. It has {', '.join(map(repr, names))}.")
    for position, tensor in enumerate(graph.inputs):
        label = f"Input {position} ({tensor.name!r})"
        if tensor.name in input_shapes:
            _resize(tensor, tuple(input_shapes[tensor.name]))
        elif any(axis > 0 for axis in tensor.dynamic_axes):
            yield tensor, f"{label} {_asks_for_shape(tensor)}"
        elif tensor.dynamic_axes:
            tensor.shape = (1, *tensor.shape[1:])
        if fault := interface_fault(tensor):
            yield tensor, f"{label} {fault}"
        tensor.is_variable = False


def _resize(tensor: Tensor, shape: Shape) -> None:
    if len(shape) != tensor.rank or min(shape, default=1) < 1:
        raise UsageError(f"--input-shape: {tensor.name!r} needs {tensor.rank} sizes above 0, and got {list(shape)}.")
    for cause in size_causes(tensor, shape):
        raise UsageError(f"--input-shape: {cause}.")
    tensor.shape = shape


def _asks_for_shape(tensor: Tensor) -> str:
    sizes = [
        str(size) if axis not in tensor.dynamic_axes else "N" if axis else "1" for axis, size in enumerate(tensor.shape)
    ]
    name = tensor.name if tensor.name.isprintable() else repr(tensor.name)
    return (
        f"has a dynamic shape, and firmware needs a fixed one. Give it with --input-shape {name}={','.join(sizes)}, "
        "with a number in place of each N."
    )
