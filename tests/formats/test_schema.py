"""The schema files, the reader and the writer, against the makers' own bindings."""

import importlib
import json
import runpy
from pathlib import Path

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as tflite

from mcucc.formats import load
from mcucc.formats.tflite import binary_writer
from mcucc.formats.tflite.binary_reader import read_root
from mcucc.formats.tflite.schema import STRUCT_CODES, load_schema
from mcucc.ir.options import NormOptions

FOLDER = Path(__file__).parents[2] / "schema"
RESPELT = {"adjointlhs": "adjx", "adjointrhs": "adjy"}


def binding(format_name, table, version="v0_10"):
    module = tflite if format_name == "tflite" else importlib.import_module(f"circle_schema.{version}.circle.{table}")
    return getattr(module, table + "T")


def sample(field):
    """A value that is not the field's default, and differs from its neighbours'."""
    if field.type == "string":
        return f"text {field.slot}"
    number = {"bool": not field.default, "float32": field.slot + 2.5}.get(field.element, field.slot + 2)
    return [number, number] if field.is_vector else number


@pytest.mark.parametrize("format_name", ["tflite", "circle"])
def test_every_plain_field_crosses_to_the_bindings_and_back(format_name):
    schema = load_schema(format_name)
    for name in json.loads((FOLDER / f"{format_name}.json").read_text())["tables"]:
        fields = {
            key: field
            for key, field in schema.tables[name].items()
            if (field.element in STRUCT_CODES or field.type == "string") and field.enum not in schema.unions
        }
        for written in ({key: sample(field) for key, field in fields.items()}, {}):
            builder = flatbuffers.Builder()
            builder.Finish(binary_writer._table(builder, schema, name, written))
            theirs = binding(format_name, name).InitFromPackedBuf(builder.Output())
            seen = {RESPELT.get(key.lower(), key.lower()): value for key, value in vars(theirs).items()}
            builder = flatbuffers.Builder()
            builder.Finish(theirs.Pack(builder))
            ours = read_root(bytes(builder.Output()), schema, name)
            for key, field in fields.items():
                expected = written.get(key, field.default)
                value = seen[key.replace("_", "")]
                assert np.array_equal(value.decode() if isinstance(value, bytes) else value, expected), (name, key)
                assert np.array_equal(schema.stored(field, ours.get(key)), expected), (name, key)


def test_the_files_agree_with_the_installed_bindings():
    """Later bindings may add entries, but whatever the files hold must still be so."""
    for format_name, derived in runpy.run_path(str(FOLDER / "derive.py"))["derive_all"]().items():
        stored = json.loads((FOLDER / f"{format_name}.json").read_text())
        assert stored["operators"].items() <= derived["operators"].items()
        for section in ("enums", "unions", "tables"):
            for name, entries in stored[section].items():
                assert entries.items() <= derived[section][name].items()


def test_every_options_table_has_an_operator():
    schema = load_schema("circle")
    tables = {*schema.values["BuiltinOptions"], *schema.values["BuiltinOptions2"]} - {"NONE"}
    assert tables == set(schema.options_tables.values())


@pytest.mark.parametrize("version", ["v0_4", "v0_7", "v0_10"])
def test_circle_files_from_the_bindings(version):
    def make(table, **fields):
        made = binding("circle", table, version)()
        vars(made).update(fields)
        return made

    options = make("InstanceNormOptions", epsilon=0.5, fusedActivationFunction=1)
    operator = make("Operator", inputs=[0, -1], outputs=[1], builtinOptionsType=254, builtinOptions=options)
    tensors = [make("Tensor", shape=[1, 2, 2, 3]) for _ in range(2)]
    graph = make("SubGraph", tensors=tensors, inputs=[0], outputs=[1], operators=[operator], dataFormat=1)
    code = make("OperatorCode", deprecatedBuiltinCode=-2)
    builder = flatbuffers.Builder()
    builder.Finish(make("Model", operatorCodes=[code], subgraphs=[graph]).Pack(builder), b"CIR0")
    (node,) = load(bytes(builder.Output())).graphs[0].nodes
    assert (node.op, node.options) == ("INSTANCE_NORM", NormOptions(epsilon=0.5, activation="RELU"))
