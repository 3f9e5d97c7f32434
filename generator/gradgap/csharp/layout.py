"""Indentation and line breaks."""

import re
from collections.abc import Sequence

INDENT = "    "
_WIDTH = 112  # of a method's body, which the template indents further
_TOKENS = re.compile(r'"(?:\\.|[^"\\])*"|[()\[\]{}]|, | && | \|\| | \? | : ')


def block(lines: Sequence[str]) -> list[str]:
    indented = [INDENT + line.replace("\n", "\n" + INDENT) for line in lines]
    return indented if len(lines) == 1 and "\n" not in lines[0] else ["{", *indented, "}"]


def wrap(statement: str) -> list[str]:
    return [part for line in statement.split("\n") for part in _wrap_line(line)]


def _wrap_line(line: str) -> list[str]:
    """Breaks at the outermost separator that leaves the line short enough."""
    continuation = " " * (len(line) - len(line.lstrip())) + INDENT
    lines, depth = [], 0
    while len(line) > _WIDTH:
        breaks, level = [], depth
        for token in _TOKENS.finditer(line):
            level += (token[0] in "([{") - (token[0] in ")]}")
            is_separator = token[0][0] in ", " and token.start() > len(continuation)
            if is_separator and token.start() < _WIDTH:
                position = token.end() if token[0] == ", " else token.start() + 1
                breaks.append((position > _WIDTH // 3, -level, position))
        if not breaks:
            break
        _, outermost, position = max(breaks)
        depth = -outermost
        lines.append(line[:position].rstrip())
        line = continuation + line[position:]
    return [*lines, line]
