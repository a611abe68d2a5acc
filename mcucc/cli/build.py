"""mcucc build"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Option

import mcucc
from mcucc.cli.options import Chosen, ModelPath, with_build_options
from mcucc.cli.text import say, say_notes
from mcucc.ir import Array
from mcucc.util.errors import UsageError


@with_build_options
def build(
    model: ModelPath,
    options: Chosen,
    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="Where the files go.")] = Path("build"),
) -> None:
    """Compile a model to C."""
    from mcucc.device.kits import next_commands

    if not options.keys() & {"cpu", "board", "tune"}:
        raise UsageError("Say what to build for, with --board NAME or --cpu CPU.")
    result = mcucc.build(model, output, **options)
    program = result.program
    say_notes(*result.notes)
    say(f"Wrote {output / 'src'}: {len(program.steps)} layers for {result.options.cpu}.")
    if package := result.options.package:
        say(f"{output} is also a package for {package}, with an example.")
    limit = result.options.max_flash
    within = (
        ""
        if limit is None or result.firmware or result.module
        else f" of {limit:,} (--max-flash counts constants only, not code)"
    )
    say(f"Constants: {result.constant_bytes:,} bytes{within}")
    say(f"RAM: {program.ram_bytes:,} bytes ({program.ram_parts})")
    if result.firmware:
        say(f"Wrote {output / 'firmware'}, with {result.firmware.compiler}.")
        say(result.firmware.usage)
    if module := result.module:
        say(f"Wrote {output / 'module'}, with {module.compiler}: {len(module.bin):,} bytes for {module.address:#x}.")
    for line in next_commands(result.options, output):
        say(line)


def kept(result: mcucc.Build, output: Path | None, demo_inputs: Sequence[Array] | None = None) -> mcucc.Build:
    """`-o` for the commands that run a model."""
    if output is not None:
        result = result.with_module().with_firmware(demo_inputs)
        result.write(output)
    return result
