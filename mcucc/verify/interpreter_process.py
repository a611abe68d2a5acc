"""Runs one interpreter over some frames. It is a program of its own, because an interpreter can abort.

    python interpreter_process.py ENGINE FOLDER OUTPUTS [TENSOR...]

FOLDER holds model.tflite and inputs.npz, and gets results.npz: the outputs of every frame, and the values that the
TENSORs have after the last.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

TFLM_ARENA_BYTES = 512 << 20

# One function runs a frame, and the other fetches a tensor.
Engine = tuple[Callable[[list[Any]], list[Any]], Callable[[int], Any]]


def tflm(model: bytes, outputs: int, keep_tensors: bool) -> Engine:
    from tflite_micro.python.tflite_micro import runtime

    configs = runtime.InterpreterConfig
    config = configs.kPreserveAllTensors if keep_tensors else configs.kAllocationRecording
    interpreter = runtime.Interpreter.from_bytes(model, arena_size=TFLM_ARENA_BYTES, intrepreter_config=config)

    def run(frame: list[Any]) -> list[Any]:
        for index, value in enumerate(frame):
            interpreter.set_input(value, index)
        interpreter.invoke()
        return [interpreter.get_output(index).copy() for index in range(outputs)]

    return run, lambda index: interpreter.GetTensor(index, 0)["tensor_data"]


def litert(model: bytes, shapes: list[tuple[int, ...]], resolver: str, keep_tensors: bool) -> Engine:
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    interpreter = Interpreter(
        model_content=model,
        experimental_op_resolver_type=OpResolverType[resolver],
        experimental_preserve_all_tensors=keep_tensors,
    )
    inputs = interpreter.get_input_details()
    for detail, shape in zip(inputs, shapes, strict=True):
        if tuple(detail["shape"]) != shape:
            interpreter.resize_tensor_input(detail["index"], shape)
    interpreter.allocate_tensors()

    def run(frame: list[Any]) -> list[Any]:
        for detail, value in zip(inputs, frame, strict=True):
            interpreter.set_tensor(detail["index"], value)
        interpreter.invoke()
        return [interpreter.get_tensor(detail["index"]) for detail in interpreter.get_output_details()]

    return run, interpreter.get_tensor


def main(engine: str, folder: str, outputs: str, *tensors: str) -> None:
    model = Path(folder, "model.tflite").read_bytes()
    inputs = list(np.load(Path(folder, "inputs.npz")).values())
    if engine == "tflm":
        run, tensor = tflm(model, int(outputs), bool(tensors))
    else:
        resolver = "BUILTIN_REF" if engine == "litert" else "BUILTIN"
        run, tensor = litert(model, [array.shape[1:] for array in inputs], resolver, bool(tensors))
    rows = [run([array[frame, ...] for array in inputs]) for frame in range(len(inputs[0]) if inputs else 1)]
    results: dict[str, Any] = {f"out{index}": np.stack(column) for index, column in enumerate(zip(*rows, strict=True))}
    for index in tensors:
        with suppress(ValueError, RuntimeError):  # it keeps no value for this one
            results[index] = tensor(int(index))
    np.savez(Path(folder, "results.npz"), **results)


if __name__ == "__main__":
    main(*sys.argv[1:])
