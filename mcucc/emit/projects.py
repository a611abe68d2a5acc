"""What a build system needs around the sources: always the licence and CMake's files, and perhaps a package's."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Mapping
from typing import NamedTuple

from mcucc.emit.options import CodeOptions
from mcucc.emit.provenance import LICENCE_FILE, licence_text
from mcucc.emit.templates import fill
from mcucc.emit.wrapping import within_columns
from mcucc.targets.board import DEFAULT_BAUD

PACKAGE_VERSION = "1.0.0"
EXAMPLE_SUFFIXES = (".c", ".cpp", ".ino")

# Each file's path in the output folder, and its template.
CMAKE = {"CMakeLists.txt": "cmake/CMakeLists.txt", "mcucc.cmake": "cmake/mcucc.cmake"}
LAYOUTS = {
    None: {},
    "arduino": {"library.properties": "packages/arduino/library.properties"},
    "platformio": {"library.json": "packages/platformio/library.json"},
    "zephyr": {
        "zephyr/module.yml": "packages/zephyr/module.yml",
        "zephyr/Kconfig": "packages/zephyr/Kconfig",
        "zephyr/CMakeLists.txt": "packages/zephyr/CMakeLists.txt",
    },
    "cmsis-pack": {
        "mcucc.{name}.pdsc": "packages/cmsis-pack/pack.pdsc",
        "examples/main.c": "packages/cmsis-pack/main.c",
    },
    "esp-idf": {
        "CMakeLists.txt": "packages/esp-idf/CMakeLists.txt",
        "idf_component.yml": "packages/esp-idf/idf_component.yml",
    },
    "pico-sdk": {},
}


class Example(NamedTuple):
    """A whole project that uses the package. One runs the model, and under --harness a second holds the harness."""

    main: str
    """The path of its one source file."""
    plain_template: str
    harness_template: str
    others: Mapping[str, str] = {}
    """The files that both projects have, by path, with their templates."""
    parent: str = "examples"


EXAMPLES = {
    "arduino": Example("{example}.ino", "arduino/sketch", "arduino/harness"),
    "platformio": Example(
        "src/main.cpp", "arduino/sketch", "arduino/harness", {"platformio.ini": "platformio/platformio.ini"}
    ),
    "zephyr": Example(
        "src/main.c",
        "zephyr/main.c",
        "zephyr/harness.c",
        {"CMakeLists.txt": "zephyr/sample.cmake", "prj.conf": "zephyr/prj.conf"},
        parent="samples",
    ),
    "esp-idf": Example(
        "main/main.c",
        "esp-idf/main.c",
        "esp-idf/harness.c",
        {
            "CMakeLists.txt": "esp-idf/project.cmake",
            "main/CMakeLists.txt": "esp-idf/main.cmake",
            "sdkconfig.defaults": "esp-idf/sdkconfig.defaults",
        },
    ),
    "pico-sdk": Example(
        "main.c", "pico-sdk/main.c", "pico-sdk/harness.c", {"CMakeLists.txt": "pico-sdk/project.cmake"}
    ),
}


def example_folder(options: CodeOptions, kind: str) -> str:
    """`kind` is `example` or `harness`."""
    return f"{EXAMPLES[options.package or ''].parent}/{options.name}_{kind}"


def project_files(
    sources: Mapping[str, str], options: CodeOptions, values: Mapping[str, object]
) -> dict[str, str | bytes]:
    compiled = sorted(path for path in sources if not path.endswith(".h"))
    board, architecture = options.hardware, options.target.processor.architecture
    kit = board.kit if board else None
    cpu = options.cpu if architecture.condition else architecture.title
    values = {
        **values,
        "sources": compiled,
        "assembly": [path for path in compiled if path.endswith(".S")],
        "version": PACKAGE_VERSION,
        "summary": f"A model as standalone C, compiled by mcucc for {cpu}.",
        "architecture": architecture.name,
        "baud": board.uart.baud if board else DEFAULT_BAUD,
        "kit": kit,
        "kit_board": kit.board_for(options.package) if kit else "",
    }

    def filled(layout: Mapping[str, str], **more: object) -> dict[str, str]:
        texts = {path.format(**values, **more): fill(template, **values, **more) for path, template in layout.items()}
        return texts | {path: within_columns(text) for path, text in texts.items() if path.endswith(EXAMPLE_SUFFIXES)}

    package = filled(LAYOUTS[options.package]) | {LICENCE_FILE: licence_text()}
    if example := EXAMPLES.get(options.package or ""):
        mains = {"example": example.plain_template} | ({"harness": example.harness_template} if options.harness else {})
        for kind, main in mains.items():
            folder, templates = example_folder(options, kind), {example.main: main, **example.others}
            layout = {f"{folder}/{path}": f"packages/{template}" for path, template in templates.items()}
            package |= filled(layout, example=f"{options.name}_{kind}", is_harness=kind == "harness")
    files: dict[str, str | bytes] = {**filled(CMAKE), **package}
    if options.package == "cmsis-pack":
        files[f"mcucc.{options.name}.{PACKAGE_VERSION}.pack"] = _zipped({**package, **sources})
    return files


def _zipped(files: Mapping[str, str]) -> bytes:
    """Without dates, compression or the name of this system, so that the bytes are the same everywhere."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for path, text in files.items():
            entry = zipfile.ZipInfo(path)
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            archive.writestr(entry, text)
    return stream.getvalue()
