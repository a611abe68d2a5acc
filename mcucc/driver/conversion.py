"""Writes a model of any format as TFLite or as JSON."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from mcucc.driver.output import write_file
from mcucc.formats import Source, as_json, as_tflite, load, open_model, write_tflite
from mcucc.formats.source import read_source
from mcucc.formats.tflite.model_file import ModelFile
from mcucc.ir import Shape
from mcucc.passes.tflite_form import to_tflite_form
from mcucc.util.errors import UsageError

WRITERS: dict[str, Callable[[ModelFile], str | bytes]] = {".tflite": as_tflite, ".json": as_json}


def convert(
    source: Source, output: str | os.PathLike[str], *, input_shapes: Mapping[str, Shape] | None = None
) -> tuple[str, ...]:
    """`output` ends in .tflite or .json. Returns notes for the user."""
    output = Path(output)
    if output.suffix.lower() not in WRITERS:
        raise UsageError(f"OUT must end in {' or '.join(WRITERS)}, and is {output}.")
    is_onnx = read_source(source).is_onnx
    if input_shapes and not is_onnx:
        raise UsageError("--input-shape goes only with an ONNX model here. Other models keep their dynamic axes.")
    file = from_onnx(source, input_shapes or {}) if is_onnx else open_model(source)
    write_file(output, WRITERS[output.suffix.lower()](file))
    return file.notes


def from_onnx(source: Source, input_shapes: Mapping[str, Shape]) -> ModelFile:
    """Class names are attached as TFLite's metadata tools attach them."""
    model = load(source)
    notes = to_tflite_form(model.graphs[0], input_shapes)
    lines = "".join(" ".join(label.splitlines()) + "\n" for label in model.labels)
    attachments = {"labels.txt": lines.encode()} if lines else {}
    return replace(open_model(write_tflite(model)), attachments=attachments, notes=tuple(dict.fromkeys(notes)))
