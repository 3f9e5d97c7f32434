"""Which ranks a path still allows. Without this, a rank that was tested would fork again when it is read."""

import operator
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any

from gradgap.compiler.ir import Kind, Node

_EVERY_RANK = range(255)  # TensorFlow's limit
# Those that cannot fail, and that read no size.
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "length": len,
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


def possible_values(subject: Node, known: Mapping[Node, Any]) -> set[Any] | None:
    """None unless the subject follows from the rank of one tensor."""
    table = _by_rank(subject)
    if table is None:
        return None
    shape, values = table
    ranks: Iterable[int] = _EVERY_RANK
    for decided, value in known.items():
        if (other := _by_rank(decided)) and other[0] is shape:
            ranks = [rank for rank in ranks if other[1][rank] == value]
    return {values[rank] for rank in ranks}


@cache
def _by_rank(node: Node) -> tuple[Node, list[Any]] | None:
    """The static shape that the node depends on, and the node's value for each rank."""
    if node.kind is not Kind.PRIMITIVE:
        return None
    if node.tag == "static_shape":
        return node, [range(rank) for rank in _EVERY_RANK]
    tables = {arg: _by_rank(arg) for arg in node.args if arg.kind is not Kind.LITERAL}
    shapes = {table and table[0] for table in tables.values()}
    function = _FUNCTIONS.get(node.tag)
    if function is None or len(shapes) != 1 or (shape := shapes.pop()) is None:
        return None
    columns = [table[1] if (table := tables.get(arg)) else [arg.tag] * len(_EVERY_RANK) for arg in node.args]
    return shape, [function(*row) for row in zip(*columns, strict=True)]
