"""The part of runtime_c/ that one model needs, under that model's name."""

from __future__ import annotations

import functools
import re
import textwrap
from dataclasses import replace
from importlib import resources
from string import Template

from mcucc.ir.step import Kernel

LONGEST_VARIANT = 14
"""A kernel that is composed of others has all their variants in its own. In C, a longer one than this is cut short."""

_INCLUDE = re.compile(r'^#include "(\w+/[\w/]+)\.h"', re.MULTILINE)


class KernelClash(AssertionError):
    """A fault in mcucc, and not in the model: two different kernels would be one C function."""


class Library:
    def __init__(self, name: str) -> None:
        self.name = name
        self.files: dict[str, str] = {}
        """Their text, by file name."""
        self.headers: dict[str, None] = {}
        """What the model's own source includes."""
        self._shipped: dict[str, object] = {}
        """The definition of each kernel, by its name in C."""
        self._short_variants: dict[str, str] = {}

    def use(self, kernel: Kernel) -> str:
        """Ships a kernel that the model calls, and gives its name in C."""
        self.headers[self.ship(kernel)] = None
        return self.function(kernel)

    def function(self, kernel: Kernel) -> str:
        return f"{self.name}_{self._short_name(kernel)}"

    def ship(self, kernel: Kernel) -> str:
        """Adds a kernel's files and those that they include, and gives the name of its header."""
        stem, definition = self.function(kernel), _definition(kernel)
        if stem not in self._shipped:
            self._shipped[stem] = definition
            for suffix in (".h", ".S"):
                if (source := _source(kernel.source + suffix)) is not None:
                    self.files[stem + suffix] = self._instance(source, kernel)
        elif self._shipped[stem] != definition:
            raise KernelClash(f"Two kernels are both named {kernel.name}: {self._shipped[stem]} and {definition}.")
        return f"{stem}.h"

    def _short_name(self, kernel: Kernel) -> str:
        return replace(kernel, variant=self._short_variant(kernel.variant)).name

    def _short_variant(self, variant: str) -> str:
        """Its first words and a number. It is the same in all kernels, since they name each other's helpers by it."""
        if len(variant) <= LONGEST_VARIANT:
            return variant
        start = textwrap.shorten(variant.replace("_", " "), LONGEST_VARIANT - 3, placeholder="").split()
        return self._short_variants.setdefault(variant, "_".join([*start, f"v{len(self._short_variants) + 1}"]))

    def _instance(self, source: str, kernel: Kernel) -> str:
        values = {"kernel": f"mcucc_{self._short_name(kernel)}", "variant": kernel.variant, **kernel.bindings}
        variants = {kernel.variant, *(each.variant for each in kernel.bindings.values() if isinstance(each, Kernel))}
        includes = ""
        for key, value in values.items():
            if isinstance(value, Kernel):
                values[key] = f"mcucc_{self._short_name(value)}"
                includes += f'#include "{self.ship(value)}"\n'
            elif isinstance(value, str) and value in variants:  # by which the source names that kernel's helpers
                values[key] = self._short_variant(value)
        text = Template(re.sub(r"\$(\w+?)__", r"${\1}_", source)).substitute(values)
        text = re.sub(r"\b(mcucc|MCUCC)_", lambda m: f"{self.name if m[1].islower() else self.name.upper()}_", text)
        text = _INCLUDE.sub(lambda found: f'#include "{self.ship(Kernel(found[1]))}"', text)
        head, first_include, rest = text.partition("#include")
        return head + includes + first_include + rest if first_include else includes + text


def _definition(kernel: Kernel) -> object:
    """All that decides a kernel's text."""
    bindings = {
        key: _definition(each) if isinstance(each, Kernel) else str(each) for key, each in kernel.bindings.items()
    }
    return kernel.source, kernel.variant, bindings


@functools.cache
def _source(path: str) -> str | None:
    file = resources.files("mcucc.runtime_c").joinpath(path)
    return file.read_text(encoding="utf-8") if file.is_file() else None
