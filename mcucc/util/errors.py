"""Everything that mcucc raises on purpose. Each kind carries its command-line exit status."""

from __future__ import annotations


class McuccError(Exception):
    """The message is a complete explanation for the user."""

    exit_status = 1


class ModelError(McuccError):
    """The model is refused. `reasons` has one sentence for each cause."""

    def __init__(self, *reasons: str) -> None:
        super().__init__(*reasons)
        self.reasons = reasons

    def __str__(self) -> str:
        if len(self.reasons) == 1:
            return self.reasons[0]
        return "\n  - ".join([f"The model cannot be compiled, for {len(self.reasons)} reasons:", *self.reasons])


class BudgetError(McuccError):
    """The model needs more RAM or flash than it may have."""


class VerificationError(McuccError):
    """The firmware ran, and its result is wrong."""


class UsageError(McuccError):
    """An option or argument is wrong."""

    exit_status = 2


class ToolError(McuccError):
    """A tool, port or board is missing or silent."""

    exit_status = 3


class Unsupported(Exception):
    """A sentence for the user, with the offending value and the cure. Whoever catches it names the operator."""


def require(condition: object, sentence: str) -> None:
    if not condition:
        raise Unsupported(sentence)
