"""The refusals that all readers share."""

from __future__ import annotations

from mcucc.util.errors import ModelError


def damaged(cause: str) -> ModelError:
    return ModelError(f"The model file is damaged: {cause}. Copy or convert it again.")


def quoted(text: str) -> str:
    """A name from the file, made short and harmless to a terminal."""
    return repr(text if len(text) <= 60 else f"{text[:28]}...{text[-29:]}")
