"""mcucc verify"""

from __future__ import annotations

import mcucc
from mcucc.cli.build import kept
from mcucc.cli.data_options import with_data_options
from mcucc.cli.options import AsJson, Chosen, DataFiles, KeptOutput, ModelPath, with_build_options
from mcucc.cli.place import Place, with_place_options
from mcucc.cli.text import progress, say, say_json, say_notes
from mcucc.driver.options import Options
from mcucc.formats.data.options import DataOptions
from mcucc.util.errors import UsageError, VerificationError


@with_build_options
@with_data_options
@with_place_options
def verify(
    model: ModelPath,
    where: Chosen,
    options: Chosen,
    reading: Chosen,
    output: KeptOutput = None,
    data: DataFiles = None,
    as_json: AsJson = False,
) -> None:
    """Run a model on a board, in QEMU or on this computer, and compare its results with a reference."""
    from mcucc.verify.verdict import Trial

    if not options.keys() & {"cpu", "board", "tune"}:
        raise UsageError("Say where to run, with --cpu host, or with --board NAME and --qemu or --port DEVICE.")
    place = Place(Options.of(**options), **where)
    build = mcucc.generate(model, place.options)
    trial = Trial.of(model, build, data or (), DataOptions(**reading))
    notes = [*build.notes, *trial.data_notes, *trial.expected.notes]
    say_notes(*notes)
    with place.connect(kept(build, output)) as session, progress("Verifying") as report:
        verdict = trial.run(session, report)
    if as_json:
        say_json(verdict.as_json() | {"notes": notes})
    if verdict.difference:
        raise VerificationError(f"Failed on {place}. {verdict}")
    if not as_json:
        say(f"Passed on {place}: {verdict}")
