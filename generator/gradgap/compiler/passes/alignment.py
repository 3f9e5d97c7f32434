"""Pairs the ops on the two sides of a branch that do the same job."""

from collections import Counter, deque
from collections.abc import Collection, Iterator
from functools import cache

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node
from gradgap.compiler.ir.demand import is_plain_value, uses_index

Pair = tuple[Node, Node]

# What it costs a reader, in ops, that two sides differ in a tensor or in a value.
BRANCH_COST = 1.5
VALUE_COST = 0.3
_LOOKAHEAD = 4
_MOST_STEPS_SKIPPED = 3


def weight(node: Node) -> float:
    if node.kind is Kind.SELECT:
        return BRANCH_COST if node.holds_tensors else VALUE_COST
    if node.kind is Kind.LIST:
        return BRANCH_COST * sum(arg.holds_tensors and arg.kind is not Kind.LITERAL for arg in node.args)
    return 1 if node.runs_ops or node.kind in (Kind.COND, Kind.MAP) else 0


def same_head(first: Node, second: Node) -> bool:
    if not (first.args and first.holds_tensors) or first.kind is Kind.REFUSAL:
        return False
    if (first.kind, first.type, first.tag) != (second.kind, second.type, second.tag):
        return False
    if list(map(_form, first.args)) != list(map(_form, second.args)) or uses_index(first) != uses_index(
        second
    ):
        return False
    values = (
        each for a, b in _arguments(first, second) if a is not b and not a.holds_tensors for each in (a, b)
    )
    if not all(map(is_plain_value, values)):
        return False
    if first.kind is Kind.SELECT:
        tests = first.args[0], second.args[0]
        return tests[0] is tests[1] or (first.tag is None and lone_difference(*tests) not in (None, tests))
    has_fixed_values = first.kind in (Kind.ITEM, Kind.MAP) or first.is_op("StridedSlice")
    return not has_fixed_values or all(a is b or a.holds_tensors for a, b in _arguments(first, second))


@cache
def lone_difference(first: Node, second: Node) -> Pair | None:
    """The one pair of parts in which two values differ, or else the two themselves. None if equal."""
    if first is second:
        return None
    is_alike = (first.kind, first.type, first.tag) == (second.kind, second.type, second.tag)
    if (
        not is_alike
        or first.kind not in (Kind.PRIMITIVE, Kind.LIST)
        or first in second.args
        or second in first.args
    ):
        return first, second
    if [arg.type for arg in first.args] != [arg.type for arg in second.args]:
        return first, second
    # Neither an absent bound nor an output's name is a value that can be chosen.
    absent = ir.literal(None, "int")
    if first.is_primitive("is_unused") or any(
        a is not b and (a.holds_tensors or absent in (a, b)) for a, b in _arguments(first, second)
    ):
        return first, second
    below = {lone_difference(*pair) for pair in _arguments(first, second)} - {None}
    return below.pop() if len(below) == 1 else (first, second)


def _form(node: Node) -> str | bool:
    return node.type if node.holds_tensors else node.type.startswith("list(")


def _arguments(first: Node, second: Node) -> Iterator[Pair]:
    return zip(first.args, second.args, strict=True)


def are_like_constants(first: Node, second: Node) -> bool:
    return first.kind is Kind.CONSTANT and same_head(first, second)


def align(then: Node, otherwise: Node, fixed: Collection[Node]) -> dict[Node, Node]:
    """One to one, users first. It looks past the few steps that one side has more."""
    pairs: dict[Node, Node] = {}
    taken: set[Node] = set()
    queue, seen = deque([(then, otherwise)]), set()
    while queue:
        pair = queue.popleft()
        if pair in seen or not pair[0].holds_tensors or pair[0] is pair[1] or pairs.get(pair[0]) is pair[1]:
            continue
        seen.add(pair)
        candidates = [
            (_similarity(first, second, _LOOKAHEAD - min(left, right)) - 0.6 * (left + right), first, second)
            for left, first in _below(pair[0], _MOST_STEPS_SKIPPED)
            for right, second in _below(pair[1], _MOST_STEPS_SKIPPED - left)
            if first is second
            or pairs.get(first) is second
            or (same_head(first, second) and not any(n in taken or n in fixed for n in (first, second)))
        ]
        if pair[0].kind is Kind.LIST and candidates and candidates[0][1:] == pair:
            del candidates[1:]
        _, first, second = max(candidates, key=lambda each: each[0], default=(0, then, then))
        if first is not second and first not in pairs and first.kind is not Kind.CONSTANT:
            pairs[first] = second
            taken |= {first, second}
            queue += _arguments(first, second)
    return _pruned(pairs, (then, otherwise))


def _below(node: Node, steps: int) -> list[tuple[int, Node]]:
    found = [(0, node)]
    if (
        steps
        and node.kind not in (Kind.MAP, Kind.COND)
        and (node.kind is not Kind.LIST or len(node.args) < 5)
    ):
        inputs = (arg for arg in node.args if arg.holds_tensors and arg.kind is not Kind.CONSTANT)
        found += [(depth + 1, each) for arg in inputs for depth, each in _below(arg, steps - 1)]
    return found


@cache
def _similarity(first: Node, second: Node, depth: int) -> float:
    if first is second:
        return 0.5 if first.kind is Kind.CONSTANT else 1
    if not same_head(first, second):
        return 0
    below = (_similarity(a, b, depth - 1) for a, b in _arguments(first, second) if depth and a.holds_tensors)
    return 1.7 + 0.8 * sum(below)


def _pruned(pairs: dict[Node, Node], root: Pair) -> dict[Node, Node]:
    """Drops each pair that would need more branches among its arguments than it saves."""
    users = Counter([root, *(each for pair in pairs.items() for each in set(_arguments(*pair)))])
    for first, second in reversed(list(pairs.items())):
        arguments = set(_arguments(first, second))
        differing = [
            (a, b) for a, b in arguments if a is not b and users[a, b] == 1 and pairs.get(a) is not b
        ]
        cost = sum(
            BRANCH_COST if a.holds_tensors and not are_like_constants(a, b) else VALUE_COST
            for a, b in differing
        )
        if cost > weight(first) + (BRANCH_COST if users[first, second] else 0):
            del pairs[first]
            users.subtract(arguments)
    return pairs
