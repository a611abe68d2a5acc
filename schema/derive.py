"""Derives tflite.json and circle.json from the Python bindings that the formats' makers publish.

Run `python schema/derive.py` after upgrading `ai-edge-litert` or `circle-schema`. Each file has four sections:

    enums      {enum: {member: value}}
    unions     {union: {table: tag}}
    tables     {table: {field: [slot, type] or [slot, scalar type, default] or [slot, scalar type, default, enum]}}
    operators  {builtin: its options table}

circle.json holds only what differs from tflite.json. Its tables replace TFLite's whole; other entries are merged.
"""

import importlib
import inspect
import json
import pkgutil
import re
from pathlib import Path

# The bindings keep an enum field's width but not its enum.
ENUM_OF_FIELD = {
    "algorithm": "RngAlgorithm",
    "builtin_code": "BuiltinOperator",
    "combiner": "CombinerType",
    "compare_type": "StablehloComparisonType",
    "comparison_direction": "StablehloComparisonDirection",
    "composite_attributes_format": "CustomOptionsFormat",
    "compression_type": "CompressionType",
    "custom_options_format": "CustomOptionsFormat",
    "data_format": "DataFormat",
    "format": "DimensionType",
    "fused_activation_function": "ActivationFunctionType",
    "kernel_type": "LSTMKernelType",
    "LSHProjectionOptions.type": "LSHProjectionType",
    "MirrorPadOptions.mode": "MirrorPadMode",
    "padding": "Padding",
    "precision_config": "StablehloPrecisionConfig",
    "reduce_function": "ReduceWindowFunction",
    "RoPEOptions.mode": "RoPEMode",
    "weights_format": "FullyConnectedOptionsWeightsFormat",
} | dict.fromkeys(
    "type in_data_type out_data_type out_type output_type idx_out_type key_dtype value_dtype quantized_bias_type".split(),  # noqa: E501, SIM905
    "TensorType",
)

# Nor do they say which options an operator takes. Most tables are named after their operator; these are not.
OPERATORS_OF_TABLE = {
    "Conv3DOptions": "CONV_3D_TRANSPOSE",
    "DepthwiseConv2DOptions": "DEPTHWISE_CONV_2D",
    "L2NormOptions": "L2_NORMALIZATION",
    "MaximumMinimumOptions": "MAXIMUM MINIMUM",
    "Pool2DOptions": "AVERAGE_POOL_2D L2_POOL_2D MAX_POOL_2D",
    "RandomOptions": "MULTINOMIAL RANDOM_STANDARD_NORMAL RANDOM_UNIFORM",
    "ReducerOptions": "MEAN REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PROD SUM",
    "SequenceRNNOptions": "UNIDIRECTIONAL_SEQUENCE_RNN",
}

# Names that camel case loses, and Circle's own names for fields that TFLite has too.
RESPELT = {
    "builtin_options2": "builtin_options_2",
    "builtin_options2_type": "builtin_options_2_type",
    "adjoint_lhs": "adj_x",
    "adjoint_rhs": "adj_y",
}


def bound_classes(module):
    """The generated classes, each with the source of its module, whether that holds one class or all."""
    modules = [module]
    if hasattr(module, "__path__"):
        modules = [
            importlib.import_module(f"{module.__name__}.{m.name}") for m in pkgutil.iter_modules(module.__path__)
        ]
    for each in modules:
        sections = re.split(r"^(?=class )", inspect.getsource(each), flags=re.M)[1:]
        for source in sections:
            name = re.match(r"class (\w+)", source)[1]
            yield name, getattr(each, name), source


def snake_case(name):
    name = re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()
    return RESPELT.get(name, name)


def reference_type(table, field, sources):
    """The type of a field that is stored as an offset."""
    accessor = re.search(rf"def {field}\(self.*?(?=\n\n)", sources[table], re.S)[0]
    is_vector = ", j" in accessor.splitlines()[0]
    if "_tab.Union(" in accessor:
        return re.search(rf"(\w+)Creator\(self\.\w+, \w+\.{field}\(\)", sources[table + "T"])[1]
    if "_tab.String(" in accessor:
        element = "string"
    elif nested := re.search(r"obj = (?:\w+\.)*(\w+)\(\)", accessor):
        element = nested[1]
    else:
        element = re.search(r"_tab\.Get\(flatbuffers\.number_types\.(\w+)Flags", accessor)[1].lower()
    return f"[{element}]" if is_vector else element


def table_fields(table, sources):
    fields = {}
    adders = rf"def {table}Add(\w+)\(.*?\):\s+builder\.Prepend(\w+)Slot\((\d+), .*, (\S+)\)"
    for field, kind, slot, default in re.findall(adders, sources[table]):
        name = snake_case(field)
        enum = ENUM_OF_FIELD.get(f"{table}.{name}", ENUM_OF_FIELD.get(name))
        if kind != "UOffsetTRelative":
            value = bool(int(default)) if kind == "Bool" else json.loads(default)
            fields[name] = [int(slot), kind.lower(), value, *([enum] if enum else [])]
        else:
            reference = reference_type(table, field, sources)
            fields[name] = [int(slot), reference, *([None, enum] if name == "precision_config" else [])]
            if f"{name}_type" in fields:
                fields[f"{name}_type"][3:] = [reference]
    return fields


def derive(module_name):
    classes = list(bound_classes(importlib.import_module(module_name)))
    sources = {name: source for name, _, source in classes}
    tables = {name: table_fields(name, sources) for name, cls, _ in classes if hasattr(cls, "Init")}
    enums, unions = {}, {}
    for name, cls, source in classes:
        if name not in tables and not hasattr(cls, "InitFromObj"):
            members = {member: value for member, value in vars(cls).items() if isinstance(value, int)}
            (unions if f"def {name}Creator" in source else enums)[name] = members
    by_spelling = {name.lower(): name for name in tables}
    operators = {op: by_spelling.get(op.replace("_", "").lower() + "options") for op in enums["BuiltinOperator"]}
    operators |= {op: table for table, ops in OPERATORS_OF_TABLE.items() for op in ops.split()}
    return {"enums": enums, "unions": unions, "tables": tables, "operators": {o: t for o, t in operators.items() if t}}


def overlay(schema, base):
    def changed(entries, known):
        return {name: entry for name, entry in entries.items() if known.get(name) != entry}

    result = {}
    for section in ("enums", "unions"):
        merged = {name: changed(members, base[section].get(name, {})) for name, members in schema[section].items()}
        result[section] = {name: members for name, members in merged.items() if members}
    return result | {section: changed(schema[section], base[section]) for section in ("tables", "operators")}


def as_text(schema):
    """JSON with one entry to a line."""
    sections = (
        f'"{section}": {{\n'
        + ",\n".join(f'  "{name}": {json.dumps(entries[name])}' for name in sorted(entries))
        + "\n}"
        for section, entries in schema.items()
    )
    return "{\n" + ",\n".join(sections) + "\n}\n"


def derive_all():
    tflite = derive("ai_edge_litert.schema_py_generated")
    return {"tflite": tflite, "circle": overlay(derive("circle_schema.v0_10.circle"), tflite)}


if __name__ == "__main__":
    for format_name, derived in derive_all().items():
        Path(__file__).with_name(f"{format_name}.json").write_text(as_text(derived))
