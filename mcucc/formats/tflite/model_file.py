"""Opens a model file of any format, which is told by its content."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass, field, replace

from mcucc.formats import foreign
from mcucc.formats.source import Source, read_source
from mcucc.formats.tflite import attachments
from mcucc.formats.tflite.binary_reader import read_binary
from mcucc.formats.tflite.c_array import embedded_model
from mcucc.formats.tflite.json_reader import read_json, rounding_notes
from mcucc.formats.tflite.json_syntax import is_json, parse_json
from mcucc.formats.tflite.schema import Document, Schema, identify, load_schema
from mcucc.util import limits
from mcucc.util.errors import ModelError
from mcucc.util.limits import check_limit


@dataclass(frozen=True)
class ModelFile:
    document: Document
    schema: Schema
    attachments: dict[str, bytes] = field(default_factory=dict)
    """The files of an appended zip, by name."""
    notes: tuple[str, ...] = ()
    sha256: str = ""


def open_model(source: Source) -> ModelFile:
    contents = read_source(source)
    return replace(_from_bytes(contents.data, contents.subject), sha256=hashlib.sha256(contents.data).hexdigest())


def _from_bytes(data: bytes, subject: str) -> ModelFile:
    if format_name := identify(data):
        return _from_binary(data, format_name)
    if kind := foreign.describe_bytes(data):
        raise ModelError(f"{subject} {kind}")

    check_limit(len(data), limits.MAX_TEXT_BYTES, "bytes in a file that is not a binary model")
    text = data.decode(json.detect_encoding(data), errors="replace")
    if is_json(text):
        tree = parse_json(text)
        if not tree.get("subgraphs"):
            raise ModelError(f"{subject} {foreign.describe_json(tree)}")
        document, schema = read_json(tree)
        return ModelFile(document, schema, attachments.take_from_metadata(document), rounding_notes(document))
    if embedded := embedded_model(text):
        return _from_binary(*embedded)
    raise ModelError(f"{subject} {foreign.describe_text(text)}")


def _from_binary(data: bytes, format_name: str) -> ModelFile:
    schema = load_schema(format_name)
    document = read_binary(data, schema)
    files = attachments.read_zip(data)
    if files is None:
        return ModelFile(document, schema, notes=("The zip at the end of the model is unreadable, and was left out.",))
    return ModelFile(document, schema, files)
