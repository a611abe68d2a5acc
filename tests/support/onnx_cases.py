"""ONNX's own tests of its operators, as files that mcucc can take."""

import re
import warnings

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.backend.test.case.node import collect_testcases

import mcucc
from mcucc.passes import prepare


def node_cases():
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        return collect_testcases()


def as_array(value):
    return numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value)


def with_constants(case, count):
    """The case's file, with all but its first `count` inputs as constants."""
    model = onnx.ModelProto.FromString(case.model.SerializeToString())
    for declared, value in list(zip(model.graph.input, case.data_sets[0][0], strict=False))[count:]:
        if declared.type.HasField("tensor_type"):
            tensor = model.graph.initializer.add()
            tensor.CopyFrom(value if isinstance(value, onnx.TensorProto) else numpy_helper.from_array(as_array(value)))
            tensor.name = declared.name
    return model.SerializeToString()


def resolved(case):
    """Its graph, or why it is refused. Inputs become constants, from the last on, while a refusal asks for that."""
    for count in reversed(range(len(case.model.graph.input) + 1)):
        try:
            graph = mcucc.load(with_constants(case, count)).graphs[0].copy()
            shapes = zip(graph.inputs, case.data_sets[0][0], strict=False)
            prepare(graph, input_shapes={t.name: np.shape(x) for t, x in shapes if t.dynamic_axes}, rewrite=False)
            return graph
        except mcucc.ModelError as error:
            refusal = str(error)
            if not re.search("run time|compile time|constant", refusal):
                break
    return refusal
