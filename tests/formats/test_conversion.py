"""Conversions lose nothing, and labels come from the appended zip."""

import io
import subprocess
import zipfile

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as bindings

from mcucc.formats import as_json, as_tflite, load, open_model
from mcucc.util.errors import ModelError


def as_bindings_see_it(content):
    def plain(value):
        if isinstance(value, list | np.ndarray):
            return [plain(each) for each in value]
        return {key: plain(each) for key, each in vars(value).items()} if hasattr(value, "Pack") else value

    return plain(bindings.ModelT.InitFromPackedBuf(content))


def with_zip(content, files):
    stream = io.BytesIO(content)
    with zipfile.ZipFile(stream, "a", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return stream.getvalue()


def metadata_naming(label_file):
    """A ModelMetadata whose one output has this file as its TENSOR_AXIS_LABELS."""
    builder = flatbuffers.Builder()
    name = builder.CreateString(label_file)
    builder.StartObject(3)
    builder.PrependUOffsetTRelativeSlot(0, name, 0)
    builder.PrependInt8Slot(2, 2, 0)
    table = builder.EndObject()
    for slot in (6, 3, 3):
        builder.StartVector(4, 1, 4)
        builder.PrependUOffsetTRelative(table)
        vector = builder.EndVector()
        builder.StartObject(slot + 1)
        builder.PrependUOffsetTRelativeSlot(slot, vector, 0)
        table = builder.EndObject()
    builder.Finish(table, b"M001")
    return list(builder.Output())


def test_a_round_trip_through_json_loses_nothing(edited):
    extras = {
        "metadata": [{"name": "min_runtime_version", "buffer": 1}],
        "tensor.0.quantization.min": [-np.inf],
        "tensor.0.quantization.max": [1e-40],
        "tensor.4.type": "BFLOAT16",
        "op.0.mutating_variable_inputs": [False, True],
        "operator_codes.0.version": 9,
    }
    original = with_zip(edited(extras), {"labels.txt": "a\nb", "über.bin": b"\0\xff"})
    returned = as_tflite(open_model(as_json(open_model(original)).encode()))
    assert as_bindings_see_it(returned) == as_bindings_see_it(original)
    archive = zipfile.ZipFile(io.BytesIO(returned))
    assert {name: archive.read(name) for name in archive.namelist()} == {"labels.txt": b"a\nb", "über.bin": b"\0\xff"}


def test_circle_becomes_tflite(dense, edited):
    assert as_bindings_see_it(as_tflite(open_model(edited({"version": 0}, "circle")))) == as_bindings_see_it(dense)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"operator_codes.1.deprecated_builtin_code": -6}, "RMS_NORM"),
        ({"tensor.1.type": "GGML_Q8_0"}, "GGML_Q8_0"),
        ({"tensor.1.compression_type": "HUFFMAN"}, "HUFFMAN"),
    ],
)
def test_what_only_circle_has_is_kept_in_json_and_refused_in_tflite(edited, changes, message):
    text = as_json(open_model(edited(changes, "circle")))
    with pytest.raises(ModelError, match=message):
        as_tflite(open_model(text.encode()))


def test_labels(dense, edited):
    files = {"labels.txt": "\ufeffno\r\n\r\nsí \r\n\r\n", "classes": "cat\ndog"}
    assert load(with_zip(dense, files)).labels == ("no", "", "sí")
    declared = edited(
        {"metadata": [{"name": "TFLITE_METADATA", "buffer": 1}], "buffers.1.data": metadata_naming("classes")}
    )
    assert load(with_zip(declared, files)).labels == ("cat", "dog")


def test_a_damaged_or_huge_zip_is_left_out(dense):
    damaged = with_zip(dense, {"labels.txt": "a"}).replace(b"PK\3\4", b"PK\0\0")
    for content in (damaged, with_zip(dense, {"labels.txt": bytes(17 << 20)})):
        model = load(content)
        assert model.labels == () and "zip" in model.notes[0]


def test_the_command_takes_paths_with_spaces(dense, tmp_path):
    def convert(*names):
        return subprocess.run(["mcucc", "convert", *names], cwd=tmp_path, capture_output=True, text=True)

    (tmp_path / "my model.bin").write_bytes(dense)
    assert convert("my model.bin", "new folder/as text.JSON").returncode == 0
    assert convert("new folder/as text.JSON", "back.tflite").returncode == 0
    assert as_bindings_see_it((tmp_path / "back.tflite").read_bytes()) == as_bindings_see_it(dense)
    assert convert("back.tflite", "model.onnx").returncode == 2
    missing = convert("absent.json", "back.tflite")
    assert missing.returncode == 1 and "does not exist" in missing.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["back.tflite", "my model.bin", "new folder"]
