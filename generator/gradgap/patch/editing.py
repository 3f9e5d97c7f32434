"""Edits of C# text. Lines that an edit does not touch keep their bytes, line ends included."""

import re

from gradgap.patch.outline import Declaration, outline


def newline_of(text: str) -> str:
    return "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"


def splice(text: str, start: int, end: int, new: str) -> str:
    return text[:start] + new.replace("\n", newline_of(text)) + text[end:]


def line_end(text: str, position: int) -> int:
    """Past a comment that follows on the same line, and before the line break."""
    rest = re.compile(r"[ \t]*(?://[^\r\n]*)?(?=\r?\n)").match(text, position)
    return rest.end() if rest else position


def indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def remove(text: str, declaration: Declaration) -> str:
    """Takes out its lines, and one of the gaps around them."""
    before, after = text[: declaration.start], text[line_end(text, declaration.end) :]
    if re.search(r"\n[ \t]*\r?\n\Z", before[-200:]):
        return re.sub(r"\r?\n[ \t]*\r?\n\Z", "", before) + after
    return before + re.sub(r"\A\r?\n(?:[ \t]*\r?\n)?", "", after)


def insert(text: str, owner: Declaration, after: Declaration | None, member: str, gap: str = "\n\n") -> str:
    """Adds a member below `after`, or as the first of its type."""
    if after is not None:
        position = line_end(text, after.end)
        return splice(text, position, position, gap + member)
    position = line_end(text, outline(text).code.index("{", owner.header_start) + 1)
    is_line_open = bool(owner.members) or text[position] not in "\r\n"
    return splice(text, position, position, "\n" + member + ("\n" if is_line_open else ""))


def add_using(text: str, using: str) -> str:
    parsed = outline(text)
    if any(each.name == using for each in parsed.usings):
        return text
    if parsed.usings:
        last = parsed.usings[-1]
        position = line_end(text, last.end)
        return splice(text, position, position, f"\n{indent_at(text, last.code_start)}{using}")
    position = len(parsed.code) - len(parsed.code.lstrip())
    return splice(text, position, position, f"{using}\n\n")


def same_code(first: str, second: str) -> bool:
    return "".join(first.split()) == "".join(second.split())
