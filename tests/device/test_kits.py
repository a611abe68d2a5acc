"""`--harness`, and the boards whose firmware their maker's tools build."""

import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from serial.tools import list_ports

import mcucc
from device.stand_ins import nano33ble
from device.wires import program_on_port
from support import random_frames, tflm
from support.programs import WARNINGS, call, sources

OWN_FIRMWARE = """
#include <stdio.h>
#include <time.h>
#include "net_harness.h"
static int receive(void) { return getchar(); }
static void send(const uint8_t *bytes, size_t count) { fwrite(bytes, 1, count, stdout); fflush(stdout); }
static uint32_t ticks(void) { static uint32_t now = 0xFFFFFFF0u; return now += 10; }
int main(void) {
    static net_arena_t arena;
    static net_state_t state;
    const net_harness_io_t io = {receive, send, ticks, 32768};
    while (!feof(stdin)) net_harness_poll(&io, &arena, &state);
}
"""


@pytest.mark.parametrize(("cpu", "single_file"), [("host", False), ("generic", True)])
def test_harness_in_the_users_own_firmware(command, stateful_model, model, tmp_path, cpu, single_file):
    build = mcucc.build(stateful_model, tmp_path, cpu=cpu, name="net", harness=True, single_file=single_file)
    (tmp_path / "main.c").write_text(OWN_FIRMWARE)
    call(tmp_path, "gcc", *WARNINGS, "-Isrc", "main.c", *sources(tmp_path))
    frames = random_frames(build.program.inputs, 4)
    np.savez(tmp_path / "in.npz", in0=frames[0])
    with program_on_port(tmp_path / "a.out") as port:
        where = ["--cpu", cpu, "--port", port, "--timeout", 60]
        verified, other = command("verify", stateful_model, *where), command("verify", model, *where)
        profiled = json.loads(command("profile", stateful_model, *where, "--json").out)
        ran = command("run", stateful_model, *where, "--data", tmp_path / "in.npz", "-o", tmp_path / "out.npz")
    assert (verified.status, ran.status) == (0, 0), verified.err + ran.err
    np.testing.assert_array_equal(np.load(tmp_path / "out.npz")["out0"], tflm(stateful_model.read_bytes(), frames)[0])
    assert other.status == 3 and "holds another model" in other.err
    assert "build --harness" in other.err and "--flash" not in other.err
    assert profiled.items() >= {"unit": "ticks", "clock_hz": 32768, "total": 10, "stack_bytes": None}.items()


@pytest.mark.parametrize(
    ("package", "main"),
    [
        ("esp-idf", "examples/model_harness/main/main.c"),
        ("pico-sdk", "examples/model_harness/main.c"),
        ("zephyr", "samples/model_harness/src/main.c"),
    ],
)
def test_harness_example_on_a_stand_in_kit(command, stateful_model, tmp_path, package, main):
    mcucc.build(stateful_model, tmp_path, cpu="generic", package=package, harness=True)
    for header in re.findall(r'#include ["<](?!model)(.*)[">]', (tmp_path / main).read_text()):
        (tmp_path / "kit" / header).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(Path(__file__).with_name("kit_stand_in.h"), tmp_path / "kit" / header)
    call(tmp_path, "gcc", "-Wall", "-Wextra", "-Werror", "-Isrc", "-Ikit", main, *sources(tmp_path))
    with program_on_port(tmp_path / "a.out") as port:
        done = command("verify", stateful_model, "--cpu", "generic", "--port", port, "--timeout", 60)
    assert done.status == 0, done.err


def test_harness_beside_mcuccs_own_firmware(model):
    assert {"src/model_harness.c", "firmware/model.bin"} <= mcucc.build(model, board="stm32", harness=True).files.keys()


def test_arduino_sketch_on_a_stand_in_core(command, model, tmp_path):
    frames = random_frames(mcucc.build(model).program.inputs, 4)
    labels = tflm(model.read_bytes(), frames)[0].reshape(4, -1).argmax(axis=1)
    labels[0] = (labels[0] + 1) % 5
    np.savez(tmp_path / "labelled.npz", in0=frames[0], labels=labels)
    with nano33ble(model, tmp_path) as port:
        where = ["--board", "nano33ble", "--port", port, "--timeout", 60]
        verified, profiled = command("verify", model, *where), command("profile", model, *where)
        evaluated = command("evaluate", model, *where, "--data", tmp_path / "labelled.npz", "--json")
    assert json.loads(evaluated.out)["accuracy"] == 75, evaluated.err
    assert verified.status == 0 and "bit for bit" in verified.out, verified.err
    assert "Microseconds" in profiled.out and "by the firmware's own timer" in profiled.out, profiled.err


@pytest.mark.parametrize(
    ("board", "manifest", "start"),
    [
        ("nano33ble", "library.properties", "arduino-cli compile --fqbn arduino:mbed_nano:nano33ble"),
        ("xiao-nrf52840", "library.properties", "arduino-cli compile --fqbn Seeeduino:"),
        ("teensy41", "library.properties", "arduino-cli compile --fqbn teensy:avr:teensy41"),
        ("teensy41 --package platformio", "library.json", "pio run"),
        ("esp32-c3", "idf_component.yml", "idf.py"),
        ("esp32-s3", "idf_component.yml", "idf.py"),
        ("pico2", "CMakeLists.txt", "cmake -S"),
    ],
)
def test_build_writes_the_package_and_the_next_command(command, model, tmp_path, board, manifest, start):
    folder = tmp_path / "my folder"
    done = command("build", model, "--board", *board.split(), "-o", folder)
    assert done.status == 0 and (folder / manifest).exists() and not (folder / "firmware").exists(), done.err
    (line,) = [line for line in done.out.splitlines() if line.startswith(f"  {start}")]
    assert (example := folder / "examples/model_harness").is_dir() and str(example) in shlex.split(line)


def test_a_kit_boards_memory_is_a_budget(command, model, tmp_path):
    for key, words in (("ram.reserved = '255K'", "does not fit small"), ("flash.size = '1K'", "small has 1,024")):
        (tmp_path / "small.toml").write_text(f'extends = "nano33ble"\n{key}\n')
        done = command("build", model, "--board", tmp_path / "small.toml", "-o", tmp_path / "out")
        assert done.status == 1 and words in done.err, done.err


@pytest.fixture
def install(monkeypatch, tmp_path):
    """No tool is on PATH and no board is attached, until a test installs a script as a tool."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(list_ports, "comports", list)

    def as_tool(name, script):
        (tmp_path / name).write_text(f"#!/bin/sh\nPATH=/usr/bin:/bin\n{script}\n")
        (tmp_path / name).chmod(0o755)

    return as_tool


@pytest.mark.parametrize(
    ("tool", "file", "words"),
    [
        ("arduino-cli", "model_harness.ino", ["compile", "--fqbn", "esp32:esp32:esp32c3", "--upload"]),
        ("pio", "platformio.ini", ["run", "--target", "upload"]),
    ],
)
def test_flash_hands_over(command, model, tmp_path, install, tool, file, words):
    install(tool, f'printf "%s\\n" "$@" > {tmp_path}/arguments; cp -r . {tmp_path}/seen')
    done = command("flash", model, "--board", "esp32-c3")
    assert done.status == 0 and tool in done.err, done.err
    arguments = (tmp_path / "arguments").read_text().splitlines()
    assert set(words) <= set(arguments) and any(Path(word).name == "model_harness" for word in arguments)
    text = (tmp_path / "seen/model/examples/model_harness" / file).read_text()
    assert "model_harness_poll" in text or "board = esp32-c3-devkitm-1" in text


def test_flash_says_what_to_do_without_a_tool(command, model, install):
    done = command("flash", model, "--board", "esp32-c3")
    assert done.status == 3 and "arduino-cli: it is not on PATH" in done.err and "idf.py" in done.err, done.err

    install("arduino-cli", "echo 'platform not installed'; exit 1")
    done = command("flash", model, "--board", "esp32-c3")
    assert done.status == 3 and "platform not installed" in done.err, done.err
