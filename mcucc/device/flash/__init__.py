"""Finds the attached board, and a way to program it."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from mcucc.device.flash import via_drive, via_openocd, via_pyocd, via_stm32flash
from mcucc.device.flash.route import NotFound, Probe, Route, Selection
from mcucc.device.ports import describe_port
from mcucc.targets.board import Board
from mcucc.util.choices import choose
from mcucc.util.errors import ToolError, UsageError

__all__ = ["ROUTES", "Probe", "Route", "Selection", "find_board", "refuse_to_guess"]

# Best first. The bootloader comes last, because nothing shows whether it is listening.
ROUTES = {each.ROUTE.name: each.ROUTE for each in (via_pyocd, via_openocd, via_drive, via_stm32flash)}


def refuse_to_guess(probes: Sequence[Probe]) -> Probe:
    lines = [f"--probe {probe.id}  ({probe.description})" for probe in probes]
    raise UsageError("\n  ".join(["Several boards are attached. Say which to program:", *lines]))


def find_board(
    board: Board, via: str | None, selection: Selection, ask: Callable[[Sequence[Probe]], Probe] = refuse_to_guess
) -> tuple[Route, Probe]:
    """The first route that sees the board. If it sees several, `ask` chooses."""
    attempts = []
    for route in ROUTES.values() if via is None else [ROUTES[choose("--via", via, ROUTES)]]:
        try:
            probes = _wanted(route.find(board, selection), selection)
        except NotFound as reason:
            attempts.append(f"{route.name}: {reason}")
        else:
            return route, probes[0] if len(probes) == 1 else ask(probes)
    raise ToolError(
        "\n  ".join([f"Found no {board.name} to program. Plug it in, with a data cable. Tried:", *attempts])
    )


def _wanted(probes: list[Probe], selection: Selection) -> list[Probe]:
    if selection.probe:
        named = [probe for probe in probes if probe.id == selection.probe]
        named = named or [probe for probe in probes if selection.probe.lower() in probe.id.lower()]
        if not named:
            raise NotFound(f"it sees {', '.join(probe.id for probe in probes)}, but not {selection.probe}")
        return named
    # SEGGER's serial port has the probe's number with leading zeros.
    port = describe_port(selection.port)
    number = (port and port.serial_number or "").lstrip("0").lower()
    return [probe for probe in probes if number and probe.serial_number.lstrip("0").lower() == number] or probes
