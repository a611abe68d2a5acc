"""Says what a file is, when it is no model that mcucc reads, and what to do next. Each text follows the file's name."""

from __future__ import annotations

import io
import re
import zipfile
from pathlib import Path
from typing import Any

from mcucc.formats.damage import quoted
from mcucc.formats.tflite.attachments import ZIP_ERRORS

_KERAS = (
    "is a Keras model, which must be converted first: "
    "tf.lite.TFLiteConverter.from_keras_model(model).convert() gives the .tflite file."
)
_SAVED_MODEL = (
    "is a TensorFlow SavedModel, which must be converted first: "
    "tf.lite.TFLiteConverter.from_saved_model(folder).convert() gives the .tflite file."
)
_FROM_PYTORCH = "In PyTorch, torch.onnx.export(model.eval(), (example_input,), 'model.onnx') gives the file to compile."
_PYTORCH = f"is a PyTorch checkpoint or archive, which only PyTorch can read. {_FROM_PYTORCH}"
_SUFFIXES = (".tflite", ".circle", ".onnx")
_ARCHIVE = "Unpack it, and give the model that it holds."
_NUMPY = "is a NumPy data file, not a model. Give the .tflite or .onnx file as the model, and inputs with --data."
_ACCEPTED = "mcucc reads .onnx, .tflite and .circle files, and the last two also as flatc's JSON or as C arrays."

# Patterns for the start of a file. The first that matches wins.
_SIGNATURES = {
    rb"\x89HDF\r\n": _KERAS.replace("Keras model", "Keras model in HDF5 form"),
    rb"..\0\0ET\d\d": f"is an ExecuTorch program. {_FROM_PYTORCH}",
    rb"..\0\0ORTM": "is in ONNX Runtime's own ORT format. Give the .onnx file that it was made from.",
    rb"\x80\x02\x8a\x0a": _PYTORCH,
    rb"\x80[\x02-\x05]": (
        "is a Python pickle. Load the model in its own framework, and export it to .onnx or .tflite: "
        "skl2onnx does that for scikit-learn."
    ),
    rb'....\0\0\0\0\{"': f"is a safetensors file, which has weights and no layers. {_FROM_PYTORCH}",
    rb"GGUF": f"is a GGUF model. {_ACCEPTED}",
    rb"\x93NUMPY": _NUMPY,
    rb"\x7fELF": "is a compiled program, not a model. Give the .tflite file or the C array that it was built from.",
    rb"\x1f\x8b|BZh\d|\xfd7zXZ|7z\xbc\xaf|Rar!|\x28\xb5\x2f\xfd|.{257}ustar": f"is an archive. {_ARCHIVE}",
    # Protocol buffers have no signature, so these go by their first fields.
    rb"\x08\x01\x12": _SAVED_MODEL,
    rb"\x0a.{1,3}\x0a.{1,200}\x12(\x0bPlaceholder|\x05Const)": (
        "is a frozen TensorFlow graph, which must be converted first: "
        "tf.compat.v1.lite.TFLiteConverter.from_frozen_graph gives the .tflite file."
    ),
}


def describe_bytes(data: bytes) -> str | None:
    if data.startswith(b"PK\x03\x04"):
        return _describe_zip(data)
    return next((kind for start, kind in _SIGNATURES.items() if re.match(start, data, re.DOTALL)), None)


def _describe_zip(data: bytes) -> str:
    try:
        names = zipfile.ZipFile(io.BytesIO(data)).namelist()
    except ZIP_ERRORS:
        return "is a damaged zip archive. Download it again, unpack it, and give the model that it holds."
    if models := [name for name in names if name.endswith(_SUFFIXES)]:
        return f"is a zip archive. {_ARCHIVE} It has {_some(models)}."
    if any(name.endswith(".weights.h5") for name in names):
        return _KERAS
    if any(name.endswith(("data.pkl", "archive_format", "serialized_exported_program.json")) for name in names):
        return _PYTORCH
    return _NUMPY if all(name.endswith(".npy") for name in names) else f"is a zip archive. {_ARCHIVE}"


def describe_folder(folder: Path) -> str:
    names = sorted(path.name for path in folder.iterdir())
    if models := [name for name in names if name.endswith(_SUFFIXES)]:
        return f"is a folder. Give the model file in it: {_some(models)}."
    if "saved_model.pb" in names or "saved_model.pbtxt" in names:
        return _SAVED_MODEL
    return _KERAS if "model.weights.h5" in names else "is a folder. Give the path of a model file."


def describe_json(tree: dict[str, Any]) -> str:
    if "modelTopology" in tree:
        return "is a TensorFlow.js model. Convert it to Keras with tensorflowjs_converter, and then to .tflite."
    if "class_name" in tree:
        return "is the configuration of a Keras model, without weights. Convert the trained model to .tflite."
    return f"is JSON with no 'subgraphs', so it is not a model. {_ACCEPTED}"


def describe_text(text: str) -> str:
    start = text.lstrip()[:1000].lower()
    if not start:
        return "is empty. Copy or convert the model again."
    if start.startswith("version https://git-lfs"):
        return "is a Git LFS pointer, not the model itself. Run `git lfs pull` in its repository to fetch the model."
    if start.startswith("<") and re.search(r"<(!doctype html|html|head|body)\b", start):
        return "is a web page (HTML), not the model that it shows. Use the page's Raw or Download link."
    if "\0" not in start and re.search(r"#\s*(include|ifndef|pragma)|\b(char|u?int8_t)\b", text):
        return (
            "is C source with no array of a model's bytes. "
            "If it only declares the array, give the .c, .cc or .cpp file that defines it."
        )
    return f"is not a model in any format that mcucc knows. {_ACCEPTED}"


def _some(names: list[str]) -> str:
    return ", ".join(map(quoted, names[:5])) + (" and more" if len(names) > 5 else "")
