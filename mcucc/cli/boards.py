"""mcucc boards"""

from __future__ import annotations

from mcucc.cli.options import AsJson
from mcucc.cli.text import say_json, say_table
from mcucc.targets import builtin_boards, load_board


def boards(as_json: AsJson = False) -> None:
    """List the built-in boards."""
    listed = list(map(load_board, builtin_boards()))
    if as_json:
        say_json([board.as_json() for board in listed])
        return
    rows = [
        (each.name, each.cpu, f"{each.flash_bytes >> 10}K", f"{each.ram_bytes >> 10}K", str(each.clock_mhz))
        + ("yes" if each.qemu else "no", each.kit.package if each.kit else "mcucc", each.description)
        for each in listed
    ]
    say_table(("Board", "CPU", "Flash", "RAM", "MHz", "QEMU", "Built with", "Description"), rows, right=range(2, 5))
