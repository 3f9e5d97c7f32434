"""Which values a path still allows. Without this, a rank that was tested would fork again when it is read."""

import operator
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

from gradgap.compiler.ir import Kind, Node
from gradgap.model.dtypes import DTYPES

_EVERY_SHAPE = [range(rank) for rank in range(255)]  # TensorFlow's limit
# An integer past these compares as the last one does, while the literals that it meets add up to less.
_EVERY_INT = range(-200, 201)
_MOST_OFFSET = 100
# Those that cannot fail, and that read no size.
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "length": len,
    "range": range,
    "slice": lambda items, start, end: items[start:end],
    "+": operator.add,
    "-": operator.sub,
    "negative": operator.neg,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
}


def possible_values(subject: Node, known: Mapping[Node, Any], every_kind: bool = False) -> set[Any] | None:
    """None unless the subject follows from one rank; with `every_kind`, or from one integer or dtype."""
    table = _rows_by_value(subject, every_kind)
    if table is None:
        return None
    source, rows_by_value = table
    allowed = -1
    for decided, value in known.items():
        if (other := _rows_by_value(decided, every_kind)) and other[0] is source:
            allowed &= other[1].get(value, 0)
    return {value for value, rows in rows_by_value.items() if rows & allowed}


@cache
def _rows_by_value(node: Node, every_kind: bool) -> tuple[Node, dict[Any, int]] | None:
    """A bit for each value of the source that gives the node this value."""
    table = _table(node, every_kind)
    if table is None:
        return None
    rows: dict[Any, int] = defaultdict(int)
    for row, value in enumerate(table[1]):
        rows[value] |= 1 << row
    return table[0], dict(rows)


@cache
def _table(node: Node, every_kind: bool) -> tuple[Node, Sequence[Any]] | None:
    """The one value that the node depends on, and the node's value for each of that one's."""
    if node.is_primitive("static_shape"):
        return node, _EVERY_SHAPE
    if derived := _derived(node, every_kind):
        return derived
    if not every_kind or node.kind is Kind.LITERAL:
        return None
    if node.type == "type":
        return node, list(DTYPES)
    if node.type == "int":
        is_size = node.is_primitive("length") or (
            node.kind is Kind.ITEM and node.args[0].tag == "static_shape"
        )
        return node, _EVERY_INT[_EVERY_INT.index(0) :] if is_size else _EVERY_INT
    return None


def _derived(node: Node, every_kind: bool) -> tuple[Node, Sequence[Any]] | None:
    function = _FUNCTIONS.get(node.tag) if node.kind is Kind.PRIMITIVE else None
    if every_kind and node.kind is Kind.ONE_OF:
        function = node.tag.__contains__
    if function is None or (function is range and node.args[2].kind is not Kind.LITERAL):
        return None
    tables = [_table(arg, every_kind) for arg in node.args if arg.kind is not Kind.LITERAL]
    if (
        not tables
        or any(table is None or table[0] is not tables[0][0] for table in tables if tables[0])
        or not tables[0]
    ):
        return None
    source, rows = tables[0]
    if source.type == "int" and (
        len(tables) > 1 or function is range or _offset(node, source) > _MOST_OFFSET
    ):
        return None
    columns = [table[1] if (table := _table(arg, every_kind)) else [arg.tag] * len(rows) for arg in node.args]
    return source, [function(*row) for row in zip(*columns, strict=True)]


def _offset(node: Node, source: Node) -> float:
    if node is source:
        return 0
    own = [node.tag or 0] if node.kind is Kind.LITERAL else node.tag if node.kind is Kind.ONE_OF else []
    return float(max(map(abs, own), default=0) + sum(_offset(arg, source) for arg in node.args))
