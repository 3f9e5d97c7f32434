"""Takes parts of a gradient out as functions: Python's own helpers, and the sides of long branches."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from itertools import takewhile

from gradgap.compiler import ir
from gradgap.compiler.ir import Hint, Kind, Node, Program
from gradgap.compiler.ir.demand import always_needed, cone, is_guard, uses_index
from gradgap.compiler.lower.naming import unique

_FEWEST_OPS = 4
_MOST_PARAMETERS = 6
_NO_HINT = Hint()


def running_helpers(root: Node, hints: Mapping[Node, Hint]) -> tuple[str, ...]:
    """The Python functions that every op of an expression was made in, outermost first."""
    stacks = [hints[node].calls for node in ir.walk(root) if node.kind is Kind.OP and node in hints]
    return _in_common(stacks)


def _in_common(stacks: list[tuple[str, ...]]) -> tuple[str, ...]:
    levels = takewhile(lambda names: len(set(names)) == 1, zip(*stacks, strict=False))
    return tuple(names[0] for names in levels)


class Outliner:
    def __init__(self, hints: Mapping[Node, Hint], reserved: Collection[str]) -> None:
        self.hints, self._reserved = dict(hints), reserved
        self.functions: dict[str, ir.Function] = {}  # by a CALL's tag, callees first

    def keep_helpers(self, root: Node, depth: int) -> Node:
        """Makes a call of each value that a Python helper at this depth of the stack returned."""
        for node in reversed(list(ir.walk(root))):
            calls = self._calls(node)
            if (
                len(calls) > depth
                and node is not root
                and (inputs := self._inputs(node, root, calls[: depth + 1]))
            ):
                name = calls[depth]
                call = self._extract(node, inputs, name, "", lambda body: self.keep_helpers(body, depth + 1))
                return self.keep_helpers(self._replaced(root, {node: call}), depth)
        return root

    def _calls(self, node: Node) -> tuple[str, ...]:
        """A list or a branch was made wherever all its parts were."""
        if node.kind is Kind.CALL or not node.holds_tensors:
            return ()
        if node.kind not in (Kind.LIST, Kind.SELECT):
            return self.hints.get(node, _NO_HINT).calls
        stacks = [self._calls(arg) for arg in node.args if arg.holds_tensors and arg.args]
        return _in_common(stacks)

    def _inputs(self, node: Node, root: Node, calls: tuple[str, ...]) -> list[Node]:
        """What the helper was given. Empty unless `node` is all that the rest uses of it."""
        outside = cone([root], {node})
        goes_on = any(node in each.args and self._calls(each)[: len(calls)] == calls for each in outside)
        if goes_on and calls[-1] not in self.hints.get(node, _NO_HINT).parameters:
            return []

        def is_given(each: Node) -> bool:
            hint = self.hints.get(each, _NO_HINT)
            is_foreign = each.kind is Kind.OP and hint.calls[: len(calls)] != calls
            is_shared = (
                each in outside and each.holds_tensors and each.kind not in (Kind.CONSTANT, Kind.LITERAL)
            )
            return (
                each.kind in (Kind.PORT, Kind.ATTR) or calls[-1] in hint.parameters or is_foreign or is_shared
            )

        given = {each for each in cone(node.args) if is_given(each)}
        body = cone([node], given)
        inputs = [each for each in _in_order(node, given) if each in given]
        is_safe = all(each in always_needed(node) or each.kind in (Kind.PORT, Kind.ATTR) for each in inputs)
        # A helper with several results would become several functions of one name.
        leaks = [each for each in inputs if self._calls(each)[: len(calls)] == calls and not _is_shape(each)]
        is_whole = all(calls[-1] in self.hints[each].parameters for each in leaks if each in self.hints)
        is_worthwhile = sum(each.runs_ops for each in body) >= _FEWEST_OPS and len(inputs) <= _MOST_PARAMETERS
        return inputs if is_safe and is_whole and is_worthwhile and not uses_index(node) else []

    def split(self, root: Node, name: str, is_too_long: Callable[[Node], bool]) -> Node:
        """Makes a call of the largest side of a branch, until what is left is short enough."""
        while is_too_long(root) and (found := max(_branches(root, frozenset()), key=_size, default=None)):
            branch, known = found
            sides = zip(branch.args[1:], _labels(branch.args[0]), strict=True)
            side, label = max(sides, key=lambda each: _ops(each[0], known))
            # A side that is all there is to do computes what it needs itself.
            given = {each for each in ir.walk(side) if each.kind is Kind.PORT and each.tag[0] == "parameter"}
            if not _comes_first(branch, root):
                given |= {
                    each for each in known if each.runs_ops or each.kind in (Kind.SELECT, Kind.COND, Kind.MAP)
                }
            inputs, part = [each for each in _in_order(side, given) if each in given], f"{name}_{label}"
            call = self._extract(
                side, inputs, part, label, partial(self.split, name=part, is_too_long=is_too_long)
            )
            root = self._replaced(
                root, {branch: branch.with_args(call if a is side else a for a in branch.args)}
            )
        return root

    def _extract(
        self, node: Node, inputs: list[Node], name: str, summary: str, refine: Callable[..., Node]
    ) -> Node:
        ports: dict[Node, Node] = {}
        for each in inputs:
            taken = {*self._reserved, *(port.tag[1] for port in ports.values())}
            ports[each] = ir.make(Kind.PORT, each.type, ("parameter", unique(self._names(each, name), taken)))
        body = refine(self._replaced(node, ports))
        tag = f"{name}#{len(self.functions)}"
        self.functions[tag] = ir.Function(name, summary, tuple(ports.values()), Program((), body))
        call = ir.make(Kind.CALL, node.type, tag, *inputs)
        self.hints[call] = Hint(self.hints.get(node, _NO_HINT).name)
        return call

    def _names(self, node: Node, function: str) -> Iterator[str]:
        hint = self.hints.get(node, _NO_HINT)
        yield hint.parameters.get(function, "")
        if node.kind is Kind.PORT:
            yield "grad" if node.tag[0] == "grad" else node.tag[1]
        yield from (hint.name, node.tag.name if node.kind is Kind.OP else str(node.tag or ""))

    def _replaced(self, root: Node, replacements: Mapping[Node, Node]) -> Node:
        new = dict(replacements)
        for node in ir.walk(root):
            if node not in new:
                new[node] = node.with_args(new[arg] for arg in node.args)
                if node in self.hints:
                    self.hints.setdefault(new[node], self.hints[node])
        return new[root]


def _in_order(root: Node, leaves: Collection[Node]) -> list[Node]:
    reached = {arg for node in cone([root], leaves) for arg in node.args}
    return [node for node in ir.walk(root) if node in reached]


def _is_shape(node: Node) -> bool:
    return node.is_op("Shape", "Rank", "Size")


def _comes_first(branch: Node, root: Node) -> bool:
    """Whether the branch gives the whole result, and no op runs to reach one of its sides."""
    if root.kind is not Kind.SELECT or _ops(root.args[0], frozenset()):
        return False
    return root is branch or (is_guard(root) and any(_comes_first(branch, side) for side in root.args[1:]))


def _ops(root: Node, known: frozenset[Node]) -> int:
    return sum(node.runs_ops for node in cone([root], known))


def _branches(root: Node, known: frozenset[Node]) -> Iterator[tuple[Node, frozenset[Node]]]:
    """The outermost branches with a large side, and what is computed ahead of each."""
    here = always_needed(root)
    for node in ir.walk(root):
        if node in here - known and node.kind is Kind.SELECT and node.holds_tensors:
            if is_guard(node):
                for side in node.args[1:]:
                    yield from _branches(side, known | here)
            elif any(_ops(side, known | here) >= _FEWEST_OPS for side in node.args[1:]):
                yield node, known | here


def _size(found: tuple[Node, frozenset[Node]]) -> int:
    return max(_ops(side, found[1]) for side in found[0].args[1:])


def _labels(condition: Node) -> tuple[str, str]:
    """Words for the condition's holding, and for its not holding."""
    if condition.is_primitive("needs"):
        return f"input_{condition.args[0].tag}", ""
    tested = next((node for node in ir.walk(condition) if node.kind is Kind.ONE_OF), None)
    attr = next((node.tag for node in ir.walk(condition) if node.kind is Kind.ATTR), "")
    if not attr and condition.is_primitive("have_sizes"):
        return "with_sizes", "without_sizes"
    ports = [
        node.tag[1] for node in ir.walk(condition) if node.type == ir.ARGUMENT and node.kind is Kind.PORT
    ]
    if not attr and not tested and ports:
        return (
            (f"without_{ports[0]}", f"with_{ports[0]}")
            if condition.tag == "is_none"
            else (f"by_{ports[0]}",) * 2
        )
    attr = attr or (condition.tag[1] if condition.kind is Kind.PORT else "case")
    words = "_or_".join(map(str, tested.tag[:2])) if tested else attr.removeprefix("is_")
    label = re.sub(r"[^a-z0-9]+", "_", words.lower())
    return label, f"not_{label}"
