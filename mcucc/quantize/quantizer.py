"""The order of the work: prepare the float graph, record it on the samples, try the methods, and write the best."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, Literal, Unpack

import numpy as np

from mcucc.driver.build import loaded
from mcucc.driver.compiler import choose_signature
from mcucc.driver.options import Options
from mcucc.driver.output import write_file
from mcucc.formats import Source, load
from mcucc.formats.data.data_file import DataSource
from mcucc.formats.data.options import DataKeywords, DataOptions
from mcucc.ir import DType, Model, Shape
from mcucc.quantize.costs import cost_of
from mcucc.quantize.model_file import check_writable, file_bytes
from mcucc.quantize.narrow_layers import WIDE_SHARE
from mcucc.quantize.recording import Host, Recording
from mcucc.quantize.result import Quantized, described, int4_share, method_names
from mcucc.quantize.samples import OUTLIER_PERCENTILE, Samples, constant_input_notes, listed, record, usable_rows
from mcucc.quantize.search import best_trial
from mcucc.quantize.sensor_data import model_samples
from mcucc.quantize.source import float_graph
from mcucc.quantize.trials import Trial, Trials
from mcucc.report.inspection import ASSUMED_CPU
from mcucc.sensors.audio.front_end import is_streaming
from mcucc.sensors.options import NO_SENSORS, SensorKeywords, for_build
from mcucc.util.choices import choose
from mcucc.util.errors import UsageError
from mcucc.util.temporary import temporary_folder

POOR_DB = 15
"""Below this, a classifier begins to change its answers often."""


class QuantizeOptions(DataKeywords, SensorKeywords, total=False):
    """How the data is read, which model of the file is meant, and the chip that the gains are estimated for."""

    input_shapes: Mapping[str, Shape]
    signature: str | None
    cpu: str | None
    board: str | os.PathLike[str] | None


def quantize(
    model: Source | Model,
    data: DataSource,
    output: str | os.PathLike[str] | None = None,
    *,
    weights: Literal["int8", "int4"] = "int8",
    activations: Literal["int8", "int16"] = "int8",
    keep_state: bool = False,
    **options: Unpack[QuantizeOptions],
) -> Quantized:
    """Quantises a float or hybrid model with samples of its input, and writes the TFLite file if `output` names one."""
    weight_type, dtype = _types(weights, activations)
    if output is not None and Path(output).suffix.lower() != ".tflite":
        raise UsageError(f"The output is a TFLite file, and so its name must end in .tflite: {output}.")
    reading, chip = _split(options)
    model = loaded(model)
    signature = choose_signature(model, chip.signature)
    graph, graph_notes = float_graph(signature, chip.input_shapes, dtype)
    check_writable(graph)
    with_sensors, chip = chip, replace(chip, **NO_SENSORS)
    before = cost_of(model, chip)

    inputs = model_samples(model, graph, data, reading, with_sensors)
    keep_state = keep_state if with_sensors.audio is None else is_streaming(graph)
    rows, data_notes = usable_rows(inputs, graph, keep_state)
    with temporary_folder() as folder:
        host = Host(keep_state)
        samples = record(graph, inputs, rows, Recording(folder, len(rows)), host)
        data_notes += constant_input_notes(graph, samples.recording)
        best = best_trial(Trials(graph, samples, host, dtype), weight_type)

    file = file_bytes(best.graph, signature, model.labels)
    notes = (*model.notes, *graph_notes, *inputs.notes, *data_notes, *_notes(best, samples, weight_type))
    result = Quantized(
        tflite=file,
        inputs=tuple(map(described, best.graph.inputs)),
        outputs=tuple(map(described, best.graph.outputs)),
        target=chip.hardware.name if chip.hardware else chip.cpu,
        before=before,
        after=cost_of(load(file), replace(chip, input_shapes={}, signature=None)),
        calibration_samples=len(samples.calibration_rows(best.methods.drops_outliers)),
        judged_samples=best.error.samples,
        snr_db=best.error.snr_db,
        agreement=best.error.agreement,
        int4_share=int4_share(best.graph),
        methods=method_names(best.methods),
        float_operators=tuple(dict.fromkeys(node.origins[0].label for node in best.float_nodes)),
        notes=tuple(dict.fromkeys(notes)),
    )
    if output is not None:
        write_file(Path(output), file)
    return result


def _types(weights: str, activations: str) -> tuple[DType, DType]:
    weights = choose("--weights", weights, ("int8", "int4"))
    activations = choose("--activations", activations, ("int8", "int16"))
    if (weights, activations) == ("int4", "int16"):
        raise UsageError("The interpreters cannot run int4 weights with int16 activations. Give only one of the two.")
    return DType[weights.upper()], DType[activations.upper()]


def _split(options: QuantizeOptions) -> tuple[DataOptions, Options]:
    given: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
    if unknown := options.keys() - QuantizeOptions.__optional_keys__:
        raise TypeError(f"quantize() got an unexpected keyword argument {min(unknown)!r}")
    reading = {each.name: given[each.name] for each in fields(DataOptions) if each.name in given}
    given = for_build({key: value for key, value in given.items() if key in NO_SENSORS or key not in reading})
    return DataOptions(**reading), Options.of(**given if "board" in given else {"cpu": ASSUMED_CPU} | given)


def _notes(best: Trial, samples: Samples, weight_type: DType) -> Iterator[str]:
    if names := [samples.names[row] for row in samples.outliers]:
        found = listed(names, ("has", "have")) + " values far beyond the others'."
        yield (
            f"{found} The ranges leave them out, so such inputs will be clipped. If they are normal, give enough of "
            f"them to make over {100 - OUTLIER_PERCENTILE}% of the data."
            if best.methods.drops_outliers
            else f"{found} They are kept, since leaving them out gains little."
        )
    if best.methods.scales_inputs:
        yield "The input's features differ much in size. So it stays float, and the model scales each and quantises it."
    if weight_type is DType.INT4 and (share := int4_share(best.graph)) < 100 * (1 - WIDE_SHARE):
        yield f"Only {share:.0f}% of the weights are int4, which only convolutions and dense layers can take."
    if not np.isfinite(best.error.snr_db) or best.error.snr_db < POOR_DB:
        is_wide = any(tensor.dtype is DType.INT16 for tensor in best.graph.outputs)
        cure = "" if is_wide else f" Try {'--weights int8' if weight_type is DType.INT4 else '--activations int16'}."
        yield f"The error is large. `mcucc evaluate --against` the float model shows where it arises.{cure}"
