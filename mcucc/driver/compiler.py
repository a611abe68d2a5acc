"""Takes a model through passes, lowering and planning."""

from __future__ import annotations

from dataclasses import replace

from mcucc.driver.options import Options
from mcucc.driver.planning import planned
from mcucc.formats.data.labels import read_labels
from mcucc.ir import Model, Signature
from mcucc.ir.program import Program
from mcucc.ir.workload import check_memory
from mcucc.passes import complete, finish
from mcucc.passes.resolve.custom_ops import bind_custom_ops
from mcucc.plan.pushed_rows import pushed_rows_note
from mcucc.sensors import attach
from mcucc.util.errors import UsageError


def compile_model(model: Model, options: Options) -> Program:
    signature = choose_signature(model, options.signature)
    graph = signature.graph.copy()
    bind_custom_ops(graph, options.custom_ops)
    # Users know an input by its signature's name as well as by its own.
    own_names = {key: graph.inputs[position].name for key, position in signature.inputs.items()}
    shapes = {own_names.get(name, name): shape for name, shape in options.input_shapes.items()}
    graph_notes = complete(graph, shapes, channels_last=options.channels_last)
    attachments = attach(graph, options, model.labels if options.labels is None else read_labels(options.labels))
    graph_notes += [note for each in attachments.all for note in each.notes]
    finish(graph, rewrite=options.rewrite)
    program = planned(graph, options)
    check_memory(program)
    notes = [*model.notes, *graph_notes, *filter(None, [pushed_rows_note(program)])]
    if options.signature is None and any(each is not signature for each in model.signatures):
        keys = _signature_keys(model)
        notes.append(f"The main subgraph is compiled. The model has the signatures {keys}; --signature KEY picks one.")
    return replace(
        program,
        input_keys={key: at for key, at in signature.inputs.items() if at or not attachments.front_end},
        output_keys={} if attachments.head else signature.outputs,
        attachments=attachments,
        labels=model.labels,
        model_sha256=model.sha256,
        notes=tuple(dict.fromkeys(notes)),
    )


def choose_signature(model: Model, key: str | None) -> Signature:
    """The one that is named, else the main graph's, which is made up if the file has none."""
    by_key = {signature.key: signature for signature in model.signatures}
    if key is not None:
        if key not in by_key:
            raise UsageError(f"--signature: the model has no signature {key!r}. It has {_signature_keys(model)}.")
        return by_key[key]
    main = model.graphs[0]
    return next((each for each in model.signatures if each.graph is main), Signature("", main, {}, {}))


def _signature_keys(model: Model) -> str:
    return ", ".join(repr(signature.key) for signature in model.signatures) or "none"
