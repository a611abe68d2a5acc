"""A program that runs TensorFlow Lite Micro, LiteRT or ONNX Runtime over some frames.

    python interpreter_process.py ENGINE FOLDER OUTPUTS

FOLDER holds the files `model` and `inputs.npz`, and gets `results.npz`. OUTPUTS is how many the model has.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

TFLM_ARENA_BYTES = 512 << 20

Engine = Callable[[list[Any]], list[Any]]


def tflm(model: bytes, outputs: int) -> Engine:
    from tflite_micro.python.tflite_micro import runtime

    interpreter = runtime.Interpreter.from_bytes(model, arena_size=TFLM_ARENA_BYTES)

    def run(frame: list[Any]) -> list[Any]:
        for index, value in enumerate(frame):
            interpreter.set_input(value, index)
        interpreter.invoke()
        return [interpreter.get_output(index).copy() for index in range(outputs)]

    return run


def litert(model: bytes, resolver: str) -> Engine:
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    interpreter = Interpreter(model_content=model, experimental_op_resolver_type=OpResolverType[resolver])
    interpreter.allocate_tensors()

    def run(frame: list[Any]) -> list[Any]:
        for detail, value in zip(interpreter.get_input_details(), frame, strict=True):
            interpreter.set_tensor(detail["index"], value)
        interpreter.invoke()
        return [interpreter.get_tensor(detail["index"]) for detail in interpreter.get_output_details()]

    return run


def onnx_runtime(model: bytes) -> Engine:
    import onnxruntime

    settings = onnxruntime.SessionOptions()
    settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    settings.intra_op_num_threads, settings.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(model, settings, ["CPUExecutionProvider"])

    def run(frame: list[Any]) -> list[Any]:
        results = session.run(None, {each.name: value for each, value in zip(session.get_inputs(), frame, strict=True)})
        return [each.astype(str) if each.dtype == object else each for each in results]

    return run


def main(engine: str, folder: str, outputs: str) -> None:
    model = Path(folder, "model").read_bytes()
    inputs = list(np.load(Path(folder, "inputs.npz")).values())
    if engine == "tflm":
        run = tflm(model, int(outputs))
    elif engine == "onnxruntime":
        run = onnx_runtime(model)
    else:
        run = litert(model, "BUILTIN_REF" if engine == "litert" else "BUILTIN")
    rows = [run([array[frame, ...] for array in inputs]) for frame in range(len(inputs[0]) if inputs else 1)]
    np.savez(Path(folder, "results.npz"), *(np.stack(column) for column in zip(*rows, strict=True)))


if __name__ == "__main__":
    main(*sys.argv[1:])
