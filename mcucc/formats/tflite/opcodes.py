"""Finds which operator an entry of `operator_codes` means."""

from __future__ import annotations

from mcucc.formats.tflite.schema import Document, Schema

# The byte that once held the opcode holds this when the opcode has outgrown it.
_IN_WIDE_FIELD = 127


def builtin_name(code: Document, schema: Schema) -> str:
    """Old files have only the deprecated byte, and some new ones only the wide field."""
    narrow = code["deprecated_builtin_code"]
    wide = schema.stored(schema.tables["OperatorCode"]["builtin_code"], code["builtin_code"])
    number = narrow if narrow < 0 else max(narrow, wide)  # Circle's own opcodes are negative.
    if narrow in (0, _IN_WIDE_FIELD) and wide:
        number = wide
    return schema.names["BuiltinOperator"].get(number, f"BUILTIN_{number}")


def opcode_fields(builtin: str, schema: Schema) -> Document:
    narrow = min(schema.values["BuiltinOperator"][builtin], _IN_WIDE_FIELD)
    return {"deprecated_builtin_code": narrow, "builtin_code": builtin}
