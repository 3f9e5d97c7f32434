"""Which nodes an expression is sure to evaluate. Only those may be computed ahead of its branches."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import combinations

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node

# The tag of a SELECT whose other side is null, and which is read only inside branches on its own condition.
AHEAD = "ahead"
Path = frozenset[tuple[Node, bool]]  # the conditions of the branches that some code is in


@cache
def uses_index(node: Node) -> bool:
    return node is ir.INDEX or (node.kind is not Kind.MAP and any(map(uses_index, node.args)))


@cache
def is_plain_value(node: Node) -> bool:
    """What is read from a call's result is none: to choose between two would make the call again."""
    return not node.holds_tensors and all(each.kind is not Kind.FUNCTION for each in ir.walk(node))


def is_on_request(node: Node) -> bool:
    """A gradient that is computed only when a tape asks for it."""
    return node.kind is Kind.SELECT and node.args[0].is_primitive("needs")


def is_guard(node: Node) -> bool:
    return node.kind is Kind.SELECT and any(side.kind is Kind.REFUSAL for side in node.args[1:])


def cone(roots: Iterable[Node], known: Collection[Node] = ()) -> set[Node]:
    """Every node that the roots may evaluate, given that `known` are there already."""
    seen, stack = set(), list(roots)
    while stack:
        node = stack.pop()
        if node not in seen and node not in known:
            seen.add(node)
            stack += node.args
    return seen


@cache
def always_needed(node: Node) -> frozenset[Node]:
    needed = [always_needed(arg) for arg in node.args]
    if is_guard(node) or node.is_primitive("and", "or"):
        needed = needed[:1]
    elif node.kind in (Kind.SELECT, Kind.COND):
        ahead = (
            each for each in needed[1] ^ needed[2] if each.tag == AHEAD and each.args[:1] == node.args[:1]
        )
        needed = [needed[0], needed[1] & needed[2], *map(always_needed, ahead)]
    elif node.kind is Kind.MAP:
        needed = [frozenset(each for each in needed[0] | _if_asked(node.args[1]) if not uses_index(each))]
    elif node.kind is Kind.LIST and any(map(is_on_request, node.args)):
        # What two gradients share is computed once, before either is asked for.
        for index, arg in enumerate(node.args):
            others = cone((*node.args[:index], *node.args[index + 1 :]))
            needed.append(_if_asked(arg) & others)
    return frozenset([node]).union(*needed)


def _if_asked(node: Node) -> frozenset[Node]:
    return always_needed(node.args[1] if is_on_request(node) else node)


def placements(
    root: Node, known: frozenset[Node] = frozenset(), path: Path = frozenset()
) -> Iterator[tuple[Node, Path]]:
    """Each place where a node is written. What one side alone needs is written inside that side."""
    here = always_needed(root) - known
    known |= here
    for node in here:
        yield node, path
        if node.holds_tensors and node.kind in (Kind.SELECT, Kind.COND, Kind.MAP):
            for side, holds in zip(node.args[1:], (True, False), strict=False):
                if side not in known:
                    yield from placements(side, known, path | {(node.args[0], holds)})


def repeated(places: Sequence[tuple[Node, Path]]) -> dict[Node, list[Path]]:
    """The ops that one call may run twice, and where each is written."""
    paths: dict[Node, list[Path]] = {}
    for node, path in places:
        if node.runs_ops:
            paths.setdefault(node, []).append(path)
    return {
        node: each
        for node, each in paths.items()
        if any(
            all((test, not holds) not in second for test, holds in first)
            for first, second in combinations(each, 2)
        )
    }
