"""`--module`: whether an image fits the flash at its address."""

from __future__ import annotations

from mcucc.driver.options import Options
from mcucc.util.errors import BudgetError, UsageError


def check_slot(address: int, length: int, options: Options, needs: str = "needs") -> None:
    """A board with a kit has no known flash addresses, and `--tune` sets no budget."""
    ends = [1 << 32]
    if (board := options.hardware) and board.support:
        flashes = [range(board.flash_origin, board.flash_origin + board.flash_bytes)]
        if external := board.external_flash:
            flashes.append(range(external.origin, external.origin + external.size))
        if not (ends := [flash.stop for flash in flashes if address in flash]):
            spans = " and ".join(f"from {flash.start:#x} to {flash.stop:#x}" for flash in flashes)
            raise UsageError(f"--module {address:#x} is outside {board.name}'s flash, which goes {spans}.")
    wanted = f"The module {needs} {length:,} bytes of flash"
    if length > (room := ends[0] - address):
        raise BudgetError(f"{wanted}, and only {room:,} follow {address:#x}.")
    if options.max_flash is not None and length > options.max_flash:
        raise BudgetError(f"{wanted}, and --max-flash allows {options.max_flash:,}.")
