"""Changes to a graph that leave its file readable, so that they reach the operators, the planner and the emitter."""

import math
from dataclasses import replace

import numpy as np

from mcucc.formats.tflite.options import options_table, typed_options
from mcucc.formats.tflite.schema import load_schema
from mcucc.ir import ABSENT, DType, Quantization
from mcucc.ir.options import CustomOptions
from mcucc.ops import OPERATORS
from support.net import options_of

SIZES = [0, 1, 1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 9, 16, 17, 33, 64, 257]
HUGE_SIZES = [4097, 65537, 1 << 20]
INTEGERS = [*range(-4, 9), 0, 1, 31, 32, 63, 64, 127, -128, 255, 32767, -32768, 1 << 16, 1 << 30, 2**31 - 1, -(2**31)]
SCALES = [0.0, 1e-45, 1e-30, 1e-9, 2**-15, 1 / 256, 1 / 128, 0.1, 0.5, 1.0, 3.0, 300.0, 1e9, 3e38]
REALS = [*SCALES, -1.0, -1e9, math.inf, -math.inf, math.nan]
COMMON_TYPES = [DType.INT8, DType.UINT8, DType.INT16, DType.INT32, DType.INT64, DType.FLOAT32, DType.BOOL]
TEXTS = ["", "*/ x /*", "a\\", "??/", "a\nb\r", "<script>", "[/red]", "Größe\u202e", "$x {{y}}", "\0"]
MAX_CONSTANT_SIZE = 1 << 16


def edit_graph(graph, rng, donor):
    """`donor` gives a graph that parts may be taken from."""
    graph = rng.choice(list(graph.walk()))
    if not graph.nodes or not graph.tensors() or rng.random() < 0.1:
        graft(graph, rng, donor())
    else:
        rng.choices(list(EDITS), list(EDITS.values()))[0](graph, rng)


def any_size(rng):
    return rng.choice(HUGE_SIZES if rng.random() < 0.03 else SIZES)


def any_type(rng):
    return rng.choice(COMMON_TYPES if rng.random() < 0.8 else list(DType))


def source(graph, rng):
    """Mostly an input or a constant, since the others' shapes are inferred."""
    written = graph.producers() if rng.random() < 0.9 else {}
    return rng.choice([tensor for tensor in graph.tensors() if tensor not in written] or graph.tensors())


def set_shape(tensor, shape):
    if tensor.data is not None:
        if math.prod(shape) > MAX_CONSTANT_SIZE:
            return
        tensor.data = np.resize(tensor.data, shape)
    tensor.shape = tuple(shape)
    if (each := tensor.quantization) and len(each.scales) > 1 and each.axis < len(shape):
        count = min(shape[each.axis], MAX_CONSTANT_SIZE)
        tensor.quantization = Quantization(np.resize(each.scales, count), np.resize(each.zero_points, count), each.axis)


def set_type(tensor, dtype):
    tensor.dtype = dtype
    if tensor.data is not None:
        tensor.data = tensor.data.real.astype(dtype.numpy)
    if dtype in (DType.INT8, DType.UINT8, DType.INT16):
        tensor.quantization = Quantization.per_tensor(tensor.scale or 0.05)


def resize(graph, rng):
    tensor = source(graph, rng)
    shape, at = list(tensor.shape), rng.randint(0, tensor.rank)
    shape[at : at + rng.choice([0, 1, 1, 1])] = [any_size(rng)] * rng.choice([0, 1, 1, 1])
    set_shape(tensor, shape)


def resize_everywhere(graph, rng):
    old, new = rng.choice(source(graph, rng).shape or [1]), any_size(rng)
    for tensor in graph.tensors():
        set_shape(tensor, [new if size == old else size for size in tensor.shape])


def retype(graph, rng):
    set_type(rng.choice(graph.tensors()), any_type(rng))


def retype_everywhere(graph, rng):
    old, new = rng.choice(graph.tensors()).dtype, any_type(rng)
    for tensor in graph.tensors():
        if tensor.dtype is old:
            set_type(tensor, new)


def requantize(graph, rng):
    tensor = rng.choice(graph.tensors())
    axis = rng.randrange(tensor.rank or 1)
    count = min(tensor.shape[axis], 300) if tensor.rank and rng.random() < 0.2 else 1
    scales = [rng.choice(SCALES) if rng.random() < 0.7 else tensor.scale for _ in range(count)]
    zero_points = [rng.choice(INTEGERS) if rng.random() < 0.3 else tensor.zero_point for _ in range(count)]
    chosen = Quantization(scales, zero_points, axis) if rng.random() < 0.9 else None
    for each in [each for each in graph.tensors() if each.dtype is tensor.dtype] if rng.random() < 0.2 else [tensor]:
        each.quantization = chosen


def change_values(graph, rng):
    tensor = source(graph, rng)
    if tensor.data is not None and tensor.data.size:
        values = tensor.data.flatten()
        value = np.array(rng.choice(REALS if values.dtype.kind in "fc" else [*INTEGERS, 2**63 - 1, -(2**63)]))
        values[rng.randrange(values.size) if rng.random() < 0.7 else slice(None)] = value.astype(values.dtype)
        tensor.data = values.reshape(tensor.data.shape)


def stored_options(node):
    """The node's options as a file has them, and the schema's description of each."""
    if node.is_custom:
        return dict(node.options.fields), {}
    schema = load_schema("circle")
    fields = schema.tables.get(schema.options_tables.get(node.op), {})
    return options_table(node, fields), fields


def change_option(graph, rng):
    node = rng.choice(graph.nodes)
    options, fields = stored_options(node)
    if not options:
        return
    key = rng.choice(sorted(options))
    value, field = options[key], fields.get(key)
    if node.is_custom:
        value = rng.choice([value] * 9 + [0.0, (), "", None])
    if field and field.enum:
        value = rng.choice([*load_schema("circle").values[field.enum], 99])
    elif isinstance(value, tuple):
        value = tuple(rng.choice(INTEGERS) for _ in range(rng.randrange(5)))
    elif isinstance(value, bool):
        value = not value
    elif value is not None:
        value = rng.choice({int: INTEGERS, float: REALS}.get(type(value), TEXTS))
    options[key] = value
    node.options = CustomOptions(fields=options) if node.is_custom else typed_options(node.op, options)


def change_operator(graph, rng):
    node = rng.choice(graph.nodes)
    fitting = [op for op in OPERATORS.values() if 0 <= len(node.inputs) - op.inputs <= op.optional_inputs]
    operator, schema = rng.choice(fitting or list(OPERATORS.values())), load_schema("tflite")
    fields = schema.tables.get(schema.options_tables.get(operator.name), {})
    options, _ = stored_options(node)
    kept = {key: value for key, value in options.items() if key in fields}
    node.op = operator.name
    node.options = CustomOptions(fields=options) if operator.is_custom else options_of(node.op, **kept)


def rewire(graph, rng):
    index = rng.randrange(len(graph.nodes))
    node, later = graph.nodes[index], {tensor for node in graph.nodes[index:] for tensor in node.outputs}
    tensor = rng.choice([ABSENT, *(tensor for tensor in graph.tensors() if tensor not in later)])
    at = rng.randint(0, len(node.inputs))
    node.inputs[at : at + rng.choice([0, 1, 1, 1])] = [tensor] * rng.choice([0, 1, 1, 1, 1])


def change_role(graph, rng):
    """Among input, constant and variable."""
    tensor, role = source(graph, rng), rng.choice(["input", "constant", "constant", "variable"])
    graph.inputs = [each for each in graph.inputs if each is not tensor] + [tensor] * (role == "input")
    tensor.is_variable = role == "variable"
    if role == "input":
        tensor.data = None
    elif tensor.data is None and tensor.size <= MAX_CONSTANT_SIZE:
        tensor.data = (np.arange(tensor.size) * rng.choice(INTEGERS) % 7).astype(tensor.dtype.numpy)


def change_ends(graph, rng):
    tensor, node = rng.choice(graph.tensors()), rng.choice(graph.nodes)
    match rng.randrange(8):
        case 0:
            node.outputs.append(replace(tensor, data=None))
        case 1:
            node.outputs = node.outputs[:-1]
        case 2:
            node.intermediates = node.intermediates[:-1]
        case 3:
            graph.outputs = graph.outputs[1:]
        case 4:
            tensor.name, tensor.dynamic_axes = rng.choice(TEXTS), (rng.randrange(3),) * rng.randrange(2)
        case 5:
            is_variable, dtype = rng.random() < 0.5, any_type(rng)
            data = None if is_variable else np.ones(2, dtype.numpy)
            graph.outputs.append(replace(tensor, dtype=dtype, shape=(2,), data=data, is_variable=is_variable))
        case _:
            graph.outputs.append(tensor)


def graft(graph, rng, other):
    """The other graph follows this one, and takes a tensor of it as an input."""
    names = {}
    if other.inputs and graph.tensors():
        wanted = rng.choice(other.inputs)
        alike = [each for each in graph.producers() if (each.dtype, each.rank) == (wanted.dtype, wanted.rank)]
        names[wanted] = given = rng.choice(alike or graph.outputs or graph.tensors())
        graph.outputs = [each for each in graph.outputs if each is not given]
        sizes = {old: new for old, new in zip(wanted.shape[::-1], given.shape[::-1], strict=False) if old > 1}
        for tensor in other.tensors():
            set_shape(tensor, [sizes.get(size, size) for size in tensor.shape])
            if tensor.dtype is wanted.dtype and not tensor.is_constant and tensor.dtype is not given.dtype:
                set_type(tensor, given.dtype)
            if tensor.quantization == wanted.quantization and tensor is not wanted and tensor.dtype is given.dtype:
                tensor.quantization = given.quantization
    for node in other.nodes:
        node.inputs = [names.get(tensor, tensor) for tensor in node.inputs]
    graph.inputs += [tensor for tensor in other.inputs if tensor not in names]
    graph.nodes += other.nodes
    graph.outputs += [names.get(tensor, tensor) for tensor in other.outputs]


EDITS = {
    resize: 5,
    resize_everywhere: 3,
    retype: 2,
    retype_everywhere: 2,
    requantize: 4,
    change_values: 4,
    change_option: 4,
    change_operator: 2,
    rewire: 2,
    change_role: 2,
    change_ends: 2,
}
