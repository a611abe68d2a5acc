"""A Program to the files of the output folder."""

from __future__ import annotations

from mcucc.emit import provenance
from mcucc.emit.calls import Calls
from mcucc.emit.constants import Constants
from mcucc.emit.custom import custom_sources
from mcucc.emit.harness import harness_sources
from mcucc.emit.interface import classifier, ports
from mcucc.emit.library import Library
from mcucc.emit.options import CodeOptions
from mcucc.emit.projects import project_files
from mcucc.emit.self_test import SelfTest, self_test_source
from mcucc.emit.single_file import joined
from mcucc.emit.stack import stack_sizes
from mcucc.emit.templates import fill
from mcucc.emit.wrapping import within_columns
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
        "mcucc_version": provenance.version(),
        "command_line": provenance.command_line(options),
        "in_flash": f"{name.upper()}_IN_FLASH " if options.package in ("arduino", "platformio") else "",
        "stack": stack_sizes(program),
        "ports": interface,
        "classifier": classifier(interface),
        "memory": f"{name}_arena_t *arena"
        + (f", {name}_far_t *far_ram" if program.far_bytes else "")
        + (f", {name}_state_t *state" if program.state_bytes else ""),
    }
    custom = custom_sources(options)
    generated = _sources(program, options, self_test, values)
    if options.single_file:
        generated = joined(name, generated)
    if options.harness:
        generated |= harness_sources(program, options, custom, values)
    sources = {f"src/{file}": _finished(file, text) for file, text in generated.items()} | custom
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
        f"{name}.c": fill("src/model.c", calls=calls, headers=headers, constants=constants.all(), **values),
        f"{name}_constants.h": fill("src/constants.h", constants=constants.all(), **values),
        f"{name}_cpu.h": fill("src/cpu.h", **values),
    }
    if program.labels:
        sources[f"{name}_labels.c"] = fill("src/labels.c", **values)
    if self_test:
        sources[f"{name}_self_test.c"] = self_test_source(self_test, program, library, values)
    assembly_start = f'#include "{name}_cpu.h"\n\n'
    return sources | {file: assembly_start * file.endswith(".S") + text for file, text in library.files.items()}


def _finished(file: str, text: str) -> str:
    """With the licence line, an include guard if it is a header, and no line too long."""
    guard = file.upper().replace(".", "_") if file.endswith(".h") else ""
    return within_columns(fill("src/frame", guard=guard, text=text), is_assembly=file.endswith(".S"))
