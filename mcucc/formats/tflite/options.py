"""Converts between the fields of the schema's option tables and the Graph's typed options."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any

from mcucc.formats.tflite.schema import Document
from mcucc.ir import Node
from mcucc.ir import options as typed

_OPERATORS: dict[type[typed.NodeOptions], str] = {
    typed.ActivationOptions: "ADD SUB MUL DIV L2_NORMALIZATION",
    typed.AxisOptions: "ONE_HOT UNPACK",
    typed.BlockOptions: "DEPTH_TO_SPACE SPACE_TO_DEPTH",
    typed.BucketizeOptions: "BUCKETIZE",
    typed.CompositeOptions: "STABLEHLO_COMPOSITE",
    typed.ConcatenationOptions: "CONCATENATION PACK",
    typed.ConvolutionOptions: "CONV_2D DEPTHWISE_CONV_2D TRANSPOSE_CONV CONV_3D CONV_3D_TRANSPOSE",
    typed.CumulativeSumOptions: "CUMSUM",
    typed.FakeQuantOptions: "FAKE_QUANT",
    typed.FullyConnectedOptions: "FULLY_CONNECTED",
    typed.GatherOptions: "GATHER",
    typed.GeluOptions: "GELU",
    typed.GruOptions: "GRU",
    typed.LeakyReluOptions: "LEAKY_RELU",
    typed.LocalNormOptions: "LOCAL_RESPONSE_NORMALIZATION",
    typed.LshProjectionOptions: "LSH_PROJECTION",
    typed.LstmOptions: "LSTM UNIDIRECTIONAL_SEQUENCE_LSTM BIDIRECTIONAL_SEQUENCE_LSTM",
    typed.MatMulOptions: "BATCH_MATMUL",
    typed.MirrorPadOptions: "MIRROR_PAD",
    typed.NormOptions: "INSTANCE_NORM RMS_NORM",
    typed.PoolOptions: "AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D",
    typed.RecurrentOptions: "RNN UNIDIRECTIONAL_SEQUENCE_RNN BIDIRECTIONAL_SEQUENCE_RNN",
    typed.ReductionOptions: "MEAN SUM REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PROD",
    typed.ReshapeOptions: "RESHAPE",
    typed.ResizeOptions: "RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR",
    typed.ReverseSequenceOptions: "REVERSE_SEQUENCE",
    typed.RopeOptions: "ROPE",
    typed.SoftmaxOptions: "SOFTMAX",
    typed.SqueezeOptions: "SQUEEZE",
    typed.StridedSliceOptions: "STRIDED_SLICE",
    typed.SvdfOptions: "SVDF",
    typed.VariableOptions: "VAR_HANDLE",
}
_TYPES = {op: kind for kind, ops in _OPERATORS.items() for op in ops.split()}

# The schema's fields that have another name in the Graph.
_NAMES = {
    "adj_x": "transposes_left",
    "adj_y": "transposes_right",
    "align_corners": "aligns_corners",
    "approximate": "is_approximate",
    "asymmetric_quantize_inputs": "quantizes_inputs_asymmetrically",
    "batch_dim": "batch_axis",
    "composite_attributes": "attributes",
    "exclusive": "is_exclusive",
    "fused_activation_function": "activation",
    "half_pixel_centers": "has_half_pixel_centers",
    "keep_dims": "keeps_dims",
    "keep_num_dims": "keeps_dims",
    "max": "high",
    "merge_outputs": "merges_outputs",
    "min": "low",
    "narrow_range": "has_narrow_range",
    "new_shape": "shape",
    "num_bits": "bits",
    "offset": "ends_are_relative",
    "proj_clip": "projection_clip",
    "return_sequences": "returns_sequences",
    "reverse": "is_reversed",
    "seq_dim": "time_axis",
    "shared_name": "name",
    "squeeze_dims": "axes",
    "time_major": "is_time_major",
    "type": "kind",
}
# Each of these tuples is a field for each spatial axis. Only three-dimensional operators have the first of three.
_TUPLES = {
    "strides": ("stride_d", "stride_h", "stride_w"),
    "dilations": ("dilation_d_factor", "dilation_h_factor", "dilation_w_factor"),
    "window": ("filter_height", "filter_width"),
}
# The fields that only repeat what a node's tensors say. Interpreters need them, and the Graph does not keep them.
_IMPLIED: dict[str, Callable[[Node], object]] = {
    "depth_multiplier": lambda node: _channels(node, 1) // max(_channels(node, 0), 1),
    "in_data_type": lambda node: node.inputs[0].dtype.name,
    "num": lambda node: len(node.outputs),
    "num_splits": lambda node: len(node.outputs),
    "out_data_type": lambda node: node.output.dtype.name,
    "out_type": lambda node: node.output.dtype.name,
    "output_type": lambda node: node.output.dtype.name,
    "pot_scale_int16": lambda node: False,  # As in TFLM, scales that are powers of two get no arithmetic of their own.
    "values_count": lambda node: len(node.inputs),
}


def typed_options(op: str, table: Document) -> typed.NodeOptions:
    """`table` has every field of the builtin operator's option table."""
    values = {_NAMES.get(key, key): value for key, value in table.items()}
    for name, keys in _TUPLES.items():
        if items := tuple(table[key] for key in keys if key in table):
            values[name] = items
    values["has_int32_sums"] = table.get("quantized_bias_type") == "INT32"
    kind = _TYPES.get(op, typed.NodeOptions)
    return kind(**{each.name: values[each.name] for each in fields(kind) if each.name in values})


def options_table(node: Node, known: Mapping[str, object]) -> Document:
    """The values for those `known` fields of the node's option table that the node has something to say about."""
    options: dict[str, Any] = vars(node.options)
    if options.get("extra_padding", typed.NO_MARGINS) != typed.NO_MARGINS:
        raise ValueError(f"A file cannot hold the extra padding of {node.op}. Write a graph that is not rewritten.")
    table = {key: options[name] for key in known if (name := _NAMES.get(key, key)) in options}
    for name, keys in _TUPLES.items():
        table |= zip([key for key in keys if key in known], options.get(name, ()), strict=False)
    if options.get("has_int32_sums") and "quantized_bias_type" in known:
        table["quantized_bias_type"] = "INT32"
    if node.inputs and node.outputs:
        table |= {key: implied(node) for key, implied in _IMPLIED.items() if key in known}
    return table


def _channels(node: Node, index: int) -> int:
    operand = node.optional(index)
    return operand.shape[-1] if operand and operand.shape else 1
