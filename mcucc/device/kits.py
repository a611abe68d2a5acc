"""Boards whose firmware is built and uploaded by their maker's own tools, from a package that mcucc writes."""

from __future__ import annotations

import shlex
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mcucc.device.flash.route import run_tool
from mcucc.device.line import PortAway
from mcucc.device.ports import only_usb_port
from mcucc.emit import render
from mcucc.emit.options import CodeOptions, Package
from mcucc.emit.projects import example_folder
from mcucc.ir.program import Program
from mcucc.util.choices import choose
from mcucc.util.errors import ToolError
from mcucc.util.progress import OnProgress
from mcucc.util.temporary import temporary_folder

# The tools that `mcucc flash` can hand over to, best first, with the package that each takes.
UPLOADERS: dict[str, Package] = {"arduino-cli": "arduino", "pio": "platformio"}
UPLOAD_SECONDS = 3600
"""The first time, PlatformIO downloads a compiler and a core."""


def next_commands(options: CodeOptions, output: Path) -> list[str]:
    """Lines that tell the user how to get the package's harness example onto the board. None for any other build."""
    if not options.harness or not (commands := _upload_commands(options, output, "PORT")):
        return []
    lines = ["Next, build the harness example and put it on the board:", *(f"  {shlex.join(c)}" for c in commands)]
    if options.package == "pico-sdk":
        lines.append("Then hold BOOTSEL, plug the board in, and copy the .uf2 file from that folder to its drive.")
    return [*lines, "After that, `mcucc verify` and `mcucc profile` with the same options talk to it."]


def find_uploader(options: CodeOptions, via: str | None) -> str:
    """The first tool that is installed and knows the board."""
    assert options.hardware
    attempts = []
    for tool in UPLOADERS if via is None else [choose("--via", via, UPLOADERS)]:
        if not _board_for(options, UPLOADERS[tool]):
            attempts.append(f"{tool}: the board file does not name the board for it")
        elif not shutil.which(tool):
            attempts.append(f"{tool}: it is not on PATH")
        else:
            return tool
    lines = [
        f"Firmware for {options.hardware.name} is built by its maker's tools, and none that mcucc can run is here:",
        *(f"  {attempt}" for attempt in attempts),
        "Install one, or run `mcucc build` with the same options, which writes the folder build.",
    ]
    raise ToolError("\n".join(lines + next_commands(options, Path("build"))))


def upload(program: Program, options: CodeOptions, tool: str, port: str | None, report: OnProgress) -> None:
    """Has `tool` build the harness example and program the board."""
    options = replace(options, package=UPLOADERS[tool], self_test=False)
    with suppress(PortAway):  # a board that waits in its bootloader may have no port, and the tool finds it anyway
        port = port or only_usb_port()
    with temporary_folder() as folder:
        library = folder / options.name
        for path, contents in render(program, options).items():
            (library / path).parent.mkdir(parents=True, exist_ok=True)
            (library / path).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        (command,) = _upload_commands(options, library, port)
        cure = "Check that the board is plugged in, and that the tool has its core."
        run_tool(command, folder, report, cure, UPLOAD_SECONDS)


def _board_for(options: CodeOptions, package: str | None) -> str:
    """What that package's tools call the board, or nothing if its file does not say."""
    kit = options.hardware and options.hardware.kit
    return kit.board_for(package) if kit else ""


def _upload_commands(options: CodeOptions, library: Path, port: str | None) -> list[list[str]]:
    if not (board := _board_for(options, options.package)):
        return []
    example = library / example_folder(options, "harness")

    def port_as(flag: str) -> list[str]:
        return [flag, port] if port else []

    commands: dict[str | None, list[list[object]]] = {
        "arduino": [
            ["arduino-cli", "compile", "--fqbn", board, "--library", library, "--upload", *port_as("--port"), example]
        ],
        "platformio": [["pio", "run", "--project-dir", example, "--target", "upload", *port_as("--upload-port")]],
        "zephyr": [["west", "build", "--board", board, example], ["west", "flash"]],
        "esp-idf": [["idf.py", "--project-dir", example, "flash"]],
        "pico-sdk": [["cmake", "-S", example, "-B", example / "build"], ["cmake", "--build", example / "build"]],
    }
    return [list(map(str, command)) for command in commands[options.package]]
