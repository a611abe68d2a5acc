"""The strings and comments of C, which flatc's JSON shares."""

from __future__ import annotations

import re

from mcucc.util import limits
from mcucc.util.limits import check_limit

# Both match even when they are never closed, so that a scan stays linear.
STRING = r'"[^\r\n]*?(?:(?<!\\)(?:\\\\)*"|(?=[\r\n])|\Z)'
_COMMENT = r"//[^\r\n]*|/\*[\s\S]*?(?:\*/|\Z)"


def without_comments(text: str) -> str:
    """Removes comments, and keeps their line breaks so that line numbers stay right."""
    check_limit(sum(map(text.count, ('"', "//", "/*"))), limits.MAX_TEXT_TOKENS, "strings and comments")
    return re.sub(rf"""('\\?"'|{STRING})|{_COMMENT}""", lambda m: m[1] or " " + "\n" * m[0].count("\n"), text)
