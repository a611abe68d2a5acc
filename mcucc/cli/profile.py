"""mcucc profile"""

from __future__ import annotations

from typing import TYPE_CHECKING

import mcucc
from mcucc.cli.build import kept
from mcucc.cli.data_options import first_frame
from mcucc.cli.options import AsJson, Chosen, DataFiles, KeptOutput, ModelPath, with_build_options
from mcucc.cli.place import InQemu, Place, Port, Reflash, Timeout
from mcucc.cli.programming import ProbeId, Via
from mcucc.cli.text import say, say_json, say_notes, say_table
from mcucc.driver.options import Options
from mcucc.util.errors import UsageError
from mcucc.util.progress import progress

if TYPE_CHECKING:
    from mcucc.device.profile import Profile


@with_build_options
def profile(
    model: ModelPath,
    options: Chosen,
    output: KeptOutput = None,
    qemu: InQemu = False,
    port: Port = None,
    data: DataFiles = None,
    flash: Reflash = False,
    via: Via = None,
    probe: ProbeId = None,
    timeout: Timeout = None,
    as_json: AsJson = False,
) -> None:
    """Time each layer of a model, on a board or in QEMU."""
    from mcucc.device.profile import measure

    if "board" not in options and not port:
        raise UsageError("Say where to run: with --board NAME, or with --cpu CPU and --port DEVICE.")
    place = Place(Options.of(**options), qemu, port, flash, via, probe, timeout)
    build = mcucc.generate(model, place.options)
    inputs = first_frame(data or (), build.program)
    say_notes(*build.notes)
    with place.connect(kept(build, output)) as session, progress("Profiling") as report:
        result = measure(session, inputs, place.options.hardware if qemu else None, report)
    if as_json:
        say_json(result.as_json())
    else:
        _show(result, place, build.program.stack_bytes)


def _show(result: Profile, place: Place, allowance: int) -> None:
    timed = sum(layer.time for layer in result.layers) or 1
    rows = [
        (
            layer.name,
            f"{layer.macs:,}",
            f"{layer.time:,}",
            f"{layer.time / timed:.1%}",
            _per_mac(layer.time, layer.macs) if layer.has_exact_macs else "",
        )
        for layer in result.layers
    ]
    is_exact = all(layer.has_exact_macs or not layer.macs for layer in result.layers)
    per_mac = _per_mac(result.total, result.macs) if is_exact else ""
    rows.append(("Whole run", f"{result.macs:,}", f"{result.total:,}", "", per_mac))
    say_table(("Layer", "MACs", result.unit.capitalize(), "Share", "Per MAC"), rows, right=range(1, 5))
    if not is_exact:
        say("In a branch, or a loop whose length depends on the data, MACs are for one pass and time is for all.")
    identity = result.identity
    if result.clock_hz:
        time = f"{1000 * result.total / result.clock_hz:,.3f} ms"
        rate = f"{result.clock_hz / 1e6:g} MHz"
        if result.unit == "cycles":
            say(f"{time} at {rate}, on {place}, counted by {identity.timer}.")
        else:
            say(f"{time} on {place}, by {identity.timer}, which counts at {rate}.")
    else:
        say(f"These are instructions on {place}, which models no clock cycles or wait states.")
    if stack := result.stack_bytes:
        say(f"Peak stack: {stack:,} bytes with the harness's calls. The model's allowance is {allowance:,}.")
    say(f"Compiler: {identity.compiler} {identity.flags}")


def _per_mac(time: int, macs: int) -> str:
    return f"{time / macs:.2f}" if macs else ""
