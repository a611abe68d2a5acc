"""Small ONNX files to start from: ONNX's own tests of its operators, and the models of the reader's tests."""

import sys
from collections import Counter
from pathlib import Path

from support.onnx_cases import node_cases, resolved, with_constants
from support.onnx_models import MODELS

MAX_BYTES = 12_000
MAX_ALIKE = 3


def harvest(folder):
    files, alike = [make() for make in MODELS.values()], Counter()
    for case in node_cases():
        kind = frozenset(node.op_type for node in case.model.graph.node)
        if alike[kind] < MAX_ALIKE and "expanded" not in case.name and not isinstance(graph := resolved(case), str):
            alike[kind] += 1
            files += {with_constants(case, count) for count in (1, len(graph.inputs))}
    folder.mkdir(parents=True, exist_ok=True)
    for index, file in enumerate(file for file in files if len(file) <= MAX_BYTES):
        (folder / f"seed-{index}.onnx").write_bytes(file)


if __name__ == "__main__":
    harvest(Path(sys.argv[1]))
