"""Compiles a model for this computer and starts it, so that Python gets the very results that a chip would give."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from mcucc.device.host_process import HostProcess
from mcucc.driver.compiler import choose_signature, compile_model
from mcucc.driver.options import Options
from mcucc.emit import render
from mcucc.ir import Graph, Model, Tensor
from mcucc.passes import simplify_for_tflite
from mcucc.passes.resolve.resolver import resolve
from mcucc.passes.resolve.translation import translate
from mcucc.toolchain.harness import ModelCode


def start_on_host(model: Model | Graph, options: Options | None = None, inner: Sequence[Tensor] = ()) -> HostProcess:
    """`inner` are tensors that the graph's nodes compute. They follow the graph's own outputs in each result.

    The model is not changed. The shapes of inputs and results are those of the process's `program`.
    """
    options = (options or Options()).for_host()
    model = Model([model]) if isinstance(model, Graph) else model
    signature = choose_signature(model, options.signature)
    graph = replace(signature.graph, outputs=[*signature.graph.outputs, *inner])
    program = compile_model(replace(model, graphs=[graph], signatures=[replace(signature, graph=graph)]), options)
    return HostProcess(ModelCode(options.name, program, render(program, options)), options.toolchain)


def with_nodes(model: Model, options: Options) -> Model:
    """An ONNX model gets its nodes only as it is compiled. This gives it them now, so that `inner` can name tensors."""
    graph = choose_signature(model, options.signature).graph
    if not graph.translator:
        return model
    graph = graph.copy()
    translate(graph, options.input_shapes)
    resolve(graph, options.input_shapes)
    simplify_for_tflite(graph)
    return replace(model, graphs=[graph])
