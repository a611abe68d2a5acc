"""Model files to and from the graph."""

from __future__ import annotations

import os
from pathlib import Path

from mcucc.errors import ModelError
from mcucc.formats.binary_reader import read_binary
from mcucc.formats.binary_writer import write_binary
from mcucc.formats.model_reader import read_model
from mcucc.formats.model_writer import model_document
from mcucc.formats.schema import IDENTIFIERS, load_schema
from mcucc.graph import Model

__all__ = ["load", "write_circle", "write_tflite"]


def load(source: str | os.PathLike[str] | bytes) -> Model:
    """Reads a model from a path or from a file's bytes. Raises ModelError for whatever is no sound model."""
    try:
        data = source if isinstance(source, bytes) else Path(source).read_bytes()
    except OSError as error:
        raise ModelError(f"Cannot read {error.filename}: {error.strerror}.") from None
    for name, identifier in IDENTIFIERS.items():
        if data[4:8] == identifier:
            return read_model(read_binary(data, load_schema(name)), load_schema(name))
    raise ModelError("The file is not a TensorFlow Lite or Circle model.")


def write_tflite(model: Model) -> bytes:
    """An operator that is no builtin is written as a custom one, with its options as a FlexBuffer map."""
    return _write(model, "tflite")


def write_circle(model: Model) -> bytes:
    return _write(model, "circle")


def _write(model: Model, format_name: str) -> bytes:
    schema = load_schema(format_name)
    return write_binary(model_document(model, schema), schema)
