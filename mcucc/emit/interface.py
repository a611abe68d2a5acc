"""The model's inputs and outputs, as its header presents them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from mcucc.emit.literals import element_type
from mcucc.graph import Tensor
from mcucc.program import Program


@dataclass(frozen=True)
class Port:
    kind: str
    """`input` or `output`."""
    index: int
    tensor: Tensor
    offset: int
    aliases: list[str]
    """Further accessors, after the signature."""

    @property
    def name(self) -> str:
        return f"{self.kind}_{self.index}"

    @property
    def const(self) -> str:
        return "const " if self.kind == "output" else ""

    @property
    def type(self) -> str:
        return element_type(self.tensor.dtype)


def ports(program: Program) -> list[Port]:
    sides = (
        ("input", program.inputs, _aliases("in", program.input_keys)),
        ("output", program.outputs, _aliases("out", program.output_keys)),
    )
    return [
        Port(kind, index, tensor, program.places[tensor].offset, [name for name in names if names[name] == index])
        for kind, tensors, names in sides
        for index, tensor in enumerate(tensors)
    ]


def _aliases(prefix: str, keys: Mapping[str, int]) -> dict[str, int]:
    names = [(f"{prefix}_{re.sub('[^A-Za-z0-9]', '_', key)}", index) for key, index in keys.items()]
    while True:
        names = list(dict.fromkeys(names))
        uses = Counter(name for name, _ in names)
        if len(uses) == len(names):
            return dict(names)
        names = [(f"{name}_{index}" if uses[name] > 1 else name, index) for name, index in names]
