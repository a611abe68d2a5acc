"""Checks the names that users give, and that go into generated C as they are."""

from __future__ import annotations

import re

from mcucc.util.errors import UsageError

MAX_NAME_LENGTH = 100
"""So that it can begin every file name."""

# A header of one of these names in src/ would hide the C library's.
STANDARD_HEADERS = frozenset(
    """alloca assert complex ctype endian errno fcntl features fenv float inttypes iso646 limits locale malloc math
    memory newlib setjmp signal stdalign stdarg stdatomic stdbit stdbool stdckdint stddef stdint stdio stdlib
    stdnoreturn string strings tgmath threads time uchar unistd wchar wctype arm_acle arm_mve""".split()  # noqa: SIM905
)
KEYWORDS = frozenset(
    """auto break case char const continue default do double else enum extern float for goto if inline int long
    register restrict return short signed sizeof static struct switch typedef union unsigned void volatile
    while""".split()  # noqa: SIM905
)


def check_function(name: str) -> None:
    if not _is_identifier(name):
        raise UsageError(f"--custom-op: {name!r} is no C identifier. Write it like --custom-op MyOp=my_function.")
    if re.fullmatch(r"(mcucc|MCUCC)_.*|p|layer|(layer|input|output)_\d.*|inputs|outputs|main", name):
        raise UsageError(f"--custom-op: the generated code has its own use for {name!r}. Choose another name.")


def check_name(name: str) -> None:
    if not _is_identifier(name):
        raise UsageError(f"--name {name!r} is no C identifier. Use letters, digits and _, and begin with a letter.")
    if name.lower() in STANDARD_HEADERS:
        raise UsageError(f"--name {name!r} would hide the standard header <{name.lower()}.h>. Choose another.")
    if len(name) > MAX_NAME_LENGTH:
        raise UsageError(f"--name may have at most {MAX_NAME_LENGTH} characters, since file names begin with it.")


def check_section(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z_.][\w.]*", name, re.ASCII):
        raise UsageError(f"--weights-section {name!r} is no section name. Use letters, digits, _ and dots.")


def _is_identifier(name: str) -> bool:
    return name.isascii() and name.isidentifier() and name not in KEYWORDS
