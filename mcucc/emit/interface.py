"""The model's inputs and outputs, as its header presents them."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from mcucc.emit.literals import element_type
from mcucc.ir import DType, Tensor
from mcucc.ir.program import Program


@dataclass(frozen=True)
class Port:
    kind: str
    """`input` or `output`."""
    index: int
    tensor: Tensor
    aliases: list[str]
    """The names of further accessors, which come from the model's signature."""
    is_pushed: bool = False
    """It arrives a row at a time, and so has no accessor."""

    @property
    def name(self) -> str:
        return f"{self.kind}_{self.index}"

    @property
    def accessors(self) -> list[str]:
        return [] if self.is_pushed else [self.name, *self.aliases]

    @property
    def is_float(self) -> bool:
        return self.tensor.dtype is DType.FLOAT32

    @property
    def is_quantized(self) -> bool:
        """One scale and zero point turn its integers into real values."""
        tensor = self.tensor
        if tensor.dtype not in (DType.INT8, DType.UINT8, DType.INT16) or not tensor.quantization:
            return False
        low, high = tensor.dtype.limits
        return len(tensor.quantization.scales) == 1 and 0 < tensor.scale < math.inf and low <= tensor.zero_point <= high

    @property
    def classes(self) -> int:
        """How many scores an output has in a row, or 0 if it cannot be scores."""
        sizes = [size for size in self.tensor.shape if size != 1]
        is_scores = self.kind == "output" and (self.is_float or self.is_quantized) and self.tensor.size > 1
        return sizes[-1] if is_scores else 0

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
    pushed = ("input", 0) if program.row_taker else None
    return [
        Port(kind, index, tensor, [name for name in names if names[name] == index], (kind, index) == pushed)
        for kind, tensors, names in sides
        for index, tensor in enumerate(tensors)
    ]


def classifier(interface: list[Port]) -> Port | None:
    """The first output that is one row of scores."""
    return next((port for port in interface if 0 < port.classes == port.tensor.size), None)


def _aliases(prefix: str, keys: Mapping[str, int]) -> dict[str, int]:
    names = [(f"{prefix}_{re.sub('[^A-Za-z0-9]', '_', key)}", index) for key, index in keys.items()]
    while True:
        names = list(dict.fromkeys(names))
        uses = Counter(name for name, _ in names)
        if len(uses) == len(names):
            return dict(names)
        names = [(f"{name}_{index}" if uses[name] > 1 else name, index) for name, index in names]
