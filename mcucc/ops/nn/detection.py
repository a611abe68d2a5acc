"""Non-maximum suppression, alone and as the last layer of an SSD detector."""

from __future__ import annotations

from collections.abc import Iterator

from mcucc.ir import DType, Node, Shape, Tensor
from mcucc.ir.step import Field, Kernel, Read, Scratch, Step, Write
from mcucc.kernels.common.c_types import c_type, suffix
from mcucc.ops.core.operands import real_option, require_types, require_vector, whole_option
from mcucc.ops.core.operator import Operator, register
from mcucc.targets.target import Target
from mcucc.util.errors import require

F32, S32 = DType.FLOAT32, DType.INT32
DETECTOR_TYPES = (F32, DType.UINT8, DType.INT8)
BOX_BYTES = 16


def suppression_shapes(node: Node) -> list[Shape]:
    boxes, scores, most, *_ = node.inputs
    require_types(node, (F32, F32, S32, F32, F32, F32), (S32, F32, S32) if len(node.outputs) == 3 else (S32, S32))
    require(boxes.shape[1:] == (4,) and boxes.size, f"its boxes are {boxes}, and must be [N,4]")
    require_vector(scores, "input 1", boxes.shape[0])
    for index, tensor in enumerate(node.inputs[2:], 2):
        require(tensor.size == 1, f"input {index} is {tensor}, and must be one value")
    return [*[(most.value.item(),)] * (len(node.outputs) - 1), ()]


def lower_suppression(node: Node, target: Target) -> Iterator[Step]:
    boxes, scores, _, overlap, least, *sigma = node.inputs
    count, most = scores.size, node.output.size
    soft = (Read(sigma[0]), Write(node.outputs[1])) if sigma else (None, None)
    results = Write(node.output), Write(node.outputs[-1])
    yield Step(
        Kernel("portable/nn/non_max_suppression", stack=224),
        {"count": count, "most": most},
        (*map(Read, (boxes, scores, overlap, least)), *results, *soft, Scratch(scores.nbytes)),
        cycles=60 * count * min(most, count) + 10 * most,
    )


def detector_shapes(node: Node) -> list[Shape]:
    boxes, scores, anchors = node.inputs
    require_types(node, (None, None, boxes.dtype), [F32] * 4)
    require(scores.dtype in DETECTOR_TYPES, f"its scores are {scores.dtype}, and must be float32, uint8 or int8")
    fits = boxes.rank == scores.rank == 3 and boxes.shape[2] >= 4 and boxes.size and scores.size
    fits = fits and boxes.shape[:2] == scores.shape[:2] == (1, *anchors.shape[:1]) and anchors.shape[1:] == (4,)
    require(fits, "it needs boxes [1,N,4], scores [1,N,CLASSES] and anchors [N,4]")
    require(not any(each.is_per_channel for each in node.inputs), "it needs one scale")
    count = whole_option(node, "max_detections", 1) * whole_option(node, "max_classes_per_detection", 1)
    return [(1, count, 4), (1, count), (1, count), (1,)]


def real_values(tensor: Tensor) -> Field:
    return (1.0, 0.0) if tensor.dtype is F32 else (tensor.scale, float(tensor.zero_point))


def lower_detector(node: Node, target: Target) -> Iterator[Step]:
    boxes, scores, anchors = node.inputs
    count, columns = scores.shape[1:]
    classes = whole_option(node, "num_classes", max(columns - 1, 1), columns)
    most, regular = whole_option(node, "max_detections"), whole_option(node, "use_regular_nms", 0, 1, default=0)
    picks = min(most, whole_option(node, "detections_per_class", 1, default=100)) if regular else most
    params: dict[str, Field] = {
        "count": count,
        "box_columns": boxes.shape[2],
        "score_columns": columns,
        "classes": classes,
        "most": most,
        "classes_per_box": whole_option(node, "max_classes_per_detection"),
        "picks": picks,
        "by_class": regular,
        "least_score": real_option(node, "nms_score_threshold"),
        "most_overlap": real_option(node, "nms_iou_threshold", 0, 1),
        "scales": tuple(real_option(node, f"{axis}_scale", 1e-30) for axis in "yxhw"),
        "boxes": real_values(boxes),
        "scores": real_values(scores),
        "anchors": real_values(anchors),
    }
    variant = "_".join(dict.fromkeys(map(suffix, (boxes.dtype, scores.dtype))))
    bindings = {"Box": c_type(boxes.dtype), "Score": c_type(scores.dtype)}
    yield Step(
        Kernel("portable/nn/detection", variant, bindings, stack=320),
        params,
        (*map(Read, node.inputs), *map(Write, node.outputs), Scratch(4 * count), Scratch(BOX_BYTES * picks)),
        cycles=10 * count * (classes + 3 * picks * (classes if regular else 1)),
    )


register(
    *(
        Operator(
            name=f"NON_MAX_SUPPRESSION_V{version}",
            types=(F32,),
            inputs=version + 1,
            outputs=version - 2,
            constants=(2,),
            keeps_type=False,
            note="Of boxes with equal scores, the first is taken first",
            shape=suppression_shapes,
            lower=lower_suppression,
        )
        for version in (4, 5)
    ),
    Operator(
        name="TFLite_Detection_PostProcess",
        is_custom=True,
        types=DETECTOR_TYPES,
        inputs=3,
        outputs=4,
        keeps_type=False,
        rescales=True,
        note="Several classes to a box are laid out as in LiteRT",
        difference="TFLM leaves unused results unset. mcucc writes 0",
        shape=detector_shapes,
        lower=lower_detector,
    ),
)
