"""flatc's loose JSON: keys and enums need no quotes, and it may have comments and trailing commas."""

from __future__ import annotations

import json
import re
from itertools import count
from typing import Any

from mcucc.formats.damage import quoted
from mcucc.formats.tflite.c_text import STRING, without_comments
from mcucc.util import limits
from mcucc.util.errors import ModelError
from mcucc.util.limits import check_limit

_LOOSE = re.compile(rf"({STRING})|(?<![\w.])(-?(?:[A-Za-z_][\w.]*|0[xX][0-9a-fA-F]{{1,16}}))|,(?=\s*[\]}}])")
_WORDS = {"true": "true", "false": "false", "null": "null", "nan": "NaN", "-nan": "NaN"} | {
    sign + word: f"{sign}Infinity" for sign in ("", "-") for word in ("inf", "infinity")
}


def is_json(text: str) -> bool:
    return re.match(r"""\s*\{\s*["'A-Za-z_}]""", without_comments(text[:10_000])) is not None


def parse_json(text: str) -> dict[str, Any]:
    check_limit(text.count("{") + text.count("["), limits.MAX_TEXT_TOKENS, "objects and lists")
    tokens = count()

    def strict(match: re.Match[str]) -> str:
        check_limit(next(tokens), limits.MAX_TEXT_TOKENS, "words")
        string, word = match.groups()
        if word is None:
            return string or " "
        return str(int(word, 16)) if word.lstrip("-").startswith("0") else _WORDS.get(word.lower(), f'"{word}"')

    try:
        return dict(json.loads(_LOOSE.sub(strict, without_comments(text)), object_pairs_hook=_object, strict=False))
    except json.JSONDecodeError as error:
        is_cut = error.pos >= len(error.doc.rstrip())
        cause = "it is cut short" if is_cut else error.msg.lower().removesuffix(" at")
        raise ModelError(f"The JSON is damaged at line {error.lineno}: {cause}.") from None
    except (RecursionError, ValueError):
        raise ModelError("The JSON is damaged: it nests too deeply, or has a number that is far too long.") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            raise ModelError(f"The JSON gives {quoted(key)} twice in one object. Keep one of them.")
        fields[key] = value
    return fields
