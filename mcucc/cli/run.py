"""mcucc run"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Option

from mcucc.cli.data_options import RequiredData, with_data_options
from mcucc.cli.options import AsJson, Chosen, ModelPath, check_is_no_input, with_build_options
from mcucc.cli.place import KeepState, Place, with_place_options
from mcucc.cli.text import say, say_json, say_notes
from mcucc.driver.job import Job
from mcucc.driver.options import Options
from mcucc.driver.output import write_file
from mcucc.emit.interface import classifier, ports
from mcucc.formats.data.images import SUFFIXES
from mcucc.formats.data.options import DataOptions
from mcucc.formats.data.scaling import to_real
from mcucc.ir import Array
from mcucc.sensors.detections import detections_in, drawn
from mcucc.util.errors import UsageError
from mcucc.util.json_values import plain_json

SHOWN_VALUES = 32
"""A longer output is abridged, except in JSON."""


@with_build_options
@with_data_options
@with_place_options
def run(
    model: ModelPath,
    data: RequiredData,
    reading: Chosen,
    where: Chosen,
    options: Chosen,
    output: Annotated[
        Path | None,
        Option("-o", "--output", metavar="FILE.npz", readable=False, help="Also write the inputs and outputs."),
    ] = None,
    top: Annotated[
        int | None,
        Option(metavar="N", min=0, help="Show the N best classes, or with 0 all values. With labels, 3 by default."),
    ] = None,
    draw: Annotated[
        Path | None,
        Option(metavar="PATH", readable=False, help="With --decode, draw the boxes: in a .png file, or in a folder."),
    ] = None,
    keep_state: KeepState = True,
    as_json: AsJson = False,
) -> None:
    """Run a model on your data and print its results: on this computer, in QEMU or on a board."""
    check_is_no_input("-o", output, model, *data)
    check_is_no_input("--draw", draw, model, *data)
    place = Place(Options.of(**options), **where)
    job = Job.of(model, data, place, DataOptions(**reading), "inputs", keep_state)
    drawings = _drawing_paths(draw, job) if draw else iter(())
    say_notes(*job.notes)
    program, frames = job.build.program, []
    scores = classifier(ports(program))
    top = (3 if program.labels or as_json else 0) if top is None else top
    # On a terminal, the lines themselves show the progress.
    with job.started(output, shows_progress=as_json or not (sys.stdout and sys.stdout.isatty())) as results:
        for sample, stored in results:
            if program.attachments.detector:
                found = detections_in(stored, program.labels, None if program.attachments.front_end else sample.photo)
                if as_json:
                    frames.append({"name": sample.name, "detections": plain_json(list(map(asdict, found)))})
                else:
                    say("\n  ".join([f"{sample.name}: {len(found)} found", *map(str, found)]))
                if draw and sample.photo:
                    write_file(next(drawings), drawn(sample.photo, detections_in(stored, program.labels, sample.photo)))
                continue
            outputs = list(map(to_real, stored, program.model_outputs))
            word = _word(int(stored[-1][0]), program.labels) if program.attachments.words else None
            best = _best_classes(outputs[scores.index].ravel(), top, program.labels) if scores else []
            if as_json:
                frames.append({"name": sample.name, "outputs": plain_json(outputs), "top": plain_json(best)})
                frames[-1] |= {"word": word} if program.attachments.words else {}
                continue
            texts = list(map(_values, outputs))
            if scores and best:
                texts[scores.index] = ", ".join(f"{each['label']} ({each['score']:.3g})" for each in best)
            say(f"{sample.name}: {'  '.join(texts)}" + f"  Detected: {word}" * (word is not None))
    if as_json:
        say_json({"frames": frames, "notes": job.notes})
    for path in filter(None, (output, draw)):
        say(f"Wrote {path}.", to_error=True)


def _drawing_paths(target: Path, job: Job) -> Iterator[Path]:
    """In a folder, each drawing has its photograph's whole name and then .boxes.png."""
    if not (job.build.program.attachments.detector and job.data.photos):
        raise UsageError("--draw needs --decode, and photographs as --data.")
    if target.suffix.lower() == ".png" and len(job.data) == 1:
        return iter([target])
    if target.suffix.lower() in SUFFIXES:
        raise UsageError(f"--draw {target} must be a .png file for one photograph, or a folder for any number.")
    return (target / f"{name}.boxes.png" for name in job.data.files)


def _best_classes(scores: Array, count: int, labels: tuple[str, ...]) -> list[dict[str, object]]:
    names = labels if len(labels) == len(scores) else None
    return [
        {"class": at, "label": names[at] if names else f"class {at}", "score": float(scores[at])}
        for at in np.argsort(-scores, kind="stable")[:count].tolist()
    ]


def _word(index: int, labels: tuple[str, ...]) -> str | None:
    return None if index < 0 else labels[index] if index < len(labels) else f"class {index}"


def _values(array: Array) -> str:
    flat = array.ravel()
    shown = " ".join(f"{value:.6g}" if flat.dtype.kind in "fc" else str(value) for value in flat[:SHOWN_VALUES])
    return f"[{shown}{f' and {flat.size - SHOWN_VALUES:,} more' * (flat.size > SHOWN_VALUES)}]"
