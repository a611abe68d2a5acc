"""A Program to the files of the output folder."""

from __future__ import annotations

from mcucc.emit.calls import Calls
from mcucc.emit.constants import Constants
from mcucc.emit.cpu_check import needs
from mcucc.emit.custom import custom_sources
from mcucc.emit.interface import classifier, ports
from mcucc.emit.library import Library
from mcucc.emit.options import CodeOptions
from mcucc.emit.projects import project_files
from mcucc.emit.self_test import SelfTest, self_test_source
from mcucc.emit.templates import fill
from mcucc.ir.dtype import TYPE_CODES
from mcucc.ir.program import Program
from mcucc.ir.step import ERRORS, Kernel


def render(program: Program, options: CodeOptions, self_test: SelfTest | None = None) -> dict[str, str | bytes]:
    """The contents of each file, by its path in the output folder."""
    name = options.name
    interface = ports(program)
    values = {
        "name": name,
        "NAME": name.upper(),
        "program": program,
        "options": options,
        "ports": interface,
        "classifier": classifier(interface),
        "memory": f"{name}_arena_t *arena" + (f", {name}_state_t *state" if program.state_bytes else ""),
    }
    sources = {
        f"src/{file}": _framed(file, text) for file, text in _sources(program, options, self_test, values).items()
    }
    sources |= custom_sources(options)
    return {**sources, **project_files(sources, options, values)}


def _sources(
    program: Program, options: CodeOptions, self_test: SelfTest | None, values: dict[str, object]
) -> dict[str, str]:
    name = options.name
    library, constants = Library(name), Constants()
    library.ship(Kernel("portable/core/common"))
    calls = Calls(program, library, constants)
    headers = [f"{name}_cpu.h", f"{name}_constants.h", *sorted(library.headers)]
    sources = {
        f"{name}.h": fill("src/model.h", errors=ERRORS, type_codes=TYPE_CODES, **values),
        f"{name}.c": fill("src/model.c", calls=calls, headers=headers, **values),
        f"{name}_constants.h": fill("src/constants.h", constants=constants.all(), **values),
        f"{name}_cpu.h": fill("src/cpu.h", needs=needs(options.cpu), **values),
    }
    if program.labels:
        sources[f"{name}_labels.c"] = fill("src/labels.c", **values)
    if self_test:
        sources[f"{name}_self_test.c"] = self_test_source(self_test, library, values)
    assembly_start = f'#include "{name}_cpu.h"\n\n'
    return sources | {file: assembly_start * file.endswith(".S") + text for file, text in library.files.items()}


def _framed(file: str, text: str) -> str:
    return fill("src/frame", guard=file.upper().replace(".", "_") if file.endswith(".h") else "", text=text)
