"""TensorFlow Lite Micro and LiteRT. Each takes a file's bytes and frames, and gives the outputs' frames.

Frames are a list with an array for each input or output, whose first axis counts the runs.
"""

import os
import pickle
import traceback

import numpy as np

from mcucc.formats import load


def tflm(file, frames):
    from tflite_micro.python.tflite_micro import runtime

    def outputs():
        interpreter = runtime.Interpreter.from_bytes(file, arena_size=16 << 20)
        count = len(load(file).graphs[0].outputs)
        for frame in zip(*frames, strict=True):
            for index, value in enumerate(frame):
                interpreter.set_input(np.asarray(value), index)
            interpreter.invoke()
            yield [interpreter.get_output(index).copy() for index in range(count)]

    return _in_child(outputs)


def litert(file, frames):
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    def outputs():
        interpreter = Interpreter(model_content=file, experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
        interpreter.allocate_tensors()
        for frame in zip(*frames, strict=True):
            for detail, value in zip(interpreter.get_input_details(), frame, strict=True):
                interpreter.set_tensor(detail["index"], np.asarray(value))
            interpreter.invoke()
            yield [interpreter.get_tensor(detail["index"]) for detail in interpreter.get_output_details()]

    return _in_child(outputs)


def _in_child(outputs):
    """An interpreter may abort, which must not take pytest with it."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            with open(writing, "wb") as pipe:
                pickle.dump([np.stack(column) for column in zip(*outputs(), strict=True)], pipe)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading, "rb") as pipe:
        result = pipe.read()
    os.waitpid(child, 0)
    assert result, "the reference cannot run this model"
    return pickle.loads(result)
