"""Small models to start from, cut out of those that the test suite builds."""

import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from unittest import mock

import pytest

import mcucc.driver.build
import mcucc.formats
from mcucc.formats import load
from mcucc.formats.tflite.binary_writer import write_binary
from mcucc.ir import Graph, Model
from mcucc.util.errors import ModelError

TESTS = Path(__file__).parents[1]
MAX_NODES = 12
MAX_BYTES = 12_000
MAX_ALIKE = 3


def harvest(folder):
    """Runs each test only until it would compile its model or start another program."""
    files = {}

    def record(document, schema):
        files[content := write_binary(document, schema)] = None
        return content

    def stop(*args, **kwargs):
        pytest.skip("only its model is wanted")

    class Harvester:
        @pytest.hookimpl(wrapper=True)
        def pytest_runtestloop(self):
            with (
                mock.patch.object(mcucc.formats, "write_binary", record),
                mock.patch.object(mcucc.driver.build, "compile_model", stop),
                mock.patch.object(subprocess, "Popen", stop),
                mock.patch.object(os, "fork", stop),
            ):
                return (yield)

    folders = [str(TESTS / name) for name in ("ops", "passes", "kernels") if (TESTS / name).exists()]
    pytest.main(["-qq", "--tb=no", "-rN", "-p", "no:cacheprovider", *folders], plugins=[Harvester()])
    folder.mkdir(parents=True)
    for index, seed in enumerate(small_models(files)):
        (folder / f"seed-{index}").write_bytes(seed)


def small_models(files):
    alike = Counter()
    for file in files:
        try:
            model = load(file)
        except ModelError:
            continue
        for graph in pieces(model.graphs[0]):
            kind = frozenset((node.op, *(tensor.dtype for tensor in node.inputs[:2])) for node in graph.nodes)
            size = sum(tensor.nbytes for each in graph.walk() for tensor in each.tensors())
            if graph.nodes and size <= MAX_BYTES and alike[kind] < (MAX_ALIKE if len(kind) == 1 else 1):
                alike[kind] += 1
                yield writer_of(file)(Model([graph]))


def writer_of(file):
    return mcucc.formats.write_circle if file[4:8] == b"CIR0" else mcucc.formats.write_tflite


def pieces(graph):
    """Each output with the last few layers that lead to it. Layers that share variables stay together."""
    if any(not node.outputs for each in graph.walk() for node in each.nodes):
        yield graph
        return
    for output in graph.outputs:
        needed, nodes = {output: None}, []
        for node in reversed(graph.nodes):
            if len(nodes) < MAX_NODES and not needed.keys().isdisjoint(node.outputs):
                needed = {tensor: None for tensor in (*node.operands, *needed) if tensor not in node.outputs}
                nodes.insert(0, node)
        yield Graph([each for each in needed if each.data is None and not each.is_variable], [output], nodes)


if __name__ == "__main__":
    harvest(Path(sys.argv[1]))
