"""Hides what is not code in C#, so that a search never finds a comment or a string."""

import re

_SKIPPED = re.compile(
    r"""//[^\r\n]* | /\*.*?(?:\*/|\Z) | ^[ \t]*\#[^\r\n]* | '(?:\\.[^'\n]{0,8}|[^'\\\n])'
    | \$*("{3,}).*?\1""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_NEXT = re.compile(r"""//|/\*|^[ \t]*#|'|[$@]*"|[{}]""", re.MULTILINE)


def mask(text: str) -> str:
    """The same length, with comments, directives and literals blanked. Interpolated code stays."""
    chars = list(text)
    _code(text, chars, 0, is_hole=False)
    return "".join(chars)


def _blank(chars: list[str], start: int, end: int) -> None:
    chars[start:end] = [char if char in "\r\n" else " " for char in chars[start:end]]


def _code(text: str, chars: list[str], position: int, is_hole: bool) -> int:
    depth = 0
    while found := _NEXT.search(text, position):
        position = found.end()
        if found[0] in "{}":
            depth += 1 if found[0] == "{" else -1
            if is_hole and depth < 0:
                return found.start()
        elif skipped := _SKIPPED.match(text, found.start()):
            position = skipped.end()
            _blank(chars, found.start(), position)
        elif found[0].endswith('"'):
            position = _string(text, chars, found)
    return len(text)


def _string(text: str, chars: list[str], opening: re.Match[str]) -> int:
    is_verbatim, has_holes = "@" in opening[0], "$" in opening[0]
    start, position = opening.start(), opening.end()
    while position < len(text):
        char, pair = text[position], text[position : position + 2]
        if (pair == '""' if is_verbatim else char == "\\") or (has_holes and pair == "{{"):
            position += 2
        elif char == '"':
            break
        elif has_holes and char == "{":
            _blank(chars, start, position + 1)
            start = _code(text, chars, position + 1, is_hole=True)
            position = start + 1
        else:
            position += 1
    _blank(chars, start, position + 1)
    return position + 1
