"""mcucc evaluate"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Option

from mcucc.cli.data_options import RequiredData, with_data_options
from mcucc.cli.options import AsJson, Chosen, ModelPath, check_is_no_input, with_build_options
from mcucc.cli.place import KeepState, Place, with_place_options
from mcucc.cli.text import say, say_json, say_notes
from mcucc.cli.values import parse_percent
from mcucc.driver.job import Job
from mcucc.driver.options import Options
from mcucc.driver.output import write_file
from mcucc.formats.data.options import DataOptions


@with_build_options
@with_data_options
@with_place_options
def evaluate(
    model: ModelPath,
    data: RequiredData,
    reading: Chosen,
    where: Chosen,
    options: Chosen,
    targets: Annotated[
        Path | None,
        Option(metavar="FILE", readable=False, help="Each sample's label, if --data has none: .npy, or one on a line."),
    ] = None,
    against: Annotated[
        Path | None,
        Option(metavar="MODEL", readable=False, help="Compare with this model, such as the float original."),
    ] = None,
    min_accuracy: Annotated[str | None, Option(metavar="PERCENT", help="Fail if the accuracy is below this.")] = None,
    output_index: Annotated[
        int | None, Option(metavar="N", help="The output to judge. By default the first that is a row of scores.")
    ] = None,
    html: Annotated[
        Path | None, Option(metavar="FILE", readable=False, help="Also draw the results on a page.")
    ] = None,
    keep_state: KeepState = False,
    as_json: AsJson = False,
) -> None:
    """Measure a model's accuracy on labelled data, or compare it with another model."""
    from mcucc.verify.accuracy.evaluator import evaluate_job

    check_is_no_input("--html", html, model, against, targets, *data)
    least = None if min_accuracy is None else parse_percent("--min-accuracy", min_accuracy)
    place = Place(Options.of(**options), **where)
    job = Job.of(model, data, place, DataOptions(**reading, targets=targets), "labels", keep_state)
    result = evaluate_job(job, model, against, output_index, needs_accuracy=least is not None)
    say_notes(*result.notes)
    if as_json:
        say_json(result.as_json())
    else:
        say(str(result))
    if html:
        write_file(html, result.as_html())
    if least is not None:
        result.require_accuracy(least)
