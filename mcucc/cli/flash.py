"""mcucc flash"""

from __future__ import annotations

import mcucc
from mcucc.cli.build import kept
from mcucc.cli.data_options import first_frame
from mcucc.cli.options import Chosen, DataFiles, KeptOutput, ModelPath, with_build_options
from mcucc.cli.place import Port
from mcucc.cli.programming import ProbeId, Via, program_board
from mcucc.cli.text import say, say_notes
from mcucc.driver.options import Options
from mcucc.util.errors import UsageError


@with_build_options
def flash(
    model: ModelPath,
    options: Chosen,
    output: KeptOutput = None,
    via: Via = None,
    port: Port = None,
    probe: ProbeId = None,
    data: DataFiles = None,
) -> None:
    """Build firmware and program a board with it. It runs the model on a built-in input, or on the first of --data."""
    from mcucc.driver.on_board import on_board

    chosen = Options.of(**options)
    if not (board := chosen.hardware):
        raise UsageError("Say which board to program, with --board NAME.")
    if board.kit and data:
        raise UsageError(f"The firmware for {board.name} has no demo to give --data to. Use `mcucc run` afterwards.")
    build = mcucc.generate(model, chosen)
    say_notes(*build.notes)
    demo_inputs = first_frame(data, build.program) if data else None
    is_checked = program_board(kept(build, output, demo_inputs), via, port, probe, demo_inputs)
    if port and not is_checked:
        with on_board(build, port):
            say(f"The firmware answers on {port}, and holds this model.")
    if board.kit:
        say("`mcucc verify` and `mcucc profile` with the same options now talk to the board.")
    else:
        say(f"A serial terminal at {board.uart.baud} baud now shows the model's result and its time.")
