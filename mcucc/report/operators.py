"""The table of operators, as `mcucc ops` and docs/reference/operators.md show it."""

from __future__ import annotations

from dataclasses import dataclass

from mcucc.emit.templates import fill
from mcucc.ir import DType
from mcucc.ops.core.operator import ANY_TYPE, OPERATORS, Operator


@dataclass(frozen=True)
class Listed:
    """Its fields are the keys of the JSON."""

    name: str
    custom: bool
    types: list[str]
    constant_inputs: list[int]
    note: str
    difference: str

    @property
    def types_text(self) -> str:
        return "any" if set(map(str, ANY_TYPE)) <= set(self.types) else ", ".join(self.types)


def _listed(operator: Operator) -> Listed:
    note, difference = (text and f"{text.rstrip('.')}." for text in (operator.note, operator.difference))
    types = [str(dtype) for dtype in DType if dtype in operator.types]
    return Listed(operator.name, operator.is_custom, types, list(operator.constants), note, difference)


def listed_operators() -> list[Listed]:
    """Builtins first."""
    public = (_listed(operator) for operator in OPERATORS.values() if not operator.is_internal)
    return sorted(public, key=lambda each: (each.custom, each.name))


def operators_page() -> str:
    return fill("operators.md", operators=listed_operators())
