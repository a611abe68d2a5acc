"""Front ends and heads. Each is a Graph, which `attach` joins to the model's before any rewrite.

So it shares the model's arena, its streaming, its checker and its estimate, and no later stage knows of it.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from mcucc.ir import DType, Graph, Node, Tensor, like
from mcucc.ir.attachments import Attachment, Attachments
from mcucc.passes.resolve.resolver import resolve
from mcucc.sensors.audio.front_end import audio_front_end
from mcucc.sensors.audio.recipe import Recipe
from mcucc.sensors.audio.recipe_file import read_recipe
from mcucc.sensors.audio.word_detector import word_detector
from mcucc.sensors.camera import camera_front_end, camera_placement
from mcucc.sensors.detector import detection_head
from mcucc.sensors.options import SensorOptions
from mcucc.util.errors import UsageError


def attach(graph: Graph, options: SensorOptions, labels: Sequence[str] = ()) -> Attachments:
    """Changes a resolved graph. A front end's inputs replace its first input, and a head's outputs all its outputs."""
    if options.audio is None and options.camera is None and options.decode is None:
        return Attachments()
    if not graph.inputs:
        raise UsageError("The model has no input for a sensor's data.")
    quantize, producers = _first_quantize(graph), graph.producers()
    fed = quantize.output if quantize else graph.inputs[0]
    results = [_before_dequantize(tensor, producers) for tensor in graph.outputs]
    if options.audio is None:
        image = replace(like(fed), file_axes=graph.inputs[0].file_axes)
        attachments = Attachments(_front_end(like(fed), options), _head(image, list(map(like, results)), options))
    else:
        attachments = _for_sound(graph, like(fed), read_recipe(options.audio), options.threshold, labels)
    if attachments.front_end:
        part = _resolved_copy(attachments.front_end)
        graph.nodes = [*_rewired(part, {part.outputs[0]: fed}), *(node for node in graph.nodes if node is not quantize)]
        graph.inputs = [*part.inputs, *graph.inputs[1:]]
    if attachments.head:
        part = _resolved_copy(attachments.head)
        graph.nodes += _rewired(part, dict(zip(part.inputs, results, strict=True)))
        graph.outputs = part.outputs
    if attachments.words:
        part = _resolved_copy(attachments.words)
        graph.nodes += _rewired(part, {part.inputs[0]: graph.outputs[0]})
        graph.outputs = [*graph.outputs, *part.outputs]
    return attachments


def _for_sound(
    graph: Graph, fed: Tensor, recipe: Recipe, threshold: float | None, labels: Sequence[str]
) -> Attachments:
    front_end = audio_front_end(graph, fed, recipe)
    detector = replace(recipe.detector, threshold=threshold or recipe.detector.threshold)
    return Attachments(front_end, words=word_detector(graph, front_end.framing, detector, labels))


def _front_end(fed: Tensor, options: SensorOptions) -> Attachment | None:
    return None if options.camera is None else camera_front_end(fed, options)


def _head(fed: Tensor, results: list[Tensor], options: SensorOptions) -> Attachment | None:
    if options.decode is None:
        return None
    return detection_head(fed, results, options, *camera_placement(fed, options))


def _first_quantize(graph: Graph) -> Node | None:
    """The only reader of a float input, if it quantises it. A front end can then skip the floats."""
    first = graph.inputs[0]
    readers = [node for node in graph.nodes if first in node.inputs]
    is_only = [node.op for node in readers] == ["QUANTIZE"] and first not in graph.outputs
    return readers[0] if is_only and first.dtype is DType.FLOAT32 else None


def _before_dequantize(output: Tensor, producers: Mapping[Tensor, Node]) -> Tensor:
    node = producers.get(output)
    return node.inputs[0] if node and node.op == "DEQUANTIZE" and node.inputs[0].scale else output


def _resolved_copy(attachment: Attachment) -> Graph:
    graph = attachment.graph.copy()
    resolve(graph, {})
    return graph


def _rewired(part: Graph, substitutes: Mapping[Tensor, Tensor]) -> list[Node]:
    for node in part.nodes:
        node.inputs = [substitutes.get(tensor, tensor) for tensor in node.inputs]
        node.outputs = [substitutes.get(tensor, tensor) for tensor in node.outputs]
    return part.nodes
