"""Finds where a model departs from another, by comparing the inner tensors that both have."""

from __future__ import annotations

import difflib
import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace

from mcucc.driver.compiler import choose_signature
from mcucc.driver.host import start_on_host, with_nodes
from mcucc.driver.job import Job
from mcucc.formats.data.scaling import is_quantised, to_real
from mcucc.ir import Array, DType, Graph, Model, Node, Tensor
from mcucc.ir.tensor import without_ones
from mcucc.util.integers import ceil_div
from mcucc.util.progress import progress
from mcucc.verify.accuracy.noise import ChannelNoise, Noise
from mcucc.verify.accuracy.other_model import OtherModel
from mcucc.verify.accuracy.value import LayerLoss

MOST_SAMPLES = 100
"""Each has thousands of inner values, so more would add only time."""


def layer_losses(job: Job, other: OtherModel) -> tuple[LayerLoss, ...]:
    """Both models run on this computer, with the paired tensors as further outputs. The greatest loss comes first."""
    model = with_nodes(job.build.model, job.build.options)
    graph = choose_signature(model, job.build.options.signature).graph
    pairs = _paired_tensors(graph, other.graph)
    noises = _measure(job, other, model, pairs)
    _forgive_clipping(graph, noises)
    worst = {tensor: noises[tensor] for tensor in graph.inputs}  # for each tensor, the last that was measured
    losses = []
    for node in graph.nodes:
        before = max((worst[each] for each in node.inputs if each in worst), key=lambda n: n.ratio, default=Noise())
        worst |= {tensor: noises.get(tensor, before) for tensor in node.outputs}
        for tensor in filter(noises.__contains__, node.outputs):
            operator, after = " + ".join(origin.label for origin in node.origins) or node.op, noises[tensor]
            input_snr_db = before.snr_db if before.noise else None
            losses.append(LayerLoss(operator, tensor.name, after.snr_db, input_snr_db, after.ratio - before.ratio))
    return tuple(sorted(losses, key=lambda loss: -loss.added_noise))


def _forgive_clipping(graph: Graph, noises: dict[Tensor, Noise]) -> None:
    """A quantiser cuts a range off where a softmax or a sigmoid no longer cares. That looks like noise, and is no loss.

    So a tensor that only such a function reads is given the noise of the function's output, if that is less.
    """
    readers = Counter(tensor for node in graph.nodes for tensor in node.inputs)
    for node in reversed(graph.nodes):
        if len(node.inputs) == len(node.outputs) == 1 and node.output in noises:
            source = node.inputs[0]
            is_function = source.shape == node.output.shape and readers[source] == 1
            if is_function and source in noises and source not in (*graph.inputs, *graph.outputs):
                noises[source] = min(noises[source], noises[node.output], key=lambda noise: noise.ratio)


def _paired_tensors(mine: Graph, other: Graph) -> dict[Tensor, Tensor]:
    """By name. The rest are paired where the two graphs have runs of operators alike in kind and size."""
    sides = _computed(mine), _computed(other)
    counts = Counter(node.output.name for side in sides for node in side)
    by_name = [{node.output.name: node.output for node in side if counts[node.output.name] == 2} for side in sides]
    pairs = {tensor: by_name[1][name] for name, tensor in by_name[0].items() if name and name in by_name[1]}
    paired = {*pairs, *pairs.values()}
    left, right = ([node for node in side if node.output not in paired] for side in sides)
    matcher = difflib.SequenceMatcher(None, list(map(_kind, left)), list(map(_kind, right)), autojunk=False)
    for first, other_first, count in matcher.get_matching_blocks():
        pairs |= {left[first + at].output: right[other_first + at].output for at in range(count)}
    return pairs


def _computed(graph: Graph) -> list[Node]:
    """The nodes whose first output holds real values that depend on the inputs."""
    varying, found = set(graph.inputs), []
    for node in graph.nodes:
        if node.outputs and not varying.isdisjoint(node.inputs):
            varying.update(node.outputs)
            found += [node] * (node.output.dtype is DType.FLOAT32 or is_quantised(node.output))
    return found


def _kind(node: Node) -> tuple[object, ...]:
    """Without its activation, which a quantiser leaves out where the range of the output does the same."""
    return node.op, node.output.size


def _measure(job: Job, other: OtherModel, model: Model, pairs: Mapping[Tensor, Tensor]) -> dict[Tensor, Noise]:
    """For the graph's inputs, and for each of the pairs whose shapes prove to match."""
    graph = choose_signature(model, job.build.options.signature).graph
    stride = 1 if job.keep_state else ceil_div(len(job.data), MOST_SAMPLES)
    count = min(ceil_div(len(job.data), stride), MOST_SAMPLES)
    noises = {tensor: Noise() for tensor in graph.inputs}
    inside: dict[Tensor, ChannelNoise] = defaultdict(ChannelNoise)
    arrangements: dict[Tensor, Callable[[Array], Array] | None] = {}
    with (
        progress("Comparing layers") as report,
        start_on_host(model, replace(job.build.options, channels_last=False), list(pairs)) as process,
        other.start(list(pairs.values())) as other_process,
    ):
        for done, sample in enumerate(itertools.islice(job.data, 0, count * stride, stride)):
            report(done, count)
            inputs = []
            for own, tensor, stored, real in zip(
                graph.inputs, job.build.program.inputs, sample.inputs, sample.real, strict=True
            ):
                noises[own].add(to_real(stored, tensor), real)
                inputs.append(tensor.to_file_layout(stored[None]))
            actual = list(map(to_real, job.infer(process, replace(sample, inputs=inputs)), process.program.outputs))
            wanted = other.infer(other_process, sample)
            inner = actual[len(graph.outputs) :], wanted[len(other.graph.outputs) :]
            for tensor, values, other_values in zip(pairs, *inner, strict=True):
                if tensor not in arrangements:
                    arrangements[tensor] = _arrangement(values, other_values)
                if arrange := arrangements[tensor]:
                    inside[tensor].add(values, arrange(other_values).reshape(values.shape))
    return noises | {tensor: each.total(may_be_rescaled=tensor not in graph.outputs) for tensor, each in inside.items()}


def _arrangement(mine: Array, other: Array) -> Callable[[Array], Array] | None:
    """Puts the other model's tensor in the order of this one's. Formats differ in where they keep the channels, and
    where several axes have one size, only the values can tell."""
    sizes, other_sizes = without_ones(mine.shape), without_ones(other.shape)
    axes = list(range(len(other_sizes)))
    orders = [axes, axes[1:] + axes[:1], axes[-1:] + axes[:-1]]
    fitting = [order for order in orders if tuple(other_sizes[axis] for axis in order) == sizes]
    if not fitting:
        return None
    best = max(fitting, key=lambda order: float((other.squeeze().transpose(order) * mine.squeeze()).sum()))
    return lambda values: values.squeeze().transpose(best)
