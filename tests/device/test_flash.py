"""Programming, up to the wire. No test can see a board that is really attached."""

import io
import os
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import serial
from intelhex import IntelHex
from pyocd.core.exceptions import TransferError
from pyocd.core.soc_target import SoCTarget
from pyocd.probe.aggregator import DebugProbeAggregator
from serial.tools import list_ports

from device.simulated_bootloader import ORIGIN, Bootloader
from device.simulated_probe import LockedProbe, Probe
from device.wires import answering, emulated_board, serial_port
from mcucc.device.flash import via_drive
from mcucc.device.ports import describe_port
from mcucc.targets import load_board
from support import tflm


@pytest.fixture(autouse=True)
def desk(monkeypatch, tmp_path):
    """What is attached: nothing, until a test adds it."""
    attached = SimpleNamespace(probes=[], ports=[], media=tmp_path / "media")

    def probes(unique_id=None):
        return [probe for probe in attached.probes if unique_id in (None, probe.unique_id)]

    monkeypatch.setattr(DebugProbeAggregator, "get_all_connected_probes", probes)
    monkeypatch.setattr(list_ports, "comports", lambda: attached.ports)
    monkeypatch.setattr(via_drive, "MOUNT_POINTS", (f"{attached.media}/*",))
    monkeypatch.setattr(via_drive, "VERDICT_SECONDS", 0)
    return attached


def add_drive(desk, label):
    (drive := desk.media / label).mkdir(parents=True)
    (drive / "DETAILS.TXT").write_text("Version: 0221\n")
    return drive


def assert_boots(command, model, board, image):
    with emulated_board(load_board(board), bytes(image)) as port:
        done = command("verify", model, "--board", board, "--port", port, "--timeout", 60, "--frames", 1)
    assert done.status == 0, done.err


def test_pyocd(command, model, desk):
    desk.probes.append(probe := Probe("0001"))
    done = command("flash", model, "--board", "microbit")
    assert done.status == 0 and "via pyocd, and read them back" in done.err, done.err
    assert probe.chip.was_reset
    assert_boots(command, model, "microbit", probe.chip.flash)


def test_pyocd_notices_a_worn_cell(command, model, desk):
    desk.probes.append(probe := Probe("0001"))
    probe.chip.stuck_address = 3
    done = command("flash", model, "--board", "microbit")
    assert done.status == 3 and "reads back differently" in done.err


def test_pyocd_may_lose_the_link_in_its_last_reset(command, model, desk, monkeypatch):
    def reset(*_):
        raise TransferError("no answer")

    monkeypatch.setattr(SoCTarget, "reset", reset)
    desk.probes.append(Probe("0001"))
    done = command("flash", model, "--board", "microbit")
    assert done.status == 0 and "read them back" in done.err, done.err


def test_a_locked_nrf52_is_named_and_not_erased(command, model, desk, tmp_path):
    desk.probes.append(probe := LockedProbe("0001"))
    (tmp_path / "locked.cfg").write_text('echo "nRF52 device has AP lock engaged"\nerror "no access"\n')
    (board := tmp_path / "dk.toml").write_text('extends = "nrf52840-dk"\nprogramming.openocd_scripts = ["locked.cfg"]')
    (add_drive(desk, "JLINK") / "FAIL.TXT").write_text("The currently active SWD interface does not support MSD")
    for route in ("pyocd", "openocd --probe 0001", "drive"):
        done = command("flash", model, "--board", board, "--via", *route.split())
        assert done.status == 3 and "locked" in done.err and "`nrfutil device recover`" in done.err, done.err
    assert not probe.was_erased


def test_the_bootloader_is_not_sought_on_pins_that_it_ignores(command, model, desk, tmp_path):
    desk.ports.append(SimpleNamespace(device=str(tmp_path / "tty"), serial_number="1", vid=0x0483, pid=0x374B))
    done = command("flash", model, "--board", "stm32", "--via", "stm32flash", "--port", tmp_path / "tty")
    assert done.status == 3 and "wired to PA2/PA3" in done.err and "adapter on PA9/PA10 or PB10" in done.err, done.err


def test_com_ports_are_not_looked_up_as_paths(desk, monkeypatch):
    desk.ports += [SimpleNamespace(device="COM3"), SimpleNamespace(device="COM12")]
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        windows.setattr(os.path, "realpath", None)
        windows.setattr(Path, "resolve", None)
        found = describe_port(r"\\.\com12")
    assert found is desk.ports[1]


def test_stm32flash(command, model):
    chip = Bootloader()
    with serial_port(chip.serve) as port:
        done = command("flash", model, "--board", "stm32", "--port", port)
    assert done.status == 0 and "via stm32flash, and read them back" in done.err, done.err
    assert chip.started_at == ORIGIN
    assert_boots(command, model, "stm32", chip.flash)


def test_stm32flash_without_its_bootloader(command, model):
    with answering(lambda data: b"?") as port:
        done = command("flash", model, "--board", "stm32", "--via", "stm32flash", "--port", port)
    assert done.status == 3 and "BOOT0" in done.err


def test_openocd(command, model, desk, tmp_path):
    """OpenOCD itself reads the command line, but a script stands in for its `program` command."""
    (tmp_path / "stand-in.cfg").write_text(
        "adapter driver dummy\n"
        f"proc program {{image args}} {{ file copy $image {{{tmp_path}/written.hex}}; "
        'if {$args ne "verify reset exit"} { error $args }; shutdown }\n'
    )
    board = tmp_path / "board.toml"
    board.write_text('extends = "stm32"\nprogramming.openocd_scripts = ["stand-in.cfg"]\n')
    port = {"device": str(tmp_path / "tty"), "description": "ST-LINK", "vid": 0x0483, "pid": 0x374B}
    desk.ports.append(SimpleNamespace(serial_number="06 [error] $6B", **port))
    done = command("flash", model, "--board", board)
    assert done.status == 0 and "via openocd" in done.err, done.err
    image = IntelHex(str(tmp_path / "written.hex"))
    assert image.minaddr() == ORIGIN
    assert_boots(command, model, "stm32", image.tobinstr())


def test_drive_and_demo(command, model, desk, tmp_path):
    drive = add_drive(desk, "NODE_F446RE")
    add_drive(desk, "MICROBIT")
    frames = np.random.default_rng(0).integers(-128, 128, (1, 1, 8, 8, 2), dtype=np.int8)
    np.save(tmp_path / "input.npy", frames)
    done = command("flash", model, "--board", "stm32", "--data", tmp_path / "input.npy", "-o", tmp_path / "out")
    assert done.status == 0 and "cannot read them back" in done.err, done.err

    (wanted,) = tflm(model.read_bytes(), [frames])
    board, image = load_board("stm32"), (drive / "firmware.bin").read_bytes()
    assert image == (tmp_path / "out/firmware/model.bin").read_bytes()
    with emulated_board(board, image) as port:
        with serial.Serial(port, timeout=120) as terminal:
            terminal.read_until(b"model: ")
            text = terminal.read_until(b")").decode()
        assert re.match(r"\d+\.\d{3} ms, \d+ clock ticks at 16 MHz", text)
        assert text.endswith(f"output 0: {' '.join(map(str, wanted.flat))} (largest at index {wanted.argmax()})")
        again = command("verify", model, "--board", "stm32", "--port", port, "--timeout", 60, "--flash", "--frames", 1)
        assert again.status == 0 and "via drive" in again.err


def test_drive_with_the_label_of_an_old_st_link(command, model, desk):
    drive = add_drive(desk, "NUCLEO")
    assert command("flash", model, "--board", "nucleo-f401re").status == 0 and (drive / "firmware.bin").exists()


@pytest.mark.parametrize(("folder", "words"), [(".", "is not a board's drive"), ("none", "is no folder")])
def test_probe_that_names_no_drive(command, model, tmp_path, folder, words):
    done = command("flash", model, "--board", "stm32", "--via", "drive", "--probe", tmp_path / folder)
    assert done.status == 3 and words in done.err and "--probe" not in done.err, done.err


def test_drive_that_refuses(command, model, desk):
    (add_drive(desk, "MICROBIT") / "FAIL.TXT").write_text("error: The hex file cannot be decoded.\r\n")
    done = command("flash", model, "--board", "microbit")
    assert done.status == 3 and "cannot be decoded" in done.err


def test_several_boards(command, model, desk, monkeypatch):
    first, second = add_drive(desk, "MICROBIT"), add_drive(desk, "MICROBIT1")
    done = command("flash", model, "--board", "microbit")
    assert done.status == 2 and f"--probe {first} " in done.err and f"--probe {second} " in done.err
    assert not list(desk.media.glob("*/firmware.*"))

    assert command("flash", model, "--board", "microbit", "--probe", first).status == 0
    assert list(desk.media.glob("*/firmware.*")) == [first / "firmware.hex"]
    os.remove(first / "firmware.hex")

    keyboard = io.StringIO("7\n2\n")
    keyboard.isatty = lambda: True
    monkeypatch.setattr(sys, "stdin", keyboard)
    assert command("flash", model, "--board", "microbit").status == 0
    assert list(desk.media.glob("*/firmware.*")) == [second / "firmware.hex"]


def test_no_board(command, model):
    done = command("flash", model, "--board", "stm32")
    assert done.status == 3
    for words in ("pyocd: it sees no debug probe", "openocd: no ST-LINK", "NODE_F446RE", "stm32flash: it needs"):
        assert words in done.err
