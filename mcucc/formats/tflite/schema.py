"""The TFLite and Circle formats, loaded from the data in schema/.

Every reader produces a *document* and every writer takes one: nested dicts laid out as in flatc's JSON. A table has
all its scalar fields, and the others only if the file has them. Enums go by name (by number if they have none), and
vectors of numbers are NumPy arrays.
"""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any, NamedTuple, TypeAlias

Document: TypeAlias = dict[str, Any]

STRUCT_CODES = {
    "bool": "?",
    "int8": "b",
    "uint8": "B",
    "int16": "h",
    "uint16": "H",
    "int32": "i",
    "uint32": "I",
    "int64": "q",
    "uint64": "Q",
    "float32": "f",
}
IDENTIFIERS = {"tflite": b"TFL3", "circle": b"CIR0"}
# A document has TFLite's names for the fields that Circle renamed.
CIRCLE_SPELLINGS = {"adj_x": "adjoint_lhs", "adj_y": "adjoint_rhs"}


class Field(NamedTuple):
    slot: int
    type: str
    """A scalar type, `string`, a table or a union; in brackets for a vector of them."""
    default: Any = None
    enum: str | None = None

    @property
    def is_scalar(self) -> bool:
        return self.type in STRUCT_CODES

    @property
    def is_vector(self) -> bool:
        return self.type.startswith("[")

    @property
    def element(self) -> str:
        return self.type.strip("[]")


@dataclass(frozen=True, eq=False)
class Schema:
    name: str
    tables: dict[str, dict[str, Field]]
    values: dict[str, dict[str, int]]
    """Each enum's and union's values by name."""
    names: dict[str, dict[int, str]]
    unions: frozenset[str]
    options_tables: dict[str, str]

    def named(self, field: Field, value: Any) -> Any:
        """A stored scalar as a document holds it."""
        return self.names[field.enum].get(value, value) if field.enum else value

    def stored(self, field: Field, value: Any) -> Any:
        return self.values[field.enum][value] if field.enum and isinstance(value, str) else value

    def defaults(self, table: str) -> Document:
        return {name: self.named(field, field.default) for name, field in self.tables[table].items() if field.is_scalar}

    def options_field(self, table: str) -> str:
        """Which of an operator's two unions holds this table."""
        return "builtin_options" if table in self.values["BuiltinOptions"] else "builtin_options_2"


def identify(data: bytes) -> str | None:
    """The format whose identifier these bytes carry."""
    return next((name for name, identifier in IDENTIFIERS.items() if data[4:8] == identifier), None)


@cache
def load_schema(name: str) -> Schema:
    """`name` is that of a file in schema/, which is laid over TFLite's."""
    tables: dict[str, dict[str, Field]] = {}
    values: dict[str, dict[str, int]] = {}
    unions: set[str] = set()
    options_tables: dict[str, str] = {}
    for layer in dict.fromkeys(["tflite", name]):
        data = json.loads(resources.files("mcucc.schema").joinpath(f"{layer}.json").read_bytes())
        for table, fields in data["tables"].items():
            tables[table] = {field: Field(*row) for field, row in fields.items()}
        for enum, members in (data["enums"] | data["unions"]).items():
            kept = {member: value for member, value in values.get(enum, {}).items() if value not in members.values()}
            values[enum] = kept | members
        unions.update(data["unions"])
        options_tables |= data["operators"]
    names = {enum: {value: member for member, value in members.items()} for enum, members in values.items()}
    return Schema(name, tables, values, names, frozenset(unions), options_tables)
