"""Builds small ONNX files. `MODELS` has the forms that exporters write and that ONNX's own tests leave out."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper


class OnnxNet:
    """Each method that adds something returns its name. An array or a number as an operand becomes a constant."""

    def __init__(self, opset=18):
        self.opset, self.rng = opset, np.random.default_rng(1)
        self.inputs, self.constants, self.nodes = [], [], []

    def input(self, *shape, dtype=TensorProto.FLOAT):
        self.inputs.append(helper.make_tensor_value_info(f"in{len(self.inputs)}", dtype, shape))
        return self.inputs[-1].name

    def random(self, *shape):
        return self.rng.uniform(-0.5, 0.5, shape).astype(np.float32)

    def bytes(self, *shape):
        return self.rng.integers(-127, 128, shape).astype(np.int8)

    def add(self, op, *operands, outputs=1, **attributes):
        names = [f"{op}{len(self.nodes)}_{index}" for index in range(outputs)]
        self.nodes.append(
            helper.make_node(op, map(self._name, operands), names, f"node{len(self.nodes)}", **attributes)
        )
        return names[0] if outputs == 1 else names

    def _name(self, operand):
        if isinstance(operand, str):
            return operand
        array = np.array(operand, np.float32 if isinstance(operand, float) else None)
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def rounded(self, x, scale, zero_point):
        return self.add("DequantizeLinear", self.add("QuantizeLinear", x, scale, zero_point), scale, zero_point)

    def model(self, *outputs):
        graph = helper.make_graph(self.nodes, "net", self.inputs, map(helper.make_empty_tensor_value_info, outputs))
        graph.initializer.extend(self.constants)
        opsets = {"": self.opset, "ai.onnx.ml": 3, "com.microsoft": 1}
        return helper.make_model(
            graph, ir_version=9, opset_imports=[helper.make_opsetid(*each) for each in opsets.items()]
        )

    def file(self, *outputs):
        return self.model(*outputs).SerializeToString()


def convolutions():
    """The image is as wide as it is deep, so that no shape tells its layout."""
    net = OnnxNet()
    x = net.input("batch", 4, 4, 4)
    first = net.add("Relu", net.add("Conv", x, net.random(4, 4, 3, 3), net.random(4), pads=[1, 1, 1, 1]))
    second = net.add("Conv", first, net.random(4, 1, 3, 3), group=4, pads=[0, 2, 2, 0])
    pooled = net.add("MaxPool", net.add("Add", first, second), kernel_shape=[2, 2], strides=[2, 2])
    return net.file(net.add("Gemm", net.add("Flatten", pooled), net.random(3, 16), net.random(3), transB=1))


def qdq():
    net = OnnxNet()
    x = net.rounded(net.input(1, 3, 6, 6), 1 / 128, np.uint8(128))
    filters = net.add("DequantizeLinear", net.bytes(4, 3, 3, 3), net.random(4) / 500 + 0.003, axis=0)
    y = net.rounded(net.add("Relu", net.add("Conv", x, filters, pads=[1, 1, 1, 1], strides=[2, 2])), 0.01, np.uint8(0))
    y = net.rounded(net.add("Mul", y, net.rounded(net.add("Sigmoid", y), 0.004, np.uint8(0))), 0.01, np.uint8(0))
    product = net.add("MatMul", net.add("Flatten", y), net.add("DequantizeLinear", net.bytes(36, 5), 0.002))
    return net.file(net.rounded(net.add("Add", product, net.random(5)), 0.02, np.uint8(120)))


def qoperator():
    """Its products are large enough for ONNX Runtime to saturate them on some processors."""
    net = OnnxNet()
    source, weights, result = (1 / 128, np.uint8(128)), (0.004, np.int8(0)), (0.04, np.uint8(128))
    x = net.add("QuantizeLinear", net.input(1, 8, 5, 5), *source)
    y = net.add("QLinearConv", x, *source, net.bytes(4, 8, 3, 3), *weights, *result, np.arange(4, dtype=np.int32) * 999)
    y = net.add("QLinearAdd", y, *result, y, *result, 0.08, np.uint8(100), domain="com.microsoft")
    return net.file(net.add("DequantizeLinear", y, 0.08, np.uint8(100)))


def recurrent():
    net = OnnxNet()
    x, states = net.input(4, 2, 3), [net.input(2, 2, 5) for _ in range(2)]
    weights = net.random(2, 20, 3), net.random(2, 20, 5), net.random(2, 40)
    lstm = net.add("LSTM", x, *weights, "", *states, hidden_size=5, direction="bidirectional", outputs=3)
    gru = net.add("GRU", x, net.random(1, 6, 3), net.random(1, 6, 2), hidden_size=2, linear_before_reset=1)
    return net.file(*lstm, gru)


def classical():
    """A tree with named classes and a ZipMap, and support vector machines for two and for three classes."""
    net, names = OnnxNet(), {"classlabels_strings": ["idle", "walk */", "run"]}
    x = net.add("Scaler", net.input("batch", 2), offset=[0.1, 0.2], scale=[2.0, 3.0], domain="ai.onnx.ml")
    nodes = {
        "treeids": [0] * 5,
        "nodeids": [0, 1, 2, 3, 4],
        "featureids": [0, 0, 1, 0, 0],
        "modes": ["BRANCH_LEQ", "LEAF", "BRANCH_LEQ", "LEAF", "LEAF"],
        "values": [-0.5, 0.0, 0.1, 0.0, 0.0],
        "truenodeids": [1, 0, 3, 0, 0],
        "falsenodeids": [2, 0, 4, 0, 0],
    }
    votes = {"treeids": [0] * 3, "nodeids": [1, 3, 4], "ids": [0, 1, 2], "weights": [0.9, 0.8, 0.7]}
    tree = {f"nodes_{key}": each for key, each in nodes.items()} | {f"class_{key}": each for key, each in votes.items()}
    label, scores = net.add("TreeEnsembleClassifier", x, outputs=2, domain="ai.onnx.ml", **tree, **names)
    outputs = []
    for classes, pairs in ((2, 1), (3, 3)):
        machine = {"coefficients": net.random((classes - 1) * 2 * classes), "rho": net.random(pairs) / 9}
        machine |= {"support_vectors": net.random(4 * classes) * 4, "vectors_per_class": [2] * classes}
        machine |= {"classlabels_ints": [3, 5, 7][:classes], "kernel_type": "RBF", "kernel_params": [0.5, 0.0, 3.0]}
        outputs += net.add("SVMClassifier", x, outputs=2, domain="ai.onnx.ml", **machine)
    return net.file(*outputs, label, net.add("ZipMap", scores, domain="ai.onnx.ml", **names))


MODELS = {make.__name__: make for make in (convolutions, qdq, qoperator, recurrent, classical)}
