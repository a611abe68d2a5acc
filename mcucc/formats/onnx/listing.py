"""ONNX's operators, as `mcucc ops` and docs/reference/onnx.md show them."""

from __future__ import annotations

import itertools
import textwrap
from dataclasses import dataclass

from mcucc.formats.onnx.functions import STANDARD_FUNCTIONS
from mcucc.formats.onnx.hybrid_layers import HYBRID
from mcucc.formats.onnx.operators import READERS


@dataclass(frozen=True)
class OnnxOperator:
    """Its fields are the keys of the JSON."""

    name: str
    domain: str
    note: str


def onnx_operators() -> list[OnnxOperator]:
    notes = {("", name): "" for name in STANDARD_FUNCTIONS} | {key: each.note for key, each in READERS.items()}
    public = sorted(key for key in notes if key[0] != HYBRID)
    return [OnnxOperator(name, domain or "ai.onnx", notes[domain, name]) for domain, name in public]


def onnx_operators_markdown() -> str:
    paragraphs = [
        textwrap.fill(f"**{domain}:** {', '.join(each.name for each in group)}.", 120)
        for domain, group in itertools.groupby(onnx_operators(), lambda each: each.domain)
    ]
    rows = "".join(f"| {each.name} | {each.note} |\n" for each in onnx_operators() if each.note)
    return "\n\n".join([*paragraphs, f"| Operator | Note |\n|---|---|\n{rows}"])
