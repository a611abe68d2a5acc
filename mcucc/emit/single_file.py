"""Joins the generated sources into NAME.h, NAME.c and NAME_kernels.S."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping

_INCLUDE = re.compile(r'^#include "([^"]+)"\n', re.MULTILINE)


def joined(name: str, sources: Mapping[str, str]) -> dict[str, str]:
    """`sources` are by file name, and have no include guards or licence lines yet."""
    header = f"{name}.h"
    c = {file: _for_language(text, is_assembly=False) for file, text in sources.items() if file != header}
    parts = _with_includes([file for file in sources if file.endswith(".c")], c)
    files = {header: sources[header], f"{name}.c": f'#include "{header}"\n\n' + _pasted(parts, c)}
    if kernels := sorted(file for file in sources if file.endswith(".S")):
        assembly = {file: _for_language(text, is_assembly=True) for file, text in sources.items()}
        files[f"{name}_kernels.S"] = _joined_assembly(kernels, assembly)
    return files


def _joined_assembly(kernels: list[str], sources: Mapping[str, str]) -> str:
    """An assembler has one scope for a whole file, and each kernel was written to have a file to itself.

    So each gets labels of its own, and its macros and register names end with it. A header is pasted once if all
    kernels include it and it has no labels, and otherwise once for each kernel that includes it.
    """
    parts = [_with_includes([kernel], sources) for kernel in kernels]
    shared = [file for file in parts[0][:-1] if all(file in each for each in parts) and ".L" not in sources[file]]
    texts = [_pasted(shared, sources)]
    for index, files in enumerate(parts):
        text = _pasted([file for file in files if file not in shared], sources)
        endings = [f".purgem {macro}\n" for macro in re.findall(r"^\s*\.macro\s+(\w+)", text, re.MULTILINE)]
        endings += [f".unreq {alias}\n" for alias in re.findall(r"^\s*(\w+)\s+\.req\s", text, re.MULTILINE)]
        texts.append(re.sub(r"(?<!\w)\.L(?=[\w\\])", f".L{index}_", text) + "\n" * bool(endings) + "".join(endings))
    return "\n".join(texts)


def _with_includes(files: Iterable[str], sources: Mapping[str, str]) -> list[str]:
    """The files and all that they include, each once, and each after what it includes."""
    seen: set[str] = set()

    def visit(file: str) -> Iterator[str]:
        if file in sources and file not in seen:
            seen.add(file)
            for included in _INCLUDE.findall(sources[file]):
                yield from visit(included)
            yield file

    return [each for file in files for each in visit(file)]


def _pasted(files: Iterable[str], sources: Mapping[str, str]) -> str:
    bodies = {file: re.sub(r"\n{3,}", "\n\n", _INCLUDE.sub("", sources[file])).strip("\n") for file in files}
    return "\n".join(f"/* ---- {file.rpartition('.')[0]} ---- */\n\n{body}\n" for file, body in bodies.items())


def _for_language(source: str, *, is_assembly: bool) -> str:
    """Some headers serve both C and assembly. This keeps one side of their `#ifdef __ASSEMBLER__`."""
    if "def __ASSEMBLER__" not in source:
        return source
    kept = []
    conditions: list[bool | None] = []  # for each open #if: whether it holds, or None if it is about something else
    for line in source.splitlines(keepends=True):
        is_decided = False
        if line.startswith("#if"):
            is_decided = line.split()[1:2] == ["__ASSEMBLER__"]
            conditions.append(line.startswith("#ifdef") == is_assembly if is_decided else None)
        elif line.startswith("#else") and conditions[-1] is not None:
            is_decided, conditions[-1] = True, not conditions[-1]
        elif line.startswith("#endif"):
            is_decided = conditions.pop() is not None
        if not is_decided and False not in conditions:
            kept.append(line)
    return "".join(kept)
