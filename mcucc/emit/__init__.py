"""A Program to C sources."""

from __future__ import annotations

from mcucc.emit.calls import Calls
from mcucc.emit.constants import Constants
from mcucc.emit.interface import ports
from mcucc.emit.library import Library
from mcucc.emit.templates import fill
from mcucc.options import Options
from mcucc.program import Program
from mcucc.step import ERRORS, Kernel


def render(program: Program, options: Options) -> dict[str, str]:
    """The text of each file, by its path in the output folder."""
    name = options.name
    library, constants = Library(name), Constants()
    library.use(Kernel("portable/common"))
    calls = Calls(program, library, constants)
    values = {"name": name, "NAME": name.upper(), "program": program, "options": options, "ports": ports(program)}
    sources = {
        f"{name}.h": fill("model.h", errors=ERRORS, **values),
        f"{name}.c": fill("model.c", calls=calls, headers=library.headers, **values),
        f"{name}_constants.h": fill("constants.h", constants=constants.all(), **values),
        **library.files,
    }
    return {
        f"src/{file}": fill("source", guard=file.upper().replace(".", "_") if file.endswith(".h") else "", text=text)
        for file, text in sources.items()
    }
