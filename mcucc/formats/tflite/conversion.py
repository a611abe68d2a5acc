"""Rewrites a model file in another format. It works on the document, so whatever the schema describes is kept."""

from __future__ import annotations

from typing import Any

from mcucc.formats.tflite import attachments
from mcucc.formats.tflite.binary_writer import write_binary
from mcucc.formats.tflite.json_writer import write_json
from mcucc.formats.tflite.model_file import ModelFile
from mcucc.formats.tflite.model_writer import TFLITE_VERSION
from mcucc.formats.tflite.opcodes import builtin_name, opcode_fields
from mcucc.formats.tflite.schema import Document, Schema, load_schema
from mcucc.util.errors import ModelError


def as_json(file: ModelFile) -> str:
    """Returns the model as JSON, in the file's own schema."""
    document = _translated("Model", file.document, file.schema, file.schema)
    return write_json(attachments.put_in_metadata(document, file.attachments), file.schema)


def as_tflite(file: ModelFile) -> bytes:
    tflite = load_schema("tflite")
    document = file.document | {"version": file.document["version"] or TFLITE_VERSION}
    if file.schema is not tflite:
        document |= {"version": TFLITE_VERSION, "operator_codes": _tflite_codes(file, tflite)}
    binary = write_binary(_translated("Model", document, file.schema, tflite), tflite)
    return attachments.append_zip(binary, file.attachments)


def _tflite_codes(file: ModelFile, tflite: Schema) -> list[Document]:
    codes = file.document.get("operator_codes", [])
    names = [builtin_name(code, file.schema) for code in codes]
    subgraphs = file.document.get("subgraphs", ())
    used = {operator["opcode_index"] for subgraph in subgraphs for operator in subgraph.get("operators", ())}
    known = tflite.values["BuiltinOperator"]
    if missing := sorted({name for index, name in enumerate(names) if index in used and name not in known}):
        raise ModelError(f"The model cannot become a .tflite file: TFLite has no operator {', '.join(missing)}.")
    # An unused code keeps its place, as any operator that TFLite has.
    pairs = zip(codes, names, strict=True)
    return [code | opcode_fields(name if name in known else "ADD", tflite) for code, name in pairs]


def _translated(name: str, table: Document, source: Schema, target: Schema) -> Document:
    """The table without the fields that the target lacks. Refuses it if one of them says anything."""
    result: Document = {}
    defaults = source.defaults(name)
    for key, value in table.items():
        field = target.tables[name].get(key)
        if field is None and value == defaults.get(key):
            continue
        if field is None or field.enum and field.is_scalar and not _has_member(field.enum, value, source, target):
            raise ModelError(f"The model cannot be converted: its {name} has {key} = {value}, which would be lost.")
        member = table[f"{key}_type"] if field.type in source.unions else field.element
        if member not in source.tables:
            result[key] = value
        elif field.is_vector:
            result[key] = [_translated(member, each, source, target) for each in value]
        else:
            result[key] = _translated(member, value, source, target)
    return result


def _has_member(enum: str, value: Any, source: Schema, target: Schema) -> bool:
    """A number without a name comes from a later schema. It can be copied, but a table that it stands for cannot."""
    return value in target.values[enum] or isinstance(value, int) and source is target and enum not in source.unions
