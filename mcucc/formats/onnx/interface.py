"""The inputs, outputs and class names of an ONNX model."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from onnx import GraphProto, TensorProto, ValueInfoProto

from mcucc.formats.damage import quoted
from mcucc.formats.onnx.builder import Builder, Value
from mcucc.formats.onnx.tensors import OTHER_FLOATS, dtype_of, require_room, type_name
from mcucc.ir import DType, Origin, Tensor
from mcucc.util.errors import ModelError, Unsupported, require


def declared(value: ValueInfoProto) -> Tensor:
    """An axis that the file leaves open has the size 1."""
    require(value.type.HasField("tensor_type"), "it is no tensor, but a sequence, a map or an optional value")
    kind = value.type.tensor_type
    dtype = _passable_type(kind.elem_type)
    require(
        kind.HasField("shape"), "the file does not say how many axes it has; export the model with an example input"
    )
    sizes = [each.dim_value if each.HasField("dim_value") else -1 for each in kind.shape.dim]
    shape = tuple(1 if size < 0 else size for size in sizes)
    require_room(shape)
    return Tensor(value.name, dtype, shape, dynamic_axes=tuple(axis for axis, size in enumerate(sizes) if size < 0))


def _passable_type(code: int) -> DType:
    dtype = dtype_of(code)
    cure = "export the model in float32: `model.float()` in PyTorch, or `X.astype(np.float32)` for skl2onnx"
    require(dtype not in OTHER_FLOATS, f"it is {dtype}; {cure}")
    require(dtype is not DType.INT4, f"it is {type_name(code)}, and only weights may have 4 bits")
    return dtype


def read_inputs(graph: GraphProto) -> list[Tensor]:
    """Old files list their weights among the inputs too."""
    weights = {each.name for each in graph.initializer}
    inputs, reasons = [], []
    for position, value in enumerate(each for each in graph.input if each.name not in weights):
        try:
            inputs.append(declared(value))
        except Unsupported as cause:
            reasons.append(f"Input {position} ({quoted(value.name)}): {cause}.")
    if reasons:
        raise ModelError(*reasons)
    return inputs


def finish_outputs(b: Builder, values: Iterable[ValueInfoProto], results: Sequence[Value]) -> list[Tensor]:
    """Checks the types that the file declares, and gives each output its name."""
    outputs, reasons = [], []
    for position, (value, result) in enumerate(zip(values, results, strict=True)):
        b.origin = Origin("OUTPUT", position)
        try:
            outputs.append(_output(b, value, result))
        except Unsupported as cause:
            reasons.append(f"Output {position} ({quoted(value.name)}): {cause}.")
    if reasons:
        raise ModelError(*reasons)
    return outputs


def _output(b: Builder, value: ValueInfoProto, result: Value) -> Tensor:
    if isinstance(result, list):
        raise Unsupported("it is a sequence; stack its tensors, or make each an output")
    code = value.type.tensor_type.elem_type
    if code == TensorProto.STRING and b.has_named_classes and result.dtype is DType.INT64:
        b.notes.append(f"The output {quoted(value.name)} is the index of the class. The class's name is its label.")
    elif code:
        require(_passable_type(code) is result.dtype, f"it is declared as {type_name(code)}, and is {result.dtype}")
    if result.name != value.name:
        result = b.copy(result, result.quantization)
        result.name = value.name
    return result


def read_labels(graph: GraphProto) -> tuple[str, ...]:
    """The classes of a scikit-learn model, if they are a ZipMap's or have names."""
    names = {each.name: each.string_data for each in graph.initializer}
    for node in reversed(graph.node):
        fields = {each.name: each for each in node.attribute}
        if node.op_type == "ZipMap" and "classlabels_int64s" in fields:
            return tuple(map(str, fields["classlabels_int64s"].ints))
        texts = fields["classlabels_strings"].strings if "classlabels_strings" in fields else None
        if node.op_type == "ArrayFeatureExtractor" and node.input:
            texts = names.get(node.input[0])
        if texts:
            return tuple(text.decode(errors="replace") for text in texts)
    return ()
