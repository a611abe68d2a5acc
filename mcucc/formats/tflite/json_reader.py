"""Turns parsed JSON into a document, and checks each field against the schema."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np

from mcucc.formats.damage import quoted
from mcucc.formats.tflite.schema import CIRCLE_SPELLINGS, STRUCT_CODES, Document, Field, Schema, load_schema
from mcucc.ir import Array
from mcucc.util import limits
from mcucc.util.errors import ModelError
from mcucc.util.limits import check_limit

# What earlier schemas called these.
_OLD_NAMES = {"method_name": "signature_key", "MeanOptions": "ReducerOptions", "RELU1": "RELU_N1_TO_1"} | {
    circle: tflite for tflite, circle in CIRCLE_SPELLINGS.items()
}
_RETIRED_FIELDS = {
    "ResizeBilinearOptions": ("new_height", "new_width"),
    "SignatureDef": ("key", "deprecated_tag"),
    "SubGraph": ("data_format", "deprecated_data_format"),
}
_FLATC_DECIMALS = 6


def read_json(tree: dict[str, Any]) -> tuple[Document, Schema]:
    """JSON does not name its schema. If neither TFLite nor Circle fits, the one that got further names the fault."""
    failures = []
    for name in ("tflite", "circle"):
        reader = _Reader(load_schema(name))
        try:
            return reader.table("Model", tree, "model"), reader.schema
        except _Misfit as misfit:
            failures.append((reader.fields_read, str(misfit)))
    raise ModelError(f"The JSON is not a valid model: {max(failures, key=lambda failure: failure[0])[1]}.")


def rounding_notes(document: Document) -> tuple[str, ...]:
    tensors = (tensor for subgraph in document.get("subgraphs", ()) for tensor in subgraph.get("tensors", ()))
    scales = np.concatenate([[], *(tensor.get("quantization", {}).get("scale", ()) for tensor in tensors)])
    if len(scales) == 0 or np.any(scales.round(_FLATC_DECIMALS).astype(np.float32) != scales):
        return ()
    return (
        "flatc rounds scales to six decimals when it writes JSON, so results may differ from the binary model's. "
        "Use the binary model if you have it.",
    )


class _Misfit(Exception):
    """The JSON does not fit this schema."""


def _shown(value: Any) -> str:
    return "an object" if isinstance(value, dict) else "a list" if isinstance(value, list) else quoted(str(value))


def _number(value: Any) -> Any:
    """flatc takes a number in quotes, and other tools write 3 as 3.0."""
    if isinstance(value, str):
        with suppress(ValueError):
            value = float(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


class _Reader:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.tables_read = 0
        self.fields_read = 0

    def table(self, name: str, tree: Any, path: str) -> Document:
        self.tables_read += 1
        check_limit(self.tables_read, limits.MAX_TABLES, "tensors, operators and other records")
        if not isinstance(tree, dict):
            raise _Misfit(f"{path} is {_shown(tree)}, and should be an object")
        fields = self.schema.tables[name]
        table = self.schema.defaults(name)
        given: Document = {_OLD_NAMES.get(key) or key: value for key, value in tree.items() if value is not None}
        # A union's type may come after its value.
        for key in sorted(given, key=lambda key: not key.endswith("_type")):
            if key in fields:
                table[key] = self.value(fields[key], given[key], f"{path}.{key}", table.get(f"{key}_type"))
                self.fields_read += 1
            elif key not in _RETIRED_FIELDS.get(name, ()):
                raise _Misfit(f"{path} has the field {quoted(key)}, which {name} does not have")
        if table.get("deprecated_builtin_code", 0) < 0 and self.schema.name != "circle":
            raise _Misfit(f"{path} has a negative opcode")
        if max(table.get("offset", 0) if name == "Buffer" else 0, table.get("large_custom_options_offset", 0)) > 1:
            raise _Misfit(f"the data of {path} was stored after the binary model, and flatc left it out")
        return table

    def value(self, field: Field, value: Any, path: str, member: Any) -> Any:
        if field.type in self.schema.unions:
            if member not in self.schema.tables:
                raise _Misfit(f"{path} needs {path.rpartition('.')[2]}_type to say which table it is")
            return self.table(member, value, path)
        if field.is_scalar:
            return self.scalar(field, value, path)
        if field.type == "string":
            if not isinstance(value, str):
                raise _Misfit(f"{path} is {_shown(value)}, and should be a string")
            return value.encode(errors="replace").decode()
        if not field.is_vector:
            return self.table(field.type, value, path)
        if not isinstance(value, list):
            raise _Misfit(f"{path} is {_shown(value)}, and should be a list")
        if field.element in STRUCT_CODES:
            return self.numbers(field, value, path)
        return [self.table(field.element, each, f"{path}[{index}]") for index, each in enumerate(value)]

    def scalar(self, field: Field, value: Any, path: str) -> Any:
        number = self.numbers(field, [value], path).item()
        if field.enum and number < 0 and number not in self.schema.names[field.enum]:
            raise _Misfit(f"{path} is {number}, which is no {field.enum}")
        return self.schema.named(field, number)

    def numbers(self, field: Field, values: list[Any], path: str) -> Array:
        if field.enum:
            members = self.schema.values[field.enum]
            values = [members.get(_OLD_NAMES.get(v, v), v) if isinstance(v, str) else v for v in values]
        dtype = np.dtype(STRUCT_CODES[field.element])
        values = [value if type(value) is int else _number(value) for value in values]
        if dtype.kind == "f":
            misfits = (v for v in values if not (isinstance(v, float) or isinstance(v, int) and v.bit_length() < 1000))
        else:
            low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
            misfits = (v for v in values if not (isinstance(v, int) and low <= v <= high))
        for misfit in misfits:
            raise _Misfit(f"{path} has {_shown(misfit)}, which is no {field.enum or field.element}")
        with np.errstate(over="ignore"):
            return np.array(values, dtype)
