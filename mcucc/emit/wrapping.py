"""Breaks the lines of C and assembly that are too long.

The model's name begins every symbol, and labels and tensor names are the user's, so no template can know how long
its lines will be.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator

COLUMNS = 120
_INDENT = "    "
_STRING = r'"(?:\\.|[^"\\\n])*"'
_STRING_OR_COMMENT = re.compile(rf"{_STRING}|/\*.*?\*/", re.DOTALL)
# With the lines that continue its list of arguments, which are broken anew along with it.
_MAY_BE_LONG = re.compile(rf"^(.{{{COLUMNS + 1},}}|.*[^\x00-\x7f].*)(?:(?<=,)\n {{12,}}.*)*$", re.MULTILINE)


def within_columns(source: str, *, is_assembly: bool = False) -> str:
    """The same program. Only an identifier or a file name that fills a line by itself can still be too long."""
    if source.isascii() and max(map(len, source.split("\n"))) <= COLUMNS:
        return source
    comments = [found.span() for found in _STRING_OR_COMMENT.finditer(source) if found[0].startswith("/*")]

    def broken(line: re.Match[str]) -> str:
        if _fits(line[1]):
            return line[0]
        text = re.sub(r"\n +", " ", line[0])
        if any(start < line.start() < stop for start, stop in comments):
            return "\n".join(_comment_lines(text, hanging=""))
        continues_a_macro = source.endswith("\\\n", 0, line.start())
        return "\n".join(_lines(text, is_assembly or continues_a_macro))

    return _MAY_BE_LONG.sub(broken, source)


def _fits(line: str) -> bool:
    return len(line.encode()) <= COLUMNS


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _lines(line: str, needs_backslashes: bool) -> list[str]:
    if _fits(line):
        return [line]
    indent = _indent(line)
    if len(indent) > COLUMNS // 3:  # it was aligned with something above, which there is no room for
        return _lines(3 * _INDENT + line.lstrip(), needs_backslashes)
    if line.endswith("\\"):
        return [*_code_lines(line[:-1].rstrip() + " \\", needs_backslashes=True)]
    last = [*_STRING_OR_COMMENT.finditer(line)][-1:]
    if line.lstrip().startswith("/*") and (not last or last[0].span() == (len(indent), len(line))):
        return _comment_lines(line, hanging="   ")
    if last and last[0][0].startswith("/*") and last[0].end() == len(line):  # the comment moves above its code
        code = line[: last[0].start()].rstrip()
        return [*_comment_lines(indent + last[0][0], hanging="   "), *_lines(code, needs_backslashes)]
    if line.startswith("#error"):  # joined with nothing between, so that the message stays one string
        return " \\\n".join(textwrap.wrap(line, COLUMNS - 2, break_on_hyphens=False)).split("\n")
    needs_backslashes |= line.lstrip().startswith("#")
    if not needs_backslashes and (block := re.fullmatch(r"([^{]*\) \{) (.*;) \}", line)):
        return [*_lines(block[1], False), *_lines(indent + _INDENT + block[2], False), indent + "}"]
    return [*_code_lines(line, needs_backslashes)]


def _comment_lines(line: str, hanging: str) -> list[str]:
    indent = _indent(line)
    # Some tools count bytes, and a character of several bytes is never wider on a screen than that.
    width = len(indent) + (COLUMNS - len(indent)) // max(len(character.encode()) for character in line)
    text = line.removesuffix(" */")
    lines = textwrap.wrap(text, width - 3, subsequent_indent=indent + hanging, break_on_hyphens=False)
    return [*lines[:-1], lines[-1] + line[len(text) :]]


def _code_lines(line: str, needs_backslashes: bool) -> Iterator[str]:
    indent, ending = _indent(line) + _INDENT, " \\" * needs_backslashes
    room = COLUMNS - len(ending)
    while not _fits(line):
        breaks = [each for each in _breaks(line, not needs_backslashes) if len(indent) < each[1] <= room]
        if breaks:
            # A short first part is the last resort.
            _, at = min(breaks, key=lambda each: (each[1] < room // 3, each[0], -each[1]))
            head, tail = line[:at], line[at:].lstrip()
        elif cut := _cut_in_string(line, room - 1):
            head, tail = line[:cut] + '"', '"' + line[cut:]
        else:
            break
        yield head + ending
        line = indent + tail
    yield line


def _breaks(line: str, after_brackets: bool) -> Iterator[tuple[int, int]]:
    """How unwelcome each possible break is, and its column. The best are between the outermost parts."""
    depth = 0
    for token in re.finditer(rf"{_STRING}|/\*.*?\*/|(?<=\S) +(?!\\$)|[][(){{}}]", line):
        before, after = line[: token.start()], line[token.end() :]
        if token[0] in ("(", "[", "{"):
            depth += 1
            if after_brackets and token[0] != "[":
                yield 2 * depth + 3, token.end()
        elif token[0] in (")", "]", "}"):
            depth -= 1
        elif token[0].isspace():
            if before.endswith((",", ";", "&&", "||")) or after.startswith(("? ", ": ")):
                yield 2 * depth, token.start()
            elif before.endswith(("=", ")", " +", " -")) and re.match(r'[\w("]', after):
                yield 2 * depth + 3, token.start()
            else:
                yield 2 * depth + 9, token.start()


def _cut_in_string(line: str, column: int) -> int | None:
    """The last place up to `column` where a string literal can become two, outside its escape sequences."""
    if line.startswith("#include"):
        return None
    for literal in re.finditer(_STRING, line):
        if literal.start() + 4 < column:
            characters = re.compile(r"\\[0-7]{1,3}|\\.|.").finditer(line, literal.start() + 1, literal.end() - 2)
            if literal.end() + 2 >= column:
                return max((each.end() for each in characters if each.end() <= column), default=None)
    return None
