"""Merges the traces of one function into one program with branches."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from gradgap.compiler import ir
from gradgap.compiler.ir import Guard, Hint, Kind, Node, Program
from gradgap.compiler.ir.demand import is_plain_value
from gradgap.compiler.ir.fold import evaluate
from gradgap.compiler.ir.forks import OTHER, Fork
from gradgap.compiler.ir.refusals import as_leaves


def merge(tree: Fork | Program, names: dict[Node, Hint]) -> Program:
    if isinstance(tree, Program):
        return Program(tree.guards, tree.result, names)
    programs = {key: merge(branch, names) for key, branch in tree.branches.items()}
    subject = evaluate(tree.subject, {}) if tree.subject.type in ("bool", "int") else tree.subject
    # A guard comes before everything, so it would run the op that decides this fork once more.
    if any(node.runs_ops for node in ir.walk(subject)) and any(p.result for p in programs.values()):
        refusing_first = sorted(programs, key=lambda key: programs[key].result is not None)
        programs = {key: Program((), as_leaves(programs[key])) for key in refusing_first}
    results = {key: program.result for key, program in programs.items() if program.result is not None}
    result = _Merger(subject, names).merge(_with_null_run(subject, results)) if results else None
    return Program(_merge_guards(subject, programs), result, names)


def _with_null_run(length: Node, results: Mapping[Any, Node]) -> Mapping[Any, Node]:
    """Where a list input gets no gradients, one item stands for its nulls, so that the rest lines up."""
    if not length.is_primitive("length") or len(results) < 2:
        return results
    if any(r.kind is not Kind.LIST or r.args[:count] != (ir.NULL,) * count for count, r in results.items()):
        return results
    if len({len(result.args) - count for count, result in results.items()}) > 1:
        return results
    nulls = ir.make(Kind.MAP, ir.TENSORS, None, length, ir.NULL)
    return {count: result.with_args([nulls, *result.args[count:]]) for count, result in results.items()}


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
    if is_plain_value(node):
        return ir.literal(None, "list" if node.type.startswith("list") else "scalar")
    keeps_values = node.kind in (Kind.SELECT, Kind.ITEM, Kind.MAP)
    return node.with_args(
        arg if keeps_values and not arg.holds_tensors else _skeleton(arg) for arg in node.args
    )


class _Merger:
    def __init__(self, subject: Node, names: dict[Node, Hint]) -> None:
        self._subject = subject
        self._names = names
        self._unified: dict[tuple[tuple[Any, Node], ...], Node] = {}

    def merge(self, results: Mapping[Any, Node]) -> Node:
        clusters: dict[Node, dict[Any, Node]] = {}
        for key, result in results.items():
            clusters.setdefault(_skeleton(result), {})[key] = result
        *others, last = clusters.values()
        merged, universe = self._unify(last), list(last)
        for cluster in reversed(others):
            universe = [*cluster, *universe]
            condition = _is_among(self._subject, list(cluster), universe)
            merged = ir.select(condition, self._unify(cluster), merged)
        return merged

    def _unify(self, nodes: Mapping[Any, Node]) -> Node:
        """Merges nodes that run the same ops and differ in values only."""
        first = next(iter(nodes.values()))
        if all(node is first for node in nodes.values()):
            return first
        key = tuple(nodes.items())
        if key not in self._unified:
            if not is_plain_value(first):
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

    def _named(self, node: Node, origin: Node) -> Node:
        if origin in self._names:
            self._names.setdefault(node, self._names[origin])
        return node
