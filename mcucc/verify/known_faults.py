"""Where an interpreter runs a model and gets it wrong, so that mcucc is not blamed for being right."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from mcucc.ir import DType, Graph, Node
from mcucc.ir.options import CustomOptions, RecurrentOptions
from mcucc.ir.tensor import without_ones
from mcucc.ops.control.decode import has_tables_unlike_scales
from mcucc.ops.core.fused import fused_activation
from mcucc.ops.core.operands import has_int16_zero_point
from mcucc.ops.elementwise.activations import has_usual_output
from mcucc.ops.signal.streams import framing
from mcucc.passes.resolve.resolver import resolve
from mcucc.verify.detections import final_detectors
from mcucc.verify.interpreters import LITERT, LITERT_OPTIMISED, TFLM, Interpreter

QUANTISED = (DType.INT8, DType.INT16)
# The fixed-point rescaling overflows from about these input scales on.
HUGE_SCALES = {DType.INT8: 8.0, DType.INT16: 5.3}


@dataclass(frozen=True)
class Fault:
    interpreters: tuple[Interpreter, ...]
    ops: tuple[str, ...]
    applies: Callable[[Node], object]
    effect: str


def _has_zero_point(node: Node) -> bool:
    return any(tensor.zero_point for tensor in node.inputs)


def _has_int16_zero_points(node: Node) -> bool:
    return has_int16_zero_point(node.inputs[0]) or has_int16_zero_point(node.output)


def _changes_quantization(node: Node) -> bool:
    return node.output.dtype in QUANTISED and node.output.quantization != node.inputs[0].quantization


def _pads(node: Node) -> bool:
    return bool(node.output.zero_point and node.inputs[2].value.any())


def _has_huge_scale(node: Node) -> bool:
    return node.inputs[0].scale >= HUGE_SCALES.get(node.inputs[0].dtype, float("inf"))


def _has_unusual_output(node: Node) -> bool:
    return node.output.dtype is DType.INT8 and not has_usual_output(node)


def _has_small_quotients(node: Node) -> bool:
    """A quotient under half a step makes the interpreters shift by more than 31 bits."""
    (dividend, divisor), output = node.inputs, node.output
    if not (dividend.scale and divisor.scale and output.scale):
        return False
    largest = int(abs(divisor.value.astype(int) - divisor.zero_point).max(initial=0)) if divisor.is_constant else 255
    return dividend.scale / (divisor.scale * output.scale) < 2.0 ** (largest.bit_length() - 2)


def _clamps_int32(node: Node) -> bool:
    return node.output.dtype is DType.INT32 and fused_activation(node) != "NONE"


def _merges_batches(node: Node) -> bool:
    options = node.options_as(RecurrentOptions)
    return options.merges_outputs and not options.is_time_major and node.inputs[0].shape[0] > 1


def is_hybrid(node: Node) -> bool:
    """Whether the node computes floats from quantised weights."""
    has_quantised_weights = any(each.is_constant and each.scale and each.dtype.itemsize == 1 for each in node.operands)
    only_dequantises = node.op in ("DEQUANTIZE", "TFLite_Detection_PostProcess")
    return has_quantised_weights and not only_dequantises and any(t.dtype is DType.FLOAT32 for t in node.outputs)


def _has_invalid_frames(node: Node) -> bool:
    how = framing(node)
    return how.wait > 0 or how.period > 1


FAULTS = (
    Fault((TFLM,), ("SignalFramer", "SignalStacker"), _has_invalid_frames, "it leaves invalid frames unset"),
    Fault(
        (TFLM, LITERT),
        ("TFLite_Detection_PostProcess",),
        lambda node: not node.options_as(CustomOptions).fields.get("use_regular_nms"),
        "it leaves unused results unset",
    ),
    Fault((TFLM,), ("SPACE_TO_BATCH_ND",), _pads, "it does not pad with the zero point"),
    Fault((TFLM, LITERT), ("ZEROS_LIKE",), lambda node: node.output.zero_point, "it writes 0 for the zero point"),
    Fault((TFLM,), ("RELU6",), _changes_quantization, "it ignores the output's scale"),
    Fault((TFLM,), ("ADD_N", "CUMSUM"), _has_zero_point, "it mishandles the zero point"),
    Fault((TFLM,), ("ADD",), _clamps_int32, "it ignores the fused activation"),
    Fault((TFLM, LITERT), ("DIV",), _has_small_quotients, "it gets quotients near zero wrong"),
    Fault((TFLM,), ("LOGISTIC", "TANH"), _has_unusual_output, "it ignores the output's scale"),
    Fault((TFLM,), ("GREATER",), lambda node: node.inputs[0].dtype is DType.INT16, "its int16 result is constant"),
    Fault((TFLM,), ("LOGISTIC", "TANH"), _has_huge_scale, "it overflows at this input scale"),
    Fault(
        (LITERT,),
        ("LOGISTIC", "TANH"),
        lambda node: node.inputs[0].dtype is DType.INT16 and _has_huge_scale(node),
        "it overflows at this input scale",
    ),
    Fault((TFLM,), ("CONV_2D", "DEPTHWISE_CONV_2D", "RELU6"), _has_int16_zero_points, "it ignores int16 zero points"),
    Fault((LITERT,), ("NEG",), _has_int16_zero_points, "it ignores int16 zero points"),
    Fault((TFLM,), ("TFLM_DECODE",), has_tables_unlike_scales, "it ignores the axis of the look-up tables"),
    Fault((LITERT,), ("BIDIRECTIONAL_SEQUENCE_LSTM",), _merges_batches, "its result is unrepeatable above batch 1"),
)


def litert_for(graph: Graph) -> Interpreter:
    """Returns the set of LiteRT's kernels to compare with.

    Its reference LOCAL_RESPONSE_NORMALIZATION leaves out the last element of the window, and its default one is right.
    """
    return LITERT_OPTIMISED if any(node.op == "LOCAL_RESPONSE_NORMALIZATION" for node in _nodes(graph)) else LITERT


def known_faults(graph: Graph) -> dict[Interpreter, str]:
    """Returns one fault of each interpreter that has any in this graph, in words that can follow its name."""
    graph, litert = graph.copy(), litert_for(graph)
    in_file = _nodes(graph)
    if flex := next((node for node in in_file if node.is_custom and node.op.startswith("Flex")), None):
        return dict.fromkeys(
            (TFLM, litert), f"cannot run {flex.origins[0]}, since Flex operators need TensorFlow itself"
        )
    nested = set(in_file) - set(graph.nodes)
    stored_shapes = {tensor: tensor.shape for node in in_file for tensor in node.outputs}
    hybrid = list(filter(is_hybrid, in_file))
    repaired = final_detectors(graph)
    resolve(graph, {})
    # Resolving folds some nodes, and rewrites those in loops whose shapes change from one trip to the next.
    kept = dict.fromkeys([*_nodes(graph), *(node for node in in_file if node.outputs and node.output.is_constant)])

    def has_stale_shape(node: Node) -> bool:
        varies = node in nested and node not in kept and any(tensor.dynamic_axes for tensor in node.outputs)
        return varies or any(
            without_ones(each.shape) != without_ones(stored_shapes.get(each, each.shape)) for each in node.outputs
        )

    found = [
        *((TFLM, node, "it trusts a stale shape in the file") for node in in_file if has_stale_shape(node)),
        *((TFLM, node, "it has no kernels for quantised weights in a float layer") for node in hybrid),
        *(
            (litert if interpreter is LITERT else interpreter, node, fault.effect)
            for node in kept
            for fault in FAULTS
            if node.op in fault.ops and fault.applies(node) and node not in repaired
            for interpreter in fault.interpreters
        ),
    ]
    return {
        interpreter: f"is known to be wrong in {node.origins[0] if node.origins else node.op}: {effect}"
        for interpreter, node, effect in reversed(found)
    }


def _nodes(graph: Graph) -> list[Node]:
    return [node for each in graph.walk() for node in each.nodes]
