"""The refusals that all readers share."""

from __future__ import annotations

from mcucc.errors import ModelError


def damaged(cause: str) -> ModelError:
    return ModelError(f"The model file is damaged: {cause}. Copy or convert it again.")


def check_limit(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise ModelError(f"The model is too large: it is past mcucc's limit of {limit:,} {what}.")


def quoted(text: str) -> str:
    """A name from the file, made short and harmless to a terminal."""
    return repr(text if len(text) <= 60 else f"{text[:28]}...{text[-29:]}")
