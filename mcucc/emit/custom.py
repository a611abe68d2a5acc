"""The user's own C files, which travel with the generated ones."""

from __future__ import annotations

from pathlib import Path

from mcucc.emit.options import CodeOptions
from mcucc.util.errors import UsageError


def custom_sources(options: CodeOptions) -> dict[str, str]:
    """Their text, by path in the output folder."""
    if options.single_file and options.custom_sources:
        raise UsageError("--single-file has no place for --custom-source files, so leave out one of the two options.")
    sources = {}
    for index, path in enumerate(map(Path, options.custom_sources)):
        try:
            sources[f"src/{options.name}_yours_{index}.c"] = path.read_text(encoding="utf-8-sig", errors="replace")
        except OSError as error:
            raise UsageError(f"--custom-source {path} cannot be read: {error.strerror}.") from None
    return sources
