"""Stand-ins for numbers, strings and lists that are only known when the C# runs.

Arithmetic on one builds IR, a comparison forks the trace, and anything that needs the value itself
pins it behind a guard. They only pose as int or list, so native code cannot read a stale value.
This is what they share; numbers.py and sequences.py have the kinds.
"""

import re
import sys
from collections.abc import Callable
from typing import Any

from gradgap.compiler import ir
from gradgap.compiler.ir import Node
from gradgap.compiler.ir.forks import OTHER
from gradgap.compiler.trace.callers import LONGEST_PINNED, is_library, traced
from gradgap.compiler.trace.paths import current
from gradgap.compiler.trace.users_code import only_reports

# How far a value is followed when Python needs it concretely, as for range(n) or a, b = items.
PINNED_INTS = (*range(9), *range(-1, -5, -1), OTHER)
PINNED_LENGTHS = (*range(LONGEST_PINNED + 1), OTHER)

_formatted: dict[str, Node] = {}
_MARK = "\0"


class Symbol:
    def __init__(self, node: Node, default: Any = OTHER) -> None:
        self.node = node
        self._default = default

    def pin(self) -> Any:
        if self.node.type == "int":
            return current().choose(self.node, tuple(dict.fromkeys((*PINNED_INTS, self._default))))
        return current().choose(self.node, tuple(dict.fromkeys((self._default, OTHER))))

    def _text(self, render: Callable[[Any], str]) -> str:
        # TensorFlow formats values into messages only, so a mark can stand in until the text is used.
        caller = sys._getframe(2)
        if not is_library(caller.f_code.co_filename) and not (traced().is_users and only_reports(caller)):
            return render(self.pin())
        if traced().is_users and self.node.type.startswith("list("):
            return "[...]"
        key = str(id(self.node))
        _formatted[key] = self.node
        return f"{_MARK}{key}{_MARK}"

    def __str__(self) -> str:
        return self._text(str)

    def __repr__(self) -> str:
        return self._text(repr)

    def __format__(self, spec: str) -> str:
        return self._text(lambda value: format(value, spec))

    def __getattr__(self, name: str) -> Any:
        """Whatever else the real value has; hasattr() must not see a difference."""
        if name.startswith("_") or not hasattr(self.__class__, name):
            raise AttributeError(name)
        return getattr(self.pin(), name)

    def __hash__(self) -> int:
        return hash(self.pin())


def is_symbol(value: Any) -> bool:
    return Symbol in type(value).__mro__


def text_node(text: str) -> Node:
    """A string, with any values that were formatted into it read at run time."""
    parts = re.split(f"{_MARK}(\\d+){_MARK}", text)
    nodes = [
        _formatted[part] if i % 2 else ir.literal(part, "string") for i, part in enumerate(parts) if part
    ]
    if len(parts) == 1:
        return ir.literal(text, "string")
    return ir.primitive("text", "string", *nodes)
