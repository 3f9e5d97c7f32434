"""Merges the traces of one function into one program with branches."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from gradgap.compiler import ir
from gradgap.compiler.ir import Guard, Kind, Node, Program
from gradgap.compiler.paths import OTHER, Fork

_OPS_SAVED_PER_BRANCH = 4


def merge(tree: Fork | Program, names: dict[Node, str]) -> Program:
    if isinstance(tree, Program):
        return Program(tree.guards, tree.result, names)
    programs = {key: merge(branch, names) for key, branch in tree.branches.items()}
    results = {key: program.result for key, program in programs.items() if program.result is not None}
    result = _Merger(tree.subject, names).merge(results) if results else None
    return Program(_merge_guards(tree.subject, programs), result, names)


def _is_among(subject: Node, keys: Sequence[Any], universe: Sequence[Any]) -> Node:
    """The shorter way to say that `subject`, known to be in `universe`, is one of `keys`."""
    rest = [key for key in universe if key not in keys]
    if not rest:
        return ir.TRUE
    if subject.type == "bool":
        return subject if keys[0] else ir.negate(subject)
    if OTHER in keys or (OTHER not in rest and len(rest) < len(keys)):
        return ir.negate(ir.one_of(subject, rest))
    return ir.one_of(subject, keys)


def _merge_guards(subject: Node, programs: Mapping[Any, Program]) -> tuple[Guard, ...]:
    keys_by_guard: dict[Guard, list[Any]] = {}
    # Guards that always throw come first: the others can then ignore their values.
    for always in (True, False):
        for key, program in programs.items():
            if (len(program.guards) == 1 and program.result is None) == always:
                for guard in program.guards:
                    keys_by_guard.setdefault(guard, []).append(key)
    universe = list(programs)
    merged = []
    for guard, keys in keys_by_guard.items():
        live = [key for key in keys if key in universe]
        if live:
            merged.append(Guard(ir.both(_is_among(subject, live, universe), guard.condition), guard.refusal))
        if guard.condition is ir.TRUE:
            universe = [key for key in universe if key not in keys]
    return tuple(merged)


@cache
def _skeleton(node: Node) -> Node:
    """The node with its attribute values and constants blanked out."""
    if not node.holds_tensors:
        return ir.literal(None, "list" if node.type.startswith("list") else "scalar")
    keeps_values = node.kind in (Kind.SELECT, Kind.ITEM, Kind.MAP)
    return node.with_args(
        arg if keeps_values and not arg.holds_tensors else _skeleton(arg) for arg in node.args
    )


def _one_wraps_the_other(first: Node, second: Node) -> bool:
    return first in second.args or second in first.args


def _same_head(first: Node, second: Node) -> bool:
    return (
        bool(first.args)
        and not _one_wraps_the_other(first, second)
        and first.kind not in (Kind.SELECT, Kind.COND, Kind.ITEM, Kind.MAP)
        and (first.kind, first.type, first.tag) == (second.kind, second.type, second.tag)
        and [arg.holds_tensors and arg.type for arg in first.args]
        == [arg.holds_tensors and arg.type for arg in second.args]
    )


def _few_cut_points(then: Node, otherwise: Node) -> frozenset[tuple[Node, Node]]:
    """Where one of two long expressions has a step more, if they otherwise match op for op."""
    alike: set[tuple[Node, Node]] = set()
    cuts: set[tuple[Node, Node]] = set()
    stack = [(then, otherwise)]
    while stack:
        first, second = pair = stack.pop()
        if first is not second and first.holds_tensors and pair not in alike:
            (alike if _same_head(first, second) else cuts).add(pair)
            stack += zip(first.args, second.args, strict=True) if pair in alike else ()
    is_one_to_one = all(len(set(side)) == len(alike) for side in zip(*alike, strict=True))
    are_small = all(_one_wraps_the_other(*pair) for pair in cuts)
    saves_enough = len(alike) >= _OPS_SAVED_PER_BRANCH * len(cuts)
    return frozenset(cuts if is_one_to_one and are_small and saves_enough else ())


def _replace(root: Node, replacements: Mapping[Node, Node]) -> Node:
    @cache
    def visit(node: Node) -> Node:
        if node in replacements:
            return replacements[node]
        return node.with_args(map(visit, node.args)) if node.holds_tensors and node.args else node

    return visit(root) if replacements and root.holds_tensors else root


class _Merger:
    def __init__(self, subject: Node, names: dict[Node, str]) -> None:
        self._subject = subject
        self._names = names
        self._unified: dict[tuple[tuple[Any, Node], ...], Node] = {}
        self._cuts: dict[tuple[Node, Node], frozenset[tuple[Node, Node]]] = {}

    def merge(self, results: Mapping[Any, Node]) -> Node:
        clusters: dict[Node, dict[Any, Node]] = {}
        for key, result in results.items():
            clusters.setdefault(_skeleton(result), {})[key] = result
        *others, last = clusters.values()
        merged, universe = self._unify(last), list(last)
        for cluster in reversed(others):
            universe = [*cluster, *universe]
            condition = _is_among(self._subject, list(cluster), universe)
            merged = self._branch(condition, self._unify(cluster), merged)
        return merged

    def _unify(self, nodes: Mapping[Any, Node]) -> Node:
        """Merges nodes that run the same ops and differ in values only."""
        first = next(iter(nodes.values()))
        if all(node is first for node in nodes.values()):
            return first
        key = tuple(nodes.items())
        if key not in self._unified:
            if first.holds_tensors:
                positions = range(len(first.args))
                args = [self._unify({k: node.args[i] for k, node in nodes.items()}) for i in positions]
                self._unified[key] = self._named(first.with_args(args), first)
            else:
                self._unified[key] = self._unify_values(nodes)
        return self._unified[key]

    def _unify_values(self, nodes: Mapping[Any, Node]) -> Node:
        subject = self._subject
        if all(node in (subject, ir.literal(key, subject.type)) for key, node in nodes.items()):
            return subject
        groups: dict[Node, list[Any]] = {}
        for key, node in nodes.items():
            groups.setdefault(node, []).append(key)
        *others, (merged, universe) = groups.items()
        for node, keys in reversed(others):
            universe = [*keys, *universe]
            merged = ir.select(_is_among(subject, keys, universe), node, merged)
        return merged

    def _branch(self, condition: Node, then: Node, otherwise: Node) -> Node:
        """Branches just where the two differ when that is in few places, or else around both as a whole."""
        # A branch in the middle may be emitted twice, which a stateful op must not be.
        if any(node.kind is Kind.OP and node.tag.serial for node in ir.walk(then, otherwise)):
            return ir.select(condition, then, otherwise)
        cuts = _few_cut_points(then, otherwise)
        done: dict[tuple[Node, Node], Node] = {}
        shared: tuple[dict[Node, Node], dict[Node, Node]] = ({}, {})

        def join(first: Node, second: Node) -> Node:
            pair = (first, second)
            if pair not in done:
                if first is second or not first.holds_tensors or pair in (cuts or self._cut_points(*pair)):
                    sides = pair if first is second else map(_replace, pair, shared)
                    done[pair] = ir.select(condition, *sides)
                else:
                    done[pair] = first.with_args(map(join, first.args, second.args))
                self._named(done[pair], first)
            return done[pair]

        joined = join(then, otherwise)
        # An op that runs outside the branch anyway, with merged attributes, must not run again inside it.
        for pair, node in done.items():
            if node.kind is Kind.OP and pair[0] is not pair[1] and not self._cut_points(*pair):
                shared[0][pair[0]] = shared[1][pair[1]] = node
        if not shared[0]:
            return joined
        done.clear()
        return join(then, otherwise)

    def _cut_points(self, first: Node, second: Node) -> frozenset[tuple[Node, Node]]:
        if first is second or not first.holds_tensors:
            return frozenset()
        pair = (first, second)
        if pair not in self._cuts:
            cuts = frozenset([pair])
            if _same_head(first, second):
                below = frozenset().union(*map(self._cut_points, first.args, second.args))
                cuts = below if len(below) <= 1 else cuts
            self._cuts[pair] = cuts
        return self._cuts[pair]

    def _named(self, node: Node, origin: Node) -> Node:
        if origin in self._names:
            self._names.setdefault(node, self._names[origin])
        return node
