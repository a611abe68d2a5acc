"""Tells the user how much RAM would do, and what needs it."""

from __future__ import annotations

from mcucc.plan.layout import Layout
from mcucc.util.errors import BudgetError

NAMED_LAYERS = 8
NAMED_BUFFERS = 4


class OverBudget(BudgetError):
    def __init__(self, smallest: Layout, budget: int) -> None:
        program = smallest.program
        self.least = program.ram_bytes
        names = list(dict.fromkeys(origin.label for step in smallest.peak for origin in step.origins))
        more = f" and {len(names) - NAMED_LAYERS} more" if len(names) > NAMED_LAYERS else ""
        largest = sorted({(buffer.nbytes, buffer.name) for buffer in program.buffers}, reverse=True)[:NAMED_BUFFERS]
        lines = [
            f"The model needs at least {self.least:,} bytes of RAM, and may have {budget:,}.",
            f"Its smallest plan: {program.ram_parts}.",
            f"At the peak: {', '.join(names[:NAMED_LAYERS]) or 'its inputs or outputs'}{more}.",
            "The largest buffers:",
            # A converter joins the names of all that it fused, and the end says most.
            *(f"{size:12,}  {name if len(name) <= 80 else '...' + name[-77:]}" for size, name in largest),
        ]
        super().__init__("\n".join(lines))
