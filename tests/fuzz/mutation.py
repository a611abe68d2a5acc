"""Changes a file as a graph, as a document, or as bytes in any of the formats."""

import random
from contextlib import suppress

import numpy as np

from fuzz.checks import is_onnx
from fuzz.graph_edits import INTEGERS, REALS, TEXTS, edit_graph
from fuzz.onnx_edits import edit_onnx
from fuzz.seeds import writer_of
from mcucc.formats import as_json, load, open_model
from mcucc.formats.tflite.attachments import append_zip
from mcucc.formats.tflite.binary_writer import write_binary
from mcucc.formats.tflite.schema import STRUCT_CODES
from mcucc.ir import Signature

ATTEMPTS = 4


def mutate(file, seed, donors, change_bytes):
    """`donors` are sound files, and `change_bytes` knows nothing of formats."""
    rng = random.Random(seed)
    onnx_donors = list(filter(is_onnx, donors))
    for _ in range(ATTEMPTS):
        # A file that cannot be read, or an edit that cannot be written, is no finding.
        with suppress(Exception), np.errstate(all="ignore"):
            choice = rng.random()
            # Most of a corpus is refused early, and seldom recovers.
            parent = rng.choice(donors) if choice < 0.4 else file
            if is_onnx(parent):
                return edit_onnx(parent, rng, onnx_donors) if choice < 0.9 else change_bytes(parent)
            if choice < 0.8:
                return as_graph(parent, rng, [each for each in donors if not is_onnx(each)])
            if choice < 0.9:
                return as_document(file, rng)
            return change_bytes(respelt(file, rng))
    return change_bytes(file)


def as_graph(file, rng, donors):
    model = load(file)
    for _ in range(rng.choice([1, 1, 1, 2, 2, 4])):
        edit_graph(model.graphs[0], rng, lambda: load(rng.choice(donors)).graphs[0])
    if rng.random() < 0.05:
        graph = rng.choice(model.graphs)
        keys = ({rng.choice(TEXTS): at for at in range(len(ends))} for ends in (graph.inputs, graph.outputs))
        model.signatures.append(Signature(rng.choice(TEXTS), graph, *keys))
    return writer_of(file)(model)


def as_document(file, rng):
    """Any field of the schema, whether the file has it or not."""
    opened = open_model(file)
    name, table = rng.choice(list(tables_in("Model", opened.document, opened.schema)))
    fill_field(name, table, opened.schema, rng)
    return write_binary(opened.document, opened.schema)


def tables_in(name, table, schema):
    yield name, table
    for key, value in table.items():
        field = schema.tables[name][key]
        member = table[f"{key}_type"] if field.type in schema.unions else field.element
        if member in schema.tables:
            for each in value if field.is_vector else [value]:
                yield from tables_in(member, each, schema)


def fill_field(name, table, schema, rng):
    key, field = rng.choice(list(schema.tables[name].items()))
    member = field.element
    if field.type in schema.unions:
        member = table[f"{key}_type"] = rng.choice(list(schema.values[field.type]))

    def value():
        if member in STRUCT_CODES:
            number = np.array(rng.choice(REALS if member == "float32" else INTEGERS))
            return number.astype(STRUCT_CODES[member]).item()
        if member == "string":
            return rng.choice(TEXTS)
        inner = schema.defaults(member)
        for _ in schema.tables[member]:
            fill_field(member, inner, schema, rng)
        return inner

    if not field.is_vector:
        table[key] = value()
    else:
        items = table[key] = list(table.get(key, ()))
        at = rng.randint(0, len(items))
        items[at : at + rng.randrange(2)] = [value() for _ in range(rng.randrange(3))]


def respelt(file, rng):
    match rng.randrange(6):
        case 0:
            return as_json(open_model(file)).replace('"', rng.choice(['"', ""])).encode()
        case 1:
            return f"/* xxd */ const char m[] = {{\r\n{', '.join(map(hex, file))}}};".encode(rng.choice(["u8", "u16"]))
        case 2:
            return append_zip(file, {"labels.txt": "\n".join(rng.sample(TEXTS, 3)).encode()})
    return file
