"""Programs a board through its debug probe, with pyOCD."""

from __future__ import annotations

import importlib.util
import logging
from contextlib import closing, suppress
from typing import Any

from mcucc.device.flash.route import NotFound, Probe, Route, Selection, locked_chip
from mcucc.targets.board import Board
from mcucc.toolchain.firmware import Firmware
from mcucc.util.errors import ToolError
from mcucc.util.progress import OnProgress


def find(board: Board, selection: Selection) -> list[Probe]:
    if not (target := board.programming.pyocd_target):
        raise NotFound("the board file has no `programming.pyocd_target`")
    if importlib.util.find_spec("pyocd") is None:
        raise NotFound("it is not installed (pip install pyocd)")
    from pyocd.core.helpers import ConnectHelper
    from pyocd.target import TARGET
    from pyocd.target.pack.pack_target import ManagedPacks

    logging.getLogger("pyocd").setLevel(logging.CRITICAL)
    try:
        probes = ConnectHelper.get_all_connected_probes(blocking=False)
    except Exception as error:  # each USB back end has errors of its own
        raise NotFound(f"it cannot list the debug probes ({error})") from None
    if not probes:
        raise NotFound("it sees no debug probe")
    if target not in TARGET:
        ManagedPacks.populate_target(target)
    if target not in TARGET:
        raise NotFound(f"it sees a probe, and lacks the chip's data (pyocd pack install {target})")
    return [Probe(probe.unique_id, probe.description, probe.unique_id) for probe in probes]


def program(firmware: Firmware, probe: Probe, report: OnProgress) -> None:
    from pyocd.core.helpers import ConnectHelper

    board = firmware.board
    # With `auto_unlock`, pyOCD would erase a locked chip without asking.
    options = {"target_override": board.programming.pyocd_target, "no_config": True, "auto_unlock": False}
    is_locked = False
    try:
        session = ConnectHelper.session_with_chosen_probe(
            blocking=False, return_first=True, unique_id=probe.id, options=options
        )
        if session is None:
            raise ConnectionError("the probe has gone")
        with closing(session):
            try:
                session.open()
                written = _write(session, firmware, report)
            except Exception:
                with suppress(Exception):
                    is_locked = session.target.is_locked()
                raise
    except Exception as error:  # as above
        if is_locked:
            raise locked_chip(board) from None
        raise ToolError(
            f"pyOCD could not program {board.name}: {error}. Check that --board is the attached board, that its "
            "flash is not locked, and that no debugger holds the probe."
        ) from None
    if written != firmware.bin:
        raise ToolError("The flash reads back differently from what pyOCD wrote. Check its write protection.")


def _write(session: Any, firmware: Firmware, report: OnProgress) -> bytes:
    """Writes the firmware and starts it. Returns what the flash then holds."""
    from pyocd.core.exceptions import TransferError
    from pyocd.flash.loader import FlashLoader

    origin = firmware.board.flash_origin
    session.target.reset_and_halt()
    loader = FlashLoader(session, lambda share: report(int(100 * share), 100), chip_erase="sector")
    loader.add_data(origin, firmware.bin)
    loader.commit()
    written = bytes(session.target.read_memory_block8(origin, len(firmware.bin)))
    with suppress(TransferError):  # a reset can cut the debug link for a moment, and the work is done
        session.target.reset()
    return written


ROUTE = Route("pyocd", find, program, reads_back=True)
