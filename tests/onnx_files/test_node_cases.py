"""ONNX's own tests of its operators. Each must give the right result, or be refused."""

import re

import numpy as np
import onnxruntime

from mcucc.ir import Graph, Model
from support import run
from support.onnx_cases import as_array, node_cases, resolved
from support.programs import REPOSITORY

BATCH = 24
"""Cases to a compile. Fewer would wait for the C compiler to start, and more for the planner."""
MANUAL = REPOSITORY / "docs/reference/onnx.md"
DISPUTED = re.compile(
    "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True|test_sce_small_loss"
)
"""ONNX Runtime disagrees with these cases' own results, and it decides what a file means."""


def expected(case):
    inputs, outputs = case.data_sets[0]
    if DISPUTED.match(case.name):
        session = onnxruntime.InferenceSession(case.model.SerializeToString())
        return session.run(None, {each.name: value for each, value in zip(case.model.graph.input, inputs, strict=True)})
    return map(as_array, outputs)


def is_right(case, got, wanted):
    if got.shape != wanted.shape or got.dtype != wanted.dtype:
        return False
    if got.dtype.kind == "f":
        largest = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
        return np.allclose(got, wanted, rtol=case.rtol, atol=1e-4 * largest + case.atol, equal_nan=True)
    # TFLM's arithmetic rounds a half away from zero, and ONNX's to the even step.
    steps = case.model.graph.node[-1].op_type.startswith(("QLinear", "QuantizeLinear"))
    return np.array_equal(got, wanted) or (steps and np.abs(got.astype(int) - wanted).max() <= 1)


def wrong_results(cases):
    """They are compiled as one model."""
    whole = Graph(
        *([each for _, graph in cases for each in getattr(graph, part)] for part in ("inputs", "outputs", "nodes"))
    )
    frames = [as_array(value)[None] for case, graph in cases for value in case.data_sets[0][0][: len(graph.inputs)]]
    # Optimising this much C would take minutes.
    done = run(Model([whole]), frames, flags=["-O0", "-fno-sanitize=all", "-UNET_HOOKS"])
    assert done.status == 0
    results = (each[0, ...] for each in done.outputs)
    return [case.name for case, _ in cases if not all([is_right(case, next(results), each) for each in expected(case)])]


def test_each_case_is_right_or_clearly_refused():
    outcomes = [(case, resolved(case)) for case in node_cases()]
    accepted = [(case, graph) for case, graph in outcomes if isinstance(graph, Graph)]
    wrong = [name for at in range(0, len(accepted), BATCH) for name in wrong_results(accepted[at : at + BATCH])]
    assert not wrong, " ".join(wrong)

    for case, refusal in outcomes:
        if isinstance(refusal, str):
            assert re.search(r"(Operator|Input|Output) \d+|The constant|opset", refusal), f"{case.name}: {refusal}"
            assert not re.search("damaged|do not fit together", refusal), f"{case.name}: {refusal}"

    print(len(accepted), "of", len(outcomes))
    stated = re.search(r"([\d,]+) of the [\d,]+ node tests", MANUAL.read_text())
    assert len(accepted) >= int(stated[1].replace(",", "")) >= 450
