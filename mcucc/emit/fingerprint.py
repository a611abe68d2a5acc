"""The 16 bytes by which firmware says which model it holds."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator, Mapping

import numpy as np

from mcucc.ir import Tensor
from mcucc.ir.program import Program
from mcucc.ir.step import Access, Scratch

TAG = b"plan"
"""Begins every fingerprint but those of mcucc 0.1.0, which hashed the text of its C and cannot be computed again."""


def fingerprint(program: Program, sources: Mapping[str, str]) -> bytes:
    """A hash of the kernel calls, their constants and addresses, and the user's custom operators.

    The rest of the C is left out, so that a name, a package or a new comment does not outdate flashed firmware.
    """
    calls = [(step.kernel.name, step.params, step.arguments) for step in program.steps]
    custom = [text for path, text in sorted(sources.items()) if re.search(r"_yours_\d+\.c$", path)]
    digest = hashlib.sha256()
    for part in _parts((program.inputs, program.outputs, calls, [c.calls for c in program.chains], custom), program):
        digest.update(b"%d:%b" % (len(part), part))
    return TAG + digest.digest()[: 16 - len(TAG)]


def _parts(value: object, program: Program) -> Iterator[bytes]:
    if isinstance(value, Access):
        value = (value.tensor, value.offset)
    if isinstance(value, Tensor | Scratch):
        place = program.places.get(value)
        contents = value.value if isinstance(value, Tensor) and value.is_constant else None
        value = (value.nbytes, contents, place and (place.region, place.offset))
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _parts(item, program)
    else:
        yield value.tobytes() if isinstance(value, np.ndarray) else str(value).encode()
