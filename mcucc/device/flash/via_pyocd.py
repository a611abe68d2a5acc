"""Programs a board through its debug probe, with pyOCD."""

from __future__ import annotations

import importlib.util
import logging

from mcucc.device.flash.route import NotFound, Probe, Route, Wish
from mcucc.targets.board import Board
from mcucc.toolchain.firmware import Firmware
from mcucc.util.errors import ToolError
from mcucc.util.progress import OnProgress


def find(board: Board, wish: Wish) -> list[Probe]:
    if not board.pyocd_target:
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
    if board.pyocd_target not in TARGET:
        ManagedPacks.populate_target(board.pyocd_target)
    if board.pyocd_target not in TARGET:
        raise NotFound(f"it sees a probe, and lacks the chip's data (pyocd pack install {board.pyocd_target})")
    return [Probe(probe.unique_id, probe.description, probe.unique_id) for probe in probes]


def program(firmware: Firmware, probe: Probe, report: OnProgress) -> None:
    from pyocd.core.helpers import ConnectHelper
    from pyocd.flash.loader import FlashLoader

    board = firmware.board
    options = {"target_override": board.pyocd_target, "no_config": True, "auto_unlock": False}
    try:
        session = ConnectHelper.session_with_chosen_probe(
            blocking=False, return_first=True, unique_id=probe.id, options=options
        )
        if session is None:
            raise ConnectionError("the probe has gone")
        with session:
            session.target.reset_and_halt()
            loader = FlashLoader(session, lambda share: report(int(100 * share), 100), chip_erase="sector")
            loader.add_data(board.flash_origin, firmware.bin)
            loader.commit()
            written = bytes(session.target.read_memory_block8(board.flash_origin, len(firmware.bin)))
            session.target.reset()
    except Exception as error:  # as above
        raise ToolError(
            f"pyOCD could not program {board.name}: {error}. Check that --board is the attached board, that its "
            "flash is not locked, and that no debugger holds the probe."
        ) from None
    if written != firmware.bin:
        raise ToolError("The flash reads back differently from what pyOCD wrote. Check its write protection.")


ROUTE = Route("pyocd", find, program, reads_back=True)
