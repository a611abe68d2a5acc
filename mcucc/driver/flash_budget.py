"""`--max-flash`, and a board's own flash."""

from __future__ import annotations

from collections.abc import Mapping

from mcucc.driver.options import Options
from mcucc.ir.program import Program
from mcucc.ir.step import constants_in
from mcucc.targets.target import Goal
from mcucc.util.errors import BudgetError

NAMED_PARTS = 5


def layer_weights(program: Program) -> list[int]:
    """The bytes of each layer's constants. An array that several share counts for the first."""
    seen: set[bytes] = set()
    sizes = []
    for step in program.steps:
        fresh = {array.tobytes() for array in constants_in(step)} - seen
        seen |= fresh
        sizes.append(sum(map(len, fresh)))
    return sizes


def check_flash(program: Program, options: Options, others: Mapping[str, int], *, is_firmware: bool) -> None:
    """`others` names what takes flash besides the layers' constants."""
    total = program.weight_bytes + sum(others.values())
    if (board := options.hardware) and total > board.flash_bytes:
        raise BudgetError(
            f"The model needs at least {total:,} bytes of flash, and {board.name} has {board.flash_bytes:,}."
        )
    if options.max_flash is None or total <= options.max_flash:
        return
    names = [" + ".join(origin.label for origin in step.origins) or "a copy" for step in program.steps]
    parts = sorted([*zip(names, layer_weights(program), strict=True), *others.items()], key=lambda part: -part[1])
    lines = [
        f"The {'firmware needs' if is_firmware else 'constants need'} {total:,} bytes of flash, "
        f"and --max-flash allows {options.max_flash:,}. The largest parts:",
        *(f"{size:12,}  {name}" for name, size in parts[:NAMED_PARTS] if size),
    ]
    if not is_firmware:
        lines.append("Only constants are counted here. A build with --board counts code too.")
    elif options.optimize != Goal.FLASH:
        lines.append(
            "--optimize flash takes compact kernels, which saves a few KB of code and can take up to twice the time. "
            "It does not shrink the weights."
        )
    raise BudgetError("\n".join(lines))
