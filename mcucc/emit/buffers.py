"""Names for the places in the arena and the state, so that the generated calls hold no bare addresses."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from mcucc.ir import Tensor
from mcucc.ir.program import Place, Program, Region
from mcucc.ir.step import Scratch

COMMENT_WIDTH = 80


@dataclass(frozen=True)
class NamedBuffer:
    name: str
    place: Place
    contents: str
    """For a comment."""


class Buffers:
    """A buffer that is no input, output or variable is named after the first layer that uses it."""

    def __init__(self, program: Program) -> None:
        self._places = program.places
        self._named: dict[Tensor | Scratch, NamedBuffer] = {}
        self._uses: Counter[str] = Counter()
        for kind, tensors in (("INPUT", program.inputs), ("OUTPUT", program.outputs), ("VARIABLE", program.variables)):
            for index, tensor in enumerate(tensors):
                self.name(tensor, f"{kind}_{index}")

    def name(self, buffer: Tensor | Scratch, wanted: str) -> str:
        if buffer not in self._named:
            self._uses[wanted] += 1
            name = wanted if self._uses[wanted] == 1 else f"{wanted}_{self._uses[wanted]}"
            place = self._places[buffer]
            self._named[buffer] = NamedBuffer(name, place, _contents(buffer, place))
        return self._named[buffer].name

    def in_region(self, region: Region) -> list[NamedBuffer]:
        return [buffer for buffer in self._named.values() if buffer.place.region == region]


def _contents(buffer: Tensor | Scratch, place: Place) -> str:
    size = f"{place.nbytes} byte{'s' * (place.nbytes != 1)}"
    if isinstance(buffer, Scratch):
        return size
    rows = f"a ring of {place.ring} row{'s' * (place.ring > 1)} of " if place.ring else ""
    facts = f"{size}: {rows}{buffer}"
    room = max(COMMENT_WIDTH - len(facts), 16)
    # A converter joins the names of all that it fused, and the end says most.
    name = buffer.name if len(buffer.name) <= room else f"...{buffer.name[3 - room :]}"
    return f"{facts} {name}".rstrip()
