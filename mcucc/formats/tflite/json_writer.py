"""Writes a document as strict JSON that flatc reads. Unlike flatc's own, it keeps every digit of a float."""

from __future__ import annotations

import json
from typing import Any

import numpy as np

from mcucc.formats.tflite.schema import CIRCLE_SPELLINGS, STRUCT_CODES, Document, Field, Schema


def write_json(model: Document, schema: Schema) -> str:
    return _table(schema, "Model", model, "") + "\n"


def _table(schema: Schema, name: str, table: Document, indent: str) -> str:
    lines = []
    for key, field in schema.tables[name].items():
        if key not in table or field.is_scalar and schema.stored(field, table[key]) == field.default:
            continue
        if field.type in schema.unions:
            field = field._replace(type=table[f"{key}_type"])
        spelling = CIRCLE_SPELLINGS.get(key, key) if schema.name == "circle" else key
        lines.append(f'"{spelling}": {_value(schema, field, table[key], indent + "  ")}')
    return _block("{", lines, "}", indent)


def _value(schema: Schema, field: Field, value: Any, indent: str) -> str:
    """A vector of numbers takes one line."""
    if field.is_scalar or field.type == "string":
        return json.dumps(value)
    if field.element in STRUCT_CODES:
        return json.dumps(np.asarray(value).tolist())
    if not field.is_vector:
        return _table(schema, field.type, value, indent)
    return _block("[", [_table(schema, field.element, each, indent + "  ") for each in value], "]", indent)


def _block(opening: str, lines: list[str], closing: str, indent: str) -> str:
    body = ",".join(f"\n{indent}  {line}" for line in lines)
    return f"{opening}{body}\n{indent}{closing}" if lines else opening + closing
