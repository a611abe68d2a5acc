"""Writes a document as a FlatBuffer."""

from __future__ import annotations

from typing import Any

import flatbuffers
import numpy as np

from mcucc.formats.tflite.schema import IDENTIFIERS, STRUCT_CODES, Document, Field, Schema

# Interpreters read weights in place, with vector instructions.
_BUFFER_ALIGNMENT = 16


def write_binary(model: Document, schema: Schema) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(_table(builder, schema, "Model", model), IDENTIFIERS[schema.name])
    return bytes(builder.Output())


def _table(builder: Any, schema: Schema, name: str, table: Document) -> int:
    fields = schema.tables[name]
    table = dict(sorted(table.items()))  # so that the order of a JSON's keys changes no byte
    offsets = {}
    for key, value in table.items():
        field = fields[key]
        if field.type in schema.unions:
            offsets[key] = _table(builder, schema, table[f"{key}_type"], value)
        elif not field.is_scalar:
            offsets[key] = _referent(builder, schema, field, value, _BUFFER_ALIGNMENT if name == "Buffer" else 4)
    builder.StartObject(max((field.slot for field in fields.values()), default=-1) + 1)
    for key, value in table.items():
        field = fields[key]
        if field.is_scalar:
            prepend = getattr(builder, f"Prepend{field.type.capitalize()}Slot")
            prepend(field.slot, schema.stored(field, value), field.default)
        else:
            builder.PrependUOffsetTRelativeSlot(field.slot, offsets[key], 0)
    return int(builder.EndObject())


def _referent(builder: Any, schema: Schema, field: Field, value: Any, alignment: int) -> int:
    if field.type == "string":
        return int(builder.CreateString(value))
    if not field.is_vector:
        return _table(builder, schema, field.type, value)
    if field.element in STRUCT_CODES:
        array = np.asarray(value, "<" + STRUCT_CODES[field.element])
        builder.Prep(max(alignment, array.itemsize), array.nbytes)
        return int(builder.CreateNumpyVector(array))
    offsets = [_table(builder, schema, field.element, each) for each in value]
    builder.StartVector(4, len(offsets), 4)
    for offset in reversed(offsets):
        builder.PrependUOffsetTRelative(offset)
    return int(builder.EndVector())
