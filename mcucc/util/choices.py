"""Words that the user picks from a list."""

from __future__ import annotations

import difflib
from collections.abc import Collection

from mcucc.util.errors import UsageError


def choose(option: str, word: str, choices: Collection[str]) -> str:
    """The choice that `word` is, in any letter case."""
    if word.lower() not in choices:
        raise UsageError(f"{option} {word!r} is none of {', '.join(choices)}.{suggestion(word, choices)}")
    return word.lower()


def suggestion(word: str, choices: Collection[str]) -> str:
    """A sentence to follow an error, or nothing if no choice is near."""
    nearest = difflib.get_close_matches(word.lower(), choices, n=1, cutoff=0.5)
    return f" Did you mean {nearest[0]}?" if nearest else ""
