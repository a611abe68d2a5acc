"""A model under construction."""

import numpy as np

from mcucc.formats import write_circle, write_tflite
from mcucc.formats.tflite.options import typed_options
from mcucc.formats.tflite.schema import load_schema
from mcucc.ir import ABSENT, DType, Graph, Model, Node, Quantization, Tensor
from mcucc.ir.options import CustomOptions
from mcucc.ops import OPERATORS

ACTIVATIONS = ["NONE", "RELU", "RELU6", "RELU_N1_TO_1"]


def options_of(op, **fields):
    """Typed options from the fields of a file, with the schema's defaults. An operator that no schema has is custom."""
    for schema in map(load_schema, ("tflite", "circle")):
        if op in schema.values["BuiltinOperator"]:
            name = schema.options_tables.get(op)
            table = schema.tables.get(name, {})
            assert fields.keys() <= table.keys(), f"{op} has no option {fields.keys() - table.keys()}"
            defaults = {key: () if field.is_vector else "" for key, field in table.items()}
            defaults |= schema.defaults(name) if name else {}
            return typed_options(op, defaults | fields)
    return CustomOptions(fields=fields)


class Net:
    def __init__(self, seed=0, circle=False):
        self.rng = np.random.default_rng(seed)
        self.inputs, self.nodes = [], []
        self.outputs = None  # by default, whatever nothing reads
        self.write = write_circle if circle else write_tflite
        self.count = 0

    def tensor(self, dtype, shape=(), scale=None, zero_point=None, **fields):
        """8- and 16-bit tensors get a random quantisation unless one is given. A scale of 0 gives none."""
        dtype = DType[str(dtype).upper()]
        if scale is None and dtype in (DType.INT8, DType.UINT8, DType.INT16):
            scale = self.rng.uniform(2, 12) / 256**dtype.itemsize
        if zero_point is None:
            zero_point = int(self.rng.integers(*dtype.limits)) if dtype in (DType.INT8, DType.UINT8) else 0
        self.count += 1
        quantization = Quantization.per_tensor(scale, zero_point) if scale else None
        return Tensor(f"t{self.count}", dtype, tuple(map(int, shape)), quantization, **fields)

    def input(self, dtype, shape, scale=None, zero_point=None):
        self.inputs.append(self.tensor(dtype, shape, scale, zero_point))
        return self.inputs[-1]

    def constant(self, data, scales=None, zero_point=0, axis=0):
        """Python's integers become int32, and its floats float32."""
        if not isinstance(data, np.ndarray | np.generic):
            data = np.array(data)
            data = data.astype({"i": np.int32, "f": np.float32}.get(data.dtype.kind, data.dtype))
        quantization = None
        if scales is not None:
            scales = tuple(np.atleast_1d(np.float32(scales)).tolist())
            quantization = Quantization(scales, (zero_point,) * len(scales), axis)
        self.count += 1
        return Tensor.constant(f"c{self.count}", np.asarray(data), quantization)

    def add(self, op, *inputs, output=None, like=None, **options):
        """Appends an operator and returns its output. None is an absent input, and a plain value a constant.

        `output` is a tensor or a list of them, with the right shapes. Without it there is one output, with the type
        and quantisation of `like`, or else the first input's type, and the shape that mcucc infers. TFLM trusts that
        shape, so only LiteRT or a stated `output` can show that it is wrong.
        """
        inputs = [ABSENT if x is None else x if isinstance(x, Tensor) else self.constant(x) for x in inputs]
        node = Node(op, inputs, output if isinstance(output, list) else [output], options_of(op, **options))
        if output is None:
            output = self.tensor((like or inputs[0]).dtype)
            output.quantization = like.quantization if like else output.quantization
            node.outputs = [output]
            shape = OPERATORS[op].shape(node)
            output.shape = tuple(map(int, shape[0] if isinstance(shape, list) else shape))
        self.nodes.append(node)
        return output

    def filtered(self, op, source, shape, *, like=None, per_channel=True, bias=True, **options):
        """CONV_2D, DEPTHWISE_CONV_2D or FULLY_CONNECTED with random weights, scaled so that outputs seldom clip."""
        axis = 3 if op == "DEPTHWISE_CONV_2D" else 0
        channels = shape[axis]
        gain = 1 / np.sqrt(np.prod(shape) / channels)
        if op != "FULLY_CONNECTED":
            options = {"padding": "SAME", "stride_h": 1, "stride_w": 1, **options}
        if source.dtype is DType.FLOAT32:
            weights = self.constant(np.float32(self.rng.normal(0, gain, shape)))
            offsets = self.constant(np.float32(self.rng.normal(0, 0.5, channels)))
        else:
            scales = self.rng.uniform(0.3, 1, channels if per_channel else 1) * gain / 100
            weights = self.constant(self.rng.integers(-127, 128, shape, dtype=np.int8), scales, axis=axis)
            values = self.rng.normal(0, 0.5, channels) / (scales * source.scale)
            kind = np.int64 if source.dtype is DType.INT16 else np.int32
            offsets = self.constant(values.astype(kind), np.float32(scales) * np.float32(source.scale))
        return self.add(op, source, weights, offsets if bias else None, like=like, **options)

    def filtered_by(self, op, source, weights, bias, gains, zero_point=0, **options):
        """An int8 convolution with these very numbers. With an input scale of 1, `gains` are the real multipliers."""
        is_depthwise, gains = op == "DEPTHWISE_CONV_2D", np.broadcast_to(gains, len(bias))
        options = {"padding": "VALID", "stride_h": 1, "stride_w": 1, **options}
        constants = self.constant(np.int8(weights), gains, axis=3 * is_depthwise), self.constant(np.int32(bias), gains)
        return self.add(op, source, *constants, like=self.tensor("int8", (), 1.0, zero_point), **options)

    def pooled(self, op, source, size=None, stride=1, padding="VALID"):
        """By default, the window is the whole image."""
        height, width = size or source.shape[1:3]
        window = {"filter_height": height, "filter_width": width, "stride_h": stride, "stride_w": stride}
        return self.add(op, source, like=source, padding=padding, **window)

    def graph(self):
        read = {tensor for node in self.nodes for tensor in node.inputs}
        unread = [tensor for node in self.nodes for tensor in node.outputs if tensor not in read]
        return Graph(self.inputs, self.outputs or unread, self.nodes)

    def file(self):
        return self.write(Model([self.graph()]))
