"""Moves each branch to where its two sides differ, so that what they have in common is written once."""

from collections.abc import Collection, Mapping

from gradgap.compiler import ir
from gradgap.compiler.ir import Hint, Kind, Node, Program
from gradgap.compiler.ir.demand import AHEAD, cone, placements, repeated
from gradgap.compiler.passes.alignment import align, are_like_constants, lone_difference, same_head, weight

_RETEST = 3  # of a condition, inside a branch on it
_RUNS_TWICE = 1000  # no saving in text is worth running an op again


def narrow_branches(program: Program, computes_ahead: bool = True) -> Program:
    """Without `computes_ahead`, a branch stays wide where two narrow ones would share an op."""
    # What a narrow branch computes may be written twice, and a stateful op must run once.
    if program.result is None or any(node.is_stateful for node in ir.walk(*program.roots)):
        return program
    names = dict(program.names)
    conditions = [node.args[0] for node in ir.walk(program.result) if node.kind is Kind.SELECT]
    fixed = cone([*conditions, *program.roots[:-1]])

    def rule(node: Node) -> Node:
        if node.kind is not Kind.SELECT:
            return node
        return _narrowed(node, fixed, names, computes_ahead) if node.holds_tensors else _select(*node.args)

    return Program(program.guards, ir.rewrite([program.result], rule, names)[program.result], names)


def _narrowed(branch: Node, fixed: set[Node], names: dict[Node, Hint], computes_ahead: bool) -> Node:
    condition, then, otherwise = branch.args
    fixed = fixed | (cone([then]) & cone([otherwise]))
    alignments = [align(then, otherwise, fixed)]
    if then.kind is Kind.LIST and same_head(then, otherwise):
        alignments.append({then: otherwise})
    options = [_select(*branch.args)]
    for pairs in filter(None, alignments):
        try:
            joined = _Joiner(condition, pairs, fixed, names).join(then, otherwise)
        except _Crossed:
            continue
        options.append(_sharing(joined, condition, names) if computes_ahead else joined)
    return min(options, key=_cost)


def _cost(root: Node) -> float:
    """How long the code is."""
    places = list(placements(root))
    retests = sum(
        node.kind is Kind.SELECT and any(t is node.args[0] for t, _ in path) for node, path in places
    )
    # Sets have no order, and a sum of floats depends on it.
    return (
        round(sum(weight(node) for node, _ in places), 6)
        + _RETEST * retests
        + _RUNS_TWICE * len(repeated(places))
    )


def _sharing(root: Node, condition: Node, names: dict[Node, Hint]) -> Node:
    """Gives an op that two branches on one condition would each run a branch of its own, ahead of both."""
    again = repeated(list(placements(root)))
    wanted = {arg for node in ir.walk(root) if node not in again for arg in node.args if arg in again}
    sides = {
        node: [holds for holds in (True, False) if all((condition, holds) in path for path in again[node])]
        for node in wanted
    }
    new: dict[Node, Node] = {}
    for node in ir.walk(root):
        new[node] = node.with_args(new[arg] for arg in node.args)
        if len(sides.get(node, ())) == 1:
            choices = (new[node], ir.literal(None, node.type))[:: 1 if True in sides[node] else -1]
            new[node] = ir.make(Kind.SELECT, node.type, AHEAD, condition, *choices)
        if node in names:
            names.setdefault(new[node], names[node])
    return new[root]


def _select(condition: Node, then: Node, otherwise: Node) -> Node:
    """Two values are chosen between where they differ, and two branches to the same place are one."""
    if not then.holds_tensors and lone_difference(then, otherwise) not in (None, (then, otherwise)):
        return then.with_args(
            _select(condition, *pair) for pair in zip(then.args, otherwise.args, strict=True)
        )
    for outer, inner, same in ((condition, otherwise, then), (ir.negate(condition), then, otherwise)):
        if inner.kind is Kind.SELECT and inner.holds_tensors and inner.tag is None and same in inner.args[1:]:
            test, yes, no = inner.args
            if not any(node.runs_ops for node in ir.walk(test)):
                if yes is same:
                    return ir.select(ir.either(outer, test), same, no)
                return ir.select(ir.both(ir.negate(outer), test), yes, same)
    return ir.select(condition, then, otherwise)


class _Crossed(Exception):
    """Each of two pairs comes before the other, on one side."""


class _Joiner:
    """Makes one node of each pair, which equals the first where the condition holds and else the second."""

    def __init__(
        self, condition: Node, pairs: Mapping[Node, Node], fixed: Collection[Node], names: dict[Node, Hint]
    ) -> None:
        self._condition, self._pairs, self._fixed, self._names = condition, pairs, fixed, names
        self._firsts = {second: first for first, second in pairs.items()}
        self._done: dict[Node, Node] = {}
        self._open: set[Node] = set()

    def join(self, first: Node, second: Node) -> Node:
        if first is second:
            return first
        if self._pairs.get(first) is second:
            return self._updated(first)
        if are_like_constants(first, second):
            return first.with_args(map(self.join, first.args, second.args))
        joined = _select(self._condition, self._updated(first), self._updated(second))
        return (
            self._named(joined, first if first.runs_ops else second) if joined.kind is Kind.SELECT else joined
        )

    def _updated(self, node: Node) -> Node:
        """The node, over the joined pairs in place of its own side's."""
        node = self._firsts.get(node, node)
        if not node.args or node in self._fixed:
            return node
        if node not in self._done:
            if node in self._open:
                raise _Crossed
            self._open.add(node)
            if node in self._pairs:
                args = list(map(self.join, node.args, self._pairs[node].args))
            else:
                args = list(map(self._updated, node.args))
            self._done[node] = self._named(node.with_args(args), node)
        return self._done[node]

    def _named(self, node: Node, origin: Node) -> Node:
        if origin in self._names:
            self._names.setdefault(node, self._names[origin])
        return node
