"""Changes an ONNX file: its operators, attributes, wiring, constants, shapes, types and opset, or any field at all."""

import numpy as np
import onnx
from google.protobuf.message import Message
from onnx import defs, helper, numpy_helper

from fuzz.graph_edits import INTEGERS, REALS, TEXTS
from mcucc.formats.onnx.listing import onnx_operators
from mcucc.formats.onnx.protos import all_graphs

TYPES = ["float32", "float32", "int64", "int64", "int32", "int8", "uint8", "bool", "float16", "float64", "uint64"]


def edit_onnx(file, rng, donors):
    model = onnx.load_from_string(file)
    for _ in range(rng.choice([1, 1, 1, 2, 2, 4])):
        graph = rng.choice([model.graph, *all_graphs(model.graph.node)])
        if rng.random() < 0.1:
            append(model, onnx.load_from_string(rng.choice(donors)))
        else:
            rng.choice(EDITS)(model, graph, rng)
    return model.SerializeToString()


def integer(rng):
    return rng.randint(-2, 5) if rng.random() < 0.8 else int(np.clip(rng.choice(INTEGERS), -(2**63), 2**63 - 1))


def append(model, other):
    """The other model's first input is this one's first output."""
    other = onnx.compose.add_prefix(other, f"{len(model.graph.node)}/")
    model.graph.node.append(helper.make_node("Identity", [model.graph.output[0].name], [other.graph.input[0].name]))
    model.graph.node.extend(other.graph.node)
    model.graph.input.extend(other.graph.input[1:])
    model.graph.initializer.extend(other.graph.initializer)
    model.graph.output[0].CopyFrom(other.graph.output[0])


def change_operator(model, graph, rng):
    node, operator = rng.choice(graph.node), rng.choice(onnx_operators())
    node.op_type, node.domain = operator.name, operator.domain
    del node.attribute[:]


def change_attribute(model, graph, rng):
    node = rng.choice(graph.node)
    name, known = rng.choice(sorted(defs.get_schema(node.op_type, node.domain).attributes.items()))
    old = next((each for each in node.attribute if each.name == name), onnx.AttributeProto())
    if old.name:
        node.attribute.remove(old)
    if not (old.ints or old.floats):
        old = helper.make_attribute(name, [1] * rng.randint(1, 4)) if known.type.name == "INTS" else old
    if values := old.ints or old.floats:
        at = rng.randrange(len(values))
        values[at : at + rng.choice([0, 1, 1, 1])] = [integer(rng)] * rng.choice([0, 1, 1, 1])
        node.attribute.append(old)
    elif known.type.name in ("INT", "FLOAT", "STRING"):
        choices = {"INT": integer(rng), "FLOAT": float(rng.choice(REALS)), "STRING": rng.choice(["SAME_LOWER", *TEXTS])}
        node.attribute.append(helper.make_attribute(name, choices[known.type.name]))


def rewire(model, graph, rng):
    node = rng.choice(graph.node)
    names = [each.name for each in (*graph.input, *graph.initializer)] + [each.output[0] for each in graph.node]
    at = rng.randint(0, len(node.input))
    node.input[at : at + rng.randrange(2)] = rng.choices(["", *names], k=rng.choice([0, 1, 1]))


def change_constant(model, graph, rng):
    tensor = rng.choice(graph.initializer)
    values = numpy_helper.to_array(tensor).copy()
    if (choice := rng.random()) < 0.6:
        number = rng.choice(REALS) if values.dtype.kind == "f" else integer(rng)
        values.flat[rng.randrange(values.size)] = np.array(number).astype(values.dtype)
    elif choice < 0.85:
        values = np.resize(values, [rng.randrange(5) for _ in range(rng.choice([values.ndim, rng.randrange(5)]))])
    else:
        values = values.astype(rng.choice(TYPES))
    tensor.CopyFrom(numpy_helper.from_array(values, tensor.name))


def change_input(model, graph, rng):
    kind = rng.choice(graph.input).type.tensor_type
    if (choice := rng.random()) < 0.5:
        rng.choice(kind.shape.dim).dim_value = integer(rng)
    elif choice < 0.65:
        kind.shape.dim.add().dim_value = rng.randint(1, 3)
    elif choice < 0.8:
        del kind.shape.dim[-1:]
    else:
        kind.elem_type = helper.np_dtype_to_tensor_dtype(np.dtype(rng.choice(TYPES)))
        for output in graph.output:
            output.ClearField("type")


def change_opset(model, graph, rng):
    rng.choice(model.opset_import).version = rng.randint(6, defs.onnx_opset_version())


def change_any_field(model, graph, rng):
    message = rng.choice(list(messages_in(model)))
    field = rng.choice(message.DESCRIPTOR.fields)
    text = rng.choice(TEXTS)
    value = {field.TYPE_STRING: text, field.TYPE_BYTES: text.encode()}.get(field.type, integer(rng))
    if rng.random() < 0.4:
        message.ClearField(field.name)
    elif not field.is_repeated:
        setattr(message, field.name, value)
    elif field.message_type:
        getattr(message, field.name).add()
    else:
        getattr(message, field.name).append(value)


def messages_in(message):
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for each in [value] if isinstance(value, Message) else value:
                yield from messages_in(each)


EDITS = [
    change_operator,
    rewire,
    change_opset,
    change_any_field,
    *[change_attribute, change_constant, change_input] * 2,
]
