"""What must hold for any file. Each function raises if it does not."""

import json
import resource
import signal
import warnings
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

import mcucc
from mcucc.driver.conversion import from_onnx
from mcucc.formats import as_json, as_tflite, load, open_model
from mcucc.formats.source import Contents
from mcucc.ir import Graph, Model
from mcucc.ir.options import VariableOptions
from mcucc.passes.resolve.translation import translate
from support import random_frames, run

SECONDS = 20
MEMORY_BYTES = 2 << 30
CPUS = ["host", "cortex-m0plus", "cortex-m4", "cortex-m55"]
GOALS = ["speed", "ram", "flash"]
DEADLINE = Path(__file__).with_name("deadline.c")


@contextmanager
def bounded():
    """Time is the CPU's, so that a busy machine finds nothing. A warning would reach the user's terminal."""

    def expire(*_):
        raise TimeoutError(f"it took over {SECONDS} s")

    handler, limits = signal.signal(signal.SIGPROF, expire), resource.getrlimit(resource.RLIMIT_DATA)
    signal.setitimer(signal.ITIMER_PROF, SECONDS)
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, limits[1]))
    try:
        with warnings.catch_warnings(action="error"):
            yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, handler)
        resource.setrlimit(resource.RLIMIT_DATA, limits)


def is_onnx(file):
    return Contents(file, "").is_onnx


def builds_or_is_refused(file, cpu, goal):
    """The program, if it builds."""
    try:
        with bounded():
            return mcucc.build(file, cpu=cpu, optimize=goal).program
    except mcucc.ModelError:
        return None


def converts_or_is_refused(file):
    """And gives every kind of report."""
    with bounded():
        try:
            opened = from_onnx(file, {}) if is_onnx(file) else open_model(file)
            text, binary = as_json(opened), as_tflite(opened)
        except mcucc.ModelError:
            return
        with suppress(mcucc.ModelError):
            report = mcucc.inspect(file, stepwise=True)
            assert str(report) and report.as_html() and json.dumps(report.as_json(), allow_nan=False)
        assert as_json(open_model(binary)) == text or opened.schema.name == "circle" or not opened.document["version"]


def is_quick(program):
    size = program.ram_bytes + program.weight_bytes
    return program.outputs and size < 100_000 and sum(step.cycles for step in program.steps) < 20_000_000


def runs_inside_its_buffers(programs, cpu, goal):
    """`programs` are by their files. They run as one model, on the host under the sanitizers.

    For another `cpu` they also run in QEMU. The status must be the same there, as must the outputs of those models
    that have no floats.
    """
    files = sorted(programs, key=lambda file: any(step.error for step in programs[file].steps))  # A failure ends a run.
    graphs = [load(file).graphs[0] for file in files]
    for index, graph in enumerate(graphs):  # Each keeps its own variables.
        translate(graph, {})
        for node in (node for each in graph.walk() for node in each.nodes if node.op == "VAR_HANDLE"):
            node.options = VariableOptions(container=f"{index}{node.options.container}", name=node.options.name)
    parts = (sum((getattr(graph, part) for graph in graphs), []) for part in ("inputs", "outputs", "nodes"))
    model = Model([Graph(*parts)])
    frames = random_frames([tensor for file in files for tensor in programs[file].inputs], count=3)
    for frame in frames:  # Plain integers are often indices, and only the last frame may have bad ones.
        if frame.dtype.kind in "iu" and frame.itemsize > 2:
            frame[:2] %= 2
    try:
        on_host = run(model, frames, optimize=goal, sources=[DEADLINE])
    except AssertionError as failure:
        if f"exited {-signal.SIGVTALRM}" in str(failure):
            return  # A WHILE may rightly never end.
        raise
    if cpu != "host":
        emulated = run(model, frames, cpu=cpu, optimize=goal)
        assert on_host.status == emulated.status, f"{cpu} returned {emulated.status}, and the host {on_host.status}"
        for index in np.flatnonzero([is_exact(graph) for graph in graphs for _ in graph.outputs]):
            assert np.array_equal(on_host.outputs[index], emulated.outputs[index]), f"{cpu} differs from the host"


def is_exact(graph):
    return all(tensor.dtype.numpy.kind not in "fc" for each in graph.walk() for tensor in each.tensors())
