"""Each thing that can go wrong between mcucc and a board has its own message and exit status."""

import os
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import serial
from serial.tools import list_ports

import mcucc
from device.models import delayed_frames
from device.noisy_line import verify_through_noise
from device.wires import Unplugged, answering, emulated_board
from mcucc.device.frames import Decoder, Frame, Reply, Request


@pytest.fixture(scope="module")
def firmware(stateful_model):
    return mcucc.build(stateful_model, board="stm32").firmware


@pytest.fixture
def verify_on(command, stateful_model, tmp_path):
    np.savez(data := tmp_path / "data.npz", **delayed_frames(seed=0))
    return lambda port, *options, timeout=0.3: command(
        "verify", stateful_model, "--board", "stm32", "--port", port, "--data", data, "--timeout", timeout, *options
    )


def assert_fails(done, status, *words):
    assert done.status == status and all(word in done.err for word in words), done.err


def test_no_such_port(verify_on, tmp_path):
    assert_fails(verify_on(tmp_path / "ttyACM0"), 3, "There is no port", "Plug the board in")


def test_no_serial_port(verify_on, tmp_path):
    (tmp_path / "file").touch()
    assert_fails(verify_on(tmp_path / "file"), 3, "as a serial port")


def test_no_permission(verify_on, monkeypatch):
    def open_as_ordinary_user(*arguments, **keywords):
        user = os.geteuid()
        os.seteuid(user or 65534)  # root may open anything
        try:
            return original(*arguments, **keywords)
        finally:
            os.seteuid(user)

    original = serial.serial_for_url
    monkeypatch.setattr(serial, "serial_for_url", open_as_ordinary_user)
    with answering(bytes) as port:
        os.chmod(port, 0)
        assert_fails(verify_on(port), 3, "no permission", "dialout")


def test_port_busy(verify_on):
    with answering(bytes) as port, serial.Serial(port, exclusive=True):
        assert_fails(verify_on(port), 3, "is busy", "Close the serial terminal")


def from_later_version(data):
    return b"".join(Frame(Reply.REFUSED, frame.sequence, version=2).encode() for frame in Decoder().feed(data))


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (lambda data: b"", ["is silent", "--flash"]),
        (lambda data: b"\x80\x00\xf8\xfe\x78\x80", ["wrong baud rate", "115200"]),
        (lambda data: b"Hello, world\r\n", ["prints 'Hello, world", "other firmware"]),
        (bytes, ["echoes"]),
        (from_later_version, ["protocol version 2", "--flash"]),
    ],
    ids=["silence", "noise", "text", "echo", "version"],
)
def test_something_else_on_the_port(verify_on, answer, words):
    with answering(answer) as port:
        assert_fails(verify_on(port, timeout=1), 3, *words)


def test_firmware_of_another_model(command, verify_on, firmware, model):
    with emulated_board(firmware.board, firmware.bin) as port:
        done = command("profile", model, "--board", "stm32", "--port", port, "--timeout", 60)
        assert_fails(done, 3, "holds another model", "--flash")
        assert verify_on(port, timeout=60).status == 0


def is_run(data):
    return any(frame.code == Request.RUN for frame in Decoder().feed(data))


def test_unplugged_cable(verify_on, firmware):
    def until_run(data):
        if is_run(data):
            raise Unplugged
        return data

    with emulated_board(firmware.board, firmware.bin, to_board=until_run) as port:
        assert_fails(verify_on(port, timeout=60), 3, "disconnected in mid-run", "cable")


def test_a_lost_reply_does_not_run_the_model_twice(verify_on, firmware):
    runs = []

    def to_board(data):
        runs.extend(frame.sequence for frame in Decoder().feed(data) if frame.code == Request.RUN)
        return data

    def to_host(data):
        return b"" if runs and runs.count(runs[-1]) == 1 else data

    with emulated_board(firmware.board, firmware.bin, to_board, to_host) as port:
        assert verify_on(port, timeout=60).status == 0
    assert len(runs) >= 2 * len(set(runs)) == 8


def test_an_adapter_that_damages_long_packets(verify_on, firmware):
    def j_link(data):
        return data if len(data) <= 64 else b"USBS" + data[4:64] + b"USBS" + data[68:]

    with emulated_board(firmware.board, firmware.bin, to_board=j_link) as port:
        done = verify_on(port, timeout=20)
    assert done.status == 0, done.err


def test_a_usb_port_that_is_away_while_the_board_restarts(verify_on, firmware, tmp_path):
    """It is missing at first, and then vanishes as soon as it is spoken to."""
    port = tmp_path / "ttyACM0"

    def restart(data):
        port.unlink()
        threading.Timer(0.3, port.symlink_to, [running]).start()
        raise Unplugged

    with emulated_board(firmware.board, firmware.bin) as running, answering(restart) as restarting:
        threading.Timer(1, port.symlink_to, [restarting]).start()
        done = verify_on(port, timeout=60)
    assert done.status == 0, done.err


def test_the_only_usb_port_is_found(command, stateful_model, firmware, monkeypatch):
    def verify_with(*ports, timeout=0.2):
        attached = [SimpleNamespace(device=device, vid=vid, description="a board") for device, vid in ports]
        monkeypatch.setattr(list_ports, "comports", lambda: attached)
        return command("verify", stateful_model, "--board", "stm32", "--frames", 2, "--timeout", timeout)

    assert_fails(verify_with(("built-in", None)), 3, "no USB serial port")
    assert_fails(verify_with(("one", 1), ("two", 2)), 2, "--port one", "--port two")
    with emulated_board(firmware.board, firmware.bin) as port:
        assert verify_with(("built-in", None), (port, 1), timeout=60).status == 0


def test_noisy_line(command, stateful_model, tmp_path):
    verify_through_noise(command, stateful_model, tmp_path, right=6, wrong=2)


RECURSE = 'if (layer == 1) for (;;) __asm__ volatile("push {r0-r3}");'
LARGE_FRAME = "if (layer == 1) { volatile char deep[%d]; for (int i = 0; i < (int)sizeof deep; i++) deep[i] = 0; }"


@pytest.mark.parametrize(
    ("board", "statement", "status", "pattern"),
    [
        (
            "stm32",
            "if (layer == 1) *(volatile int *)0x70000010 = 0;",
            1,
            r"HardFault at 0x080\w{5}, in operator 1 \(DEP",
        ),
        ("microbit", "if (layer == 2) __builtin_trap();", 1, r"HardFault at 0x0000\w{4}, in operator 2 \(CONV_2D\)"),
        ("riscv-virt", "if (layer == 1) *(volatile int *)0x200000 = 0;", 1, r"exception .* a write .*\(0x00200000\)"),
        ("stm32", RECURSE, 1, r"stack overflowed, in operator 1 \(DEP"),
        ("microbit", RECURSE, 1, r"stack overflowed, in operator 1 \(DEP"),
        ("stm32", LARGE_FRAME % 3500, 1, "stack overflowed"),
        ("stm32", "if (layer == 1) *(volatile int *)0xE000ED0C = 0x05FA0004;", 3, "was reset in mid-run"),
        ("stm32", "if (layer == 1) for (;;) continue;", 3, "stopped answering in mid-run"),
    ],
    ids=["bus fault", "undefined", "RISC-V", "overflow", "overflow on M0", "guard", "reset", "hang"],
)
def test_faults_in_a_run(command, model, sabotage, board, statement, status, pattern):
    sabotage(statement)
    done = command("profile", model, "--board", board, "--qemu", "--timeout", 3 if "continue" in statement else 60)
    assert done.status == status and re.search(pattern, done.err), done.err


def test_missing_tools(command, model, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert_fails(command("verify", model, "--board", "stm32", "--qemu"), 3, "apt install qemu-system-arm")
    done = command("build", model, "--board", "stm32", "--toolchain", "gcc", "-o", tmp_path / "out")
    assert_fails(done, 3, "gcc-arm-none-eabi")
    assert not (tmp_path / "out").exists()


def running_qemu(parent):
    with suppress(OSError):
        for child in Path(f"/proc/{parent}/task/{parent}/children").read_text().split():
            if Path(f"/proc/{child}/comm").read_text().startswith("qemu"):
                return child


def is_alive(process):
    with suppress(OSError):
        return Path(f"/proc/{process}/stat").read_text().split()[2] != "Z"


def eventually(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_no_qemu_is_left_behind(stateful_model, tmp_path, number, status):
    np.savez(tmp_path / "data.npz", **delayed_frames(seed=0, count=20_000))
    start = "import mcucc.cli; mcucc.cli.main()"
    arguments = ["verify", stateful_model, "--board", "stm32", "--qemu", "--data", tmp_path / "data.npz"]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        [sys.executable, "-c", start, *arguments], stderr=subprocess.PIPE, env=environment
    ) as process:
        qemu = eventually(lambda: running_qemu(process.pid))
        process.send_signal(number)
        assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == status
    eventually(lambda: not is_alive(qemu))
