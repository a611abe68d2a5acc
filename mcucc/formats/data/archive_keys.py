"""Which array of an .npz file is what, by the names that people give them."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from mcucc.util.errors import UsageError

# Patterns for a key in lower case, with only its letters and digits. An earlier one is preferred.
NUMBERED = {"in": ("in", "inputs?", "x"), "out": ("out", "outputs?", "expected(outputs?)?")}
LONE = {
    "in": ("xtest|test(x|images|inputs|data)", "data|images|features|samples", "xval", "xtrain|trainimages"),
    "out": (),
}
LABELS = ("labels?", "ytest|test(y|labels)", "y|ytrue|targets?", "yval", "ytrain|trainlabels")
TOLERANCE = ("tolerances?",)


def find(keys: Collection[str], patterns: Sequence[str]) -> str | None:
    return next((key for pattern in patterns for key in keys if re.fullmatch(pattern, _plain(key))), None)


def tensor_keys(keys: Collection[str], side: str, names: Sequence[Collection[str]], file: str) -> list[str]:
    """The keys for the model's inputs or outputs, as `side` is `in` or `out`, or none if there is no sign of them.

    `names` has what the model calls each of those tensors.
    """
    by_name = [next((key for key in keys if key in each), None) for each in names]
    for pattern in NUMBERED[side]:
        found = [key for key in keys if re.fullmatch(rf"({pattern})\d*", _plain(key))]
        numbers = [int(re.sub(r"\D", "", _plain(key)) or 0) for key in found]
        is_complete = sorted(numbers) == list(range(len(names)))
        if names and None not in by_name and not (pattern == side and is_complete):
            return list(filter(None, by_name))
        if found:
            if not is_complete:
                raise missing(keys, side, len(names), file)
            return [key for _, key in sorted(zip(numbers, found, strict=True))]
    lone = find(keys, LONE[side]) if len(names) == 1 else None
    return [lone] if lone else []


def missing(keys: Collection[str], side: str, count: int, file: str) -> UsageError:
    needed = ", ".join(f"{side}{index}" for index in range(count)) or f"no {side}0"
    return UsageError(f"{file} holds {', '.join(map(repr, keys)) or 'nothing'}, and the model needs {needed}.")


def _plain(key: str) -> str:
    return re.sub(r"[\W_]", "", key.lower())
