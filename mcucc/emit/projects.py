"""What a build system needs around the sources: always the licence and CMake's files, and perhaps a package's."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Mapping

from mcucc.emit.options import CodeOptions
from mcucc.emit.provenance import LICENCE_FILE, licence_text
from mcucc.emit.templates import fill
from mcucc.emit.wrapping import within_columns

PACKAGE_VERSION = "1.0.0"
EXAMPLE_SUFFIXES = (".c", ".cpp", ".ino")

# Each file's path in the output folder, and its template.
CMAKE = {"CMakeLists.txt": "cmake/CMakeLists.txt", "mcucc.cmake": "cmake/mcucc.cmake"}
LAYOUTS = {
    None: {},
    "arduino": {
        "library.properties": "packages/arduino/library.properties",
        "examples/{name}_example/{name}_example.ino": "packages/arduino/sketch",
    },
    "platformio": {
        "library.json": "packages/platformio/library.json",
        "examples/{name}_example/platformio.ini": "packages/platformio/platformio.ini",
        "examples/{name}_example/src/main.cpp": "packages/arduino/sketch",
    },
    "zephyr": {
        "zephyr/module.yml": "packages/zephyr/module.yml",
        "zephyr/Kconfig": "packages/zephyr/Kconfig",
        "zephyr/CMakeLists.txt": "packages/zephyr/CMakeLists.txt",
        "samples/{name}_example/CMakeLists.txt": "packages/zephyr/sample.cmake",
        "samples/{name}_example/prj.conf": "packages/zephyr/prj.conf",
        "samples/{name}_example/src/main.c": "packages/zephyr/main.c",
    },
    "cmsis-pack": {
        "mcucc.{name}.pdsc": "packages/cmsis-pack/pack.pdsc",
        "examples/main.c": "packages/cmsis-pack/main.c",
    },
}


def project_files(
    sources: Mapping[str, str], options: CodeOptions, values: Mapping[str, object]
) -> dict[str, str | bytes]:
    compiled = sorted(path for path in sources if not path.endswith(".h"))
    values = {
        **values,
        "sources": compiled,
        "assembly": [path for path in compiled if path.endswith(".S")],
        "version": PACKAGE_VERSION,
        "summary": f"A model as standalone C, compiled by mcucc for {options.cpu.replace('host', 'any CPU')}.",
    }

    def filled(layout: Mapping[str, str]) -> dict[str, str]:
        texts = {path.format(name=options.name): fill(template, **values) for path, template in layout.items()}
        return texts | {path: within_columns(text) for path, text in texts.items() if path.endswith(EXAMPLE_SUFFIXES)}

    package = filled(LAYOUTS[options.package]) | {LICENCE_FILE: licence_text()}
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
