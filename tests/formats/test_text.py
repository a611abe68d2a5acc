"""Models as JSON and as C arrays."""

import json
import re

import pytest

from mcucc.formats import as_json, as_tflite, load, open_model, write_tflite
from mcucc.ir.options import ActivationOptions
from mcucc.util.errors import ModelError

LOOSE = """// As an old flatc writes it, and a person then edits it.
{
  version: 3,
  operator_codes: [{builtin_code: RELU6}, {deprecated_builtin_code: 0x12, builtin_code: 18,},],
  subgraphs: [{
    tensors: [
      {shape: [2], type: 9, name: "a // b: {c,}",
       quantization: {min: [-inf], scale: [1.1765e-2], zero_point: ["-43"]}},
      {shape: [2], type: "INT8", /* no name */ quantization: null},
    ],
    inputs: [0], outputs: [1.0],
    operators: [{
      opcode_index: 1, inputs: [0, 0], outputs: [1],
      builtin_options: {fused_activation_function: RELU1}, builtin_options_type: MulOptions,
    }],
  }],
  signature_defs: [{inputs: [{name: "in"}], method_name: "serve", key: "tag"}],
}
"""


def meaning(content):
    return write_tflite(load(content))


def listed(content, spell="0x{:02x}".format):
    rows = (", ".join(map(spell, content[start : start + 12])) for start in range(0, len(content), 12))
    return ",\n  ".join(rows)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_loose_json(encoding):
    model = load(LOOSE.replace("\n", "\r\n").encode(encoding))
    (node,) = model.graphs[0].nodes
    assert (node.op, node.options) == ("MUL", ActivationOptions(activation="RELU_N1_TO_1"))
    assert (node.inputs[0].name, node.inputs[0].scale) == ("a // b: {c,}", pytest.approx(0.011765))
    assert (model.signatures[0].key, model.signatures[0].inputs) == ("serve", {"in": 0})
    assert (node.inputs[0].zero_point, model.graphs[0].outputs) == (-43, node.outputs)
    assert "rounds scales" in model.notes[0]


def test_our_own_json_is_strict_and_exact(dense):
    text = as_json(open_model(dense))
    assert json.loads(text)["subgraphs"][0]["operators"][1]["builtin_options"] == {"beta": 1.0}
    assert meaning(text.encode()) == meaning(dense)
    assert load(text.encode()).notes == ()


def test_json_is_circle_if_only_that_fits():
    text = LOOSE.replace("deprecated_builtin_code: 0x12, builtin_code: 18", "builtin_code: INSTANCE_NORM")
    assert load(text.encode()).graphs[0].nodes[0].op == "INSTANCE_NORM"
    with pytest.raises(ModelError, match="'typ'"):
        load(text.replace("type: 9", "typ: 9").encode())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version: 3", "version: 3.5", "model.version has '3.5', which is no uint32"),
        ("version: 3", "version: 3, version: 4", "'version' twice"),
        ("version: 3,", "version: 3", "line 4"),
        ("version: 3", "version: " + "[" * 100_000, "nests too deeply"),
        ("version: 3", "version: " + "9" * 5000, "too long"),
        ("version: 3", "buffers: [{data: [256]}]", "buffers[0].data has '256'"),
        ("version: 3", "buffers: [{offset: 64, size: 4}]", "flatc left it out"),
        ("RELU1", "SWISH", "no ActivationFunctionType"),
        ("builtin_options_type: MulOptions,", "", "needs builtin_options_type"),
        ("inputs: [0],", "inputs: 0,", "should be a list"),
        ('name: "in"', "name: 1", "should be a string"),
        ("quantization: null", "quantization: []", "should be an object"),
        ("}],\n}\n", "}],", "cut short"),
    ],
    ids=lambda value: value[:30],
)
def test_faults_in_json_are_named(old, new, message):
    with pytest.raises(ModelError, match=re.escape(message)):
        load(LOOSE.replace(old, new).encode())


SOURCES = {
    "xxd": lambda m: f"unsigned char model[] = {{\n  {listed(m)}\n}};\nunsigned int model_len = {len(m)};\n",
    "xxd from a pipe": listed,
    "header": lambda m: (
        '/* Größe {0x10} */\n#include "a//b.h"\nconst char quote = \'"\'; const int other[] = {1, 2};\nnamespace x {\n'
        f"alignas(16) const uint8_t m[{len(m)}] __attribute__((aligned(4))) PROGMEM =\n{{ // don't edit }}\n"
        f"{listed(m, '0X{:X}u /* , */'.format)},\n}};\n}}"
    ),
    "decimal": lambda m: f"char m[]={{{listed(m, lambda b: str(b - 256 * (b > 127)))}}};",
    "octal with casts": lambda m: f"char m[] = {{{listed(m, '(char)0{:o}'.format)}}};",
    "characters": lambda m: "char m[] = {" + listed(m, "'\\x{:02x}'".format) + "};",
    "strings": lambda m: (
        "const char m[] =\n" + listed(m, '"\\x{:02x}"'.format).replace('", "', "").replace(",", "") + ";"
    ),
}


@pytest.mark.parametrize("style", SOURCES)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_c_arrays(dense, style, encoding):
    source = SOURCES[style](dense).replace("\n", "\r\n").encode(encoding)
    assert as_tflite(open_model(source)) == as_tflite(open_model(dense))


def test_faults_in_c_arrays_are_named(dense, edited):
    source = SOURCES["xxd"](dense)
    lines = source.splitlines()
    faults = {
        "'...' at line 4": "\n".join([*lines[:3], "...,", *lines[3:]]),
        "'0x100' at line 4": "\n".join([*lines[:3], "0x100,", *lines[3:]]),
        "truncated": "\n".join(lines[:20]),
        "2 models": source + SOURCES["xxd"](edited({"description": "another"})),
        "only declares": "extern const unsigned char model[];",
    }
    for message, text in faults.items():
        with pytest.raises(ModelError, match=re.escape(message)):
            load(text.encode())
