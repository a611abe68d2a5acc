"""Reads a FlatBuffer as a document. No offset or length in the file is trusted."""

from __future__ import annotations

import struct
from typing import Any

import numpy as np

from mcucc.formats.damage import damaged
from mcucc.formats.tflite.schema import STRUCT_CODES, Document, Field, Schema
from mcucc.util import limits
from mcucc.util.limits import check_limit


def read_binary(data: bytes, schema: Schema) -> Document:
    """Data that is stored after the FlatBuffer, by offset, is moved to where it would otherwise be."""
    reader = _Reader(data, schema)
    model = reader.table("Model", reader.follow(0))
    if not model.get("subgraphs"):
        raise damaged("it has no subgraph")
    for buffer in model.get("buffers", ()):
        reader.inline(buffer, "data", "offset", "size")
    for subgraph in model.get("subgraphs", ()):
        for operator in subgraph.get("operators", ()):
            reader.inline(operator, "custom_options", "large_custom_options_offset", "large_custom_options_size")
    return model


def read_root(data: bytes, schema: Schema, table: str) -> Document:
    reader = _Reader(data, schema)
    return reader.table(table, reader.follow(0))


class _Reader:
    def __init__(self, data: bytes, schema: Schema) -> None:
        self.data = data
        self.schema = schema
        # Offsets may share a target, so a small file can describe a huge document. These two bound the work.
        self.tables_read = 0
        self.bytes_read = 0

    def require(self, position: int, size: int) -> None:
        if position < 0 or position + size > len(self.data):
            raise damaged(
                f"it is truncated or corrupt, with {len(self.data):,} bytes and data at byte {position + size:,}"
            )

    def scalar(self, code: str, position: int) -> Any:
        self.require(position, struct.calcsize(code))
        return struct.unpack_from("<" + code, self.data, position)[0]

    def follow(self, position: int) -> int:
        return position + int(self.scalar("I", position))

    def array(self, code: str, position: int, count: int) -> Any:
        size = count * struct.calcsize(code)
        self.require(position, size)
        self.bytes_read += size
        if self.bytes_read > 4 * len(self.data) + limits.MIB:
            raise damaged("it refers to the same bytes over and over")
        return np.frombuffer(self.data, "<" + code, count, position)

    def vector(self, code: str, position: int) -> Any:
        return self.array(code, position + 4, self.scalar("I", position))

    def table(self, name: str, position: int) -> Document:
        self.tables_read += 1
        check_limit(self.tables_read, limits.MAX_TABLES, "tensors, operators and other records")
        vtable = position - self.scalar("i", position)
        slots = (self.scalar("H", vtable) - 4) // 2
        table: Document = {}
        for key, field in self.schema.tables[name].items():
            offset = self.scalar("H", vtable + 4 + 2 * field.slot) if field.slot < slots else 0
            if field.is_scalar:
                value = self.scalar(STRUCT_CODES[field.type], position + offset) if offset else field.default
                table[key] = self.schema.named(field, value)
            elif offset and field.type in self.schema.unions:
                if (member := table[f"{key}_type"]) in self.schema.tables:
                    table[key] = self.table(member, self.follow(position + offset))
            elif offset:
                table[key] = self.referent(field, self.follow(position + offset))
        return table

    def referent(self, field: Field, position: int) -> Any:
        if field.type == "string":
            return self.vector("B", position).tobytes().decode(errors="replace")
        if not field.is_vector:
            return self.table(field.type, position)
        if field.element == "bool":
            return self.vector("B", position) != 0
        if field.element in STRUCT_CODES:
            return self.vector(STRUCT_CODES[field.element], position)
        offsets = self.vector("I", position)
        return [self.table(field.element, position + 4 + 4 * i + int(offset)) for i, offset in enumerate(offsets)]

    def inline(self, table: Document, data: str, offset: str, size: str) -> None:
        if table[offset] > 1:  # 1 is the converter's placeholder.
            table[data] = self.array("B", table[offset], table[size])
        table[offset] = table[size] = 0
