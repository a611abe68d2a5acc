"""The part of runtime_c/ that one model needs, under that model's name."""

from __future__ import annotations

import functools
import re
from importlib import resources
from string import Template

from mcucc.ir.step import Kernel

_INCLUDE = re.compile(r'^#include "(\w+/[\w/]+)\.h"', re.MULTILINE)


class Library:
    def __init__(self, name: str) -> None:
        self.name = name
        self.files: dict[str, str] = {}
        """Their text, by file name."""
        self.headers: dict[str, None] = {}
        """What the model's own source includes."""

    def use(self, kernel: Kernel) -> str:
        """Ships a kernel that the model calls, and gives its name in C."""
        self.headers[self.ship(kernel)] = None
        return self.function(kernel)

    def function(self, kernel: Kernel) -> str:
        return f"{self.name}_{kernel.name}"

    def ship(self, kernel: Kernel) -> str:
        """Gives the name of its header."""
        stem = self.function(kernel)
        if f"{stem}.h" not in self.files:
            for suffix in (".h", ".S"):
                if (source := _source(kernel.source + suffix)) is not None:
                    self.files[stem + suffix] = ""  # in case its includes lead back here
                    self.files[stem + suffix] = self._instance(source, kernel)
        return f"{stem}.h"

    def _instance(self, source: str, kernel: Kernel) -> str:
        values: dict[str, object] = {"kernel": f"mcucc_{kernel.name}", "variant": kernel.variant, **kernel.bindings}
        includes = ""
        for key, value in kernel.bindings.items():
            if isinstance(value, Kernel):
                values[key] = f"mcucc_{value.name}"
                includes += f'#include "{self.ship(value)}"\n'
        text = Template(re.sub(r"\$(\w+?)__", r"${\1}_", source)).substitute(values)
        text = re.sub(r"\b(mcucc|MCUCC)_", lambda m: f"{self.name if m[1].islower() else self.name.upper()}_", text)
        text = _INCLUDE.sub(lambda found: f'#include "{self.ship(Kernel(found[1]))}"', text)
        head, first_include, rest = text.partition("#include")
        return head + includes + first_include + rest if first_include else includes + text


@functools.cache
def _source(path: str) -> str | None:
    file = resources.files("mcucc.runtime_c").joinpath(path)
    return file.read_text(encoding="utf-8") if file.is_file() else None
