"""Files that are no models, are damaged, or are past a limit."""

import gzip
import io
import pickle
import re
import struct
import zipfile

import numpy as np
import pytest

from mcucc.formats import load, write_tflite
from mcucc.ir import DType, Graph, Model, Node, Tensor
from mcucc.util import limits
from mcucc.util.errors import ModelError


def zipped(*names):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name in names:
            archive.writestr(name, "")
    return stream.getvalue()


def refused(source, message):
    with pytest.raises(ModelError, match=re.escape(message)):
        load(source)


FOREIGN = {
    "is empty": b"",
    "git lfs pull": b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n",
    "web page": b"\n\n<!DOCTYPE html><html></html>",
    "HDF5": b"\x89HDF\r\n\x1a\n",
    "from_keras_model": zipped("config.json", "model.weights.h5"),
    "configuration of a Keras model": b'{"class_name": "Sequential"}',
    "TensorFlow.js": b'{"modelTopology": {}}',
    "no 'subgraphs'": b'{"name": "x"}',
    "ONNX": b"\x08\x08\x12\x07pytorch",
    "PyTorch checkpoint": zipped("model/data.pkl"),
    "pickle": pickle.dumps({}),
    "ExecuTorch": b"\x1c\0\0\0ET12",
    "safetensors": struct.pack("<Q", 60) + b'{"w":',
    "SavedModel": b"\x08\x01\x12\x80\x01",
    "frozen": b"\x0a\x20\x0a\x01x\x12\x0bPlaceholder",
    "'out/m.tflite'": zipped("README", "out/m.tflite"),
    "damaged zip": zipped("a")[:20],
    "an archive": gzip.compress(b"model"),
    "--data": zipped("in0.npy"),
    "not a model in any format": bytes(range(256)),
}


@pytest.mark.parametrize("message", FOREIGN)
def test_other_files_are_named(message):
    refused(FOREIGN[message], message)


def test_paths(tmp_path):
    refused(tmp_path / "my model.tflite", "my model.tflite does not exist")
    refused(tmp_path, "is a folder")
    (tmp_path / "saved_model.pb").touch()
    refused(tmp_path, "from_saved_model")
    refused(tmp_path / "saved_model.pb" / "x", "cannot be read")
    with (tmp_path / "huge.tflite").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    refused(tmp_path, "'huge.tflite'")
    refused(tmp_path / "huge.tflite", "bytes in a file")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"subgraphs": []}, "no subgraph"),
        ({"op.0.inputs": [0, 1, 5]}, "tensor 5"),
        ({"op.0.inputs": [0, 1, -2]}, "tensor -2"),
        ({"op.0.outputs": [-1]}, "tensor -1"),
        ({"op.0.opcode_index": 2}, "operator code 2"),
        ({"tensor.1.buffer": 99}, "buffer 99"),
        ({"signature_defs.0.subgraph_index": 1}, "subgraph 1"),
        ({"op.0.inputs": [4, 1, 2]}, "no earlier operator computes it"),
        ({"op.1.inputs": [4]}, "no earlier operator computes it"),
        ({"op.1.outputs": [3]}, "already has a value"),
        ({"op.1.outputs": [1]}, "already has a value"),
        ({"buffers.2.data": [1] * 7}, "needs 8 bytes, but has 7"),
        ({"buffers.2": {"offset": 1 << 63, "size": 8}}, "truncated"),
        ({"tensor.0.shape": [1, -4]}, "negative size"),
        ({"tensor.0.shape": [1] * 9}, "8 axes"),
        ({"tensor.0.shape": [1 << 30, 0, 1 << 30]}, "bytes, in tensor 0"),
        ({"tensor.0.type": "BFLOAT16"}, "bfloat16"),
        ({"tensor.0.quantization.scale": [np.nan]}, "not finite"),
        ({"tensor.1.quantization.quantized_dimension": 1}, "2 scales along axis 1"),
        ({"tensor.1.quantization.zero_point": [0] * 3}, "3 zero points"),
        ({"tensor.1.sparsity": {"traversal_order": [0, 0], "dim_metadata": [{}, {}]}}, "sparse"),
        ({"tensor.1.external_buffer": 1}, "another file"),
        ({"operator_codes.1.builtin_code": "WHILE"}, "calls itself"),
        ({"tensor.1.name": "\x1b[2J\n", "buffers.2.data": [1]}, "'\\x1b[2J\\n'"),
    ],
)
def test_damage_is_named(edited, changes, message):
    refused(edited(changes), message)


def test_a_cut_or_changed_byte_never_gives_a_traceback(dense):
    cuts = [dense[:length] for length in range(0, len(dense), 3)]
    changes = [dense[:at] + bytes([dense[at] ^ 0xC1]) + dense[at + 1 :] for at in range(len(dense))]
    refusals = 0
    for content in cuts + changes:
        try:
            load(content)
        except ModelError:
            refusals += 1
    assert refusals > len(cuts)


def test_offsets_that_share_a_target_cannot_multiply_the_work(edited):
    count = 2000
    content = bytearray(edited({"buffers": [{"data": [0] * 10_000}] + [{}] * (count - 1)}))
    vector = content.index(struct.pack("<I", count)) + 4
    (first,) = struct.unpack_from("<I", content, vector)
    struct.pack_into(f"<{count}I", content, vector, *(first - 4 * index for index in range(count)))
    refused(bytes(content), "same bytes over and over")


@pytest.mark.parametrize(("depth", "calls", "message"), [(limits.MAX_NESTING + 1, 1, "nested"), (4, 12, "operators")])
def test_calls_count_against_the_limits(depth, calls, message):
    graphs = [Graph([], [], [])]
    for _ in range(depth):
        graphs.insert(0, Graph([], [], [Node("CALL_ONCE", [], [], graphs={"init": graphs[0]}) for _ in range(calls)]))
    refused(write_tflite(Model(graphs)), message)


def test_blank_variables_count_against_the_limit_on_constants():
    variables = [Tensor("", DType.INT8, (limits.MAX_TENSOR_BYTES,), is_variable=True) for _ in range(3)]
    refused(write_tflite(Model([Graph([], variables, [])])), "bytes of constants")
