"""Model files to and from the graph. Whatever is no sound model raises ModelError."""

from __future__ import annotations

import importlib.util
from dataclasses import replace

from mcucc.formats.source import Contents, Source, read_source
from mcucc.formats.tflite.attachments import labels
from mcucc.formats.tflite.binary_writer import write_binary
from mcucc.formats.tflite.conversion import as_json, as_tflite
from mcucc.formats.tflite.model_file import open_model
from mcucc.formats.tflite.model_reader import read_model
from mcucc.formats.tflite.model_writer import model_document
from mcucc.formats.tflite.schema import load_schema
from mcucc.ir import Model
from mcucc.util.errors import ToolError

__all__ = [
    "Source",
    "as_json",
    "as_tflite",
    "has_onnx",
    "load",
    "open_model",
    "require_onnx",
    "write_circle",
    "write_tflite",
]


def load(source: Source) -> Model:
    """Reads a model of any format, from a path or from a file's bytes."""
    contents = read_source(source)
    if contents.is_onnx:
        return _load_onnx(contents)
    file = open_model(source)
    model = read_model(file.document, file.schema)
    notes = (*file.notes, *model.notes)
    return replace(model, labels=labels(file.document, file.attachments), notes=notes, sha256=file.sha256)


def has_onnx() -> bool:
    """The `onnx` package is an extra. It takes long to import, so only formats/onnx does that."""
    return importlib.util.find_spec("onnx") is not None


def require_onnx(task: str) -> None:
    if not has_onnx():
        raise ToolError(f"{task} needs the onnx package. Run `pip install onnx`.")


def _load_onnx(contents: Contents) -> Model:
    require_onnx(f"{contents.subject} is an ONNX model, and reading one")
    from mcucc.formats.onnx.model_file import read_onnx

    return read_onnx(contents)


def write_tflite(model: Model) -> bytes:
    """A custom operator's options are written as a FlexBuffer map, unless it has their raw bytes."""
    return _write(model, "tflite")


def write_circle(model: Model) -> bytes:
    return _write(model, "circle")


def _write(model: Model, format_name: str) -> bytes:
    schema = load_schema(format_name)
    return write_binary(model_document(model, schema), schema)
