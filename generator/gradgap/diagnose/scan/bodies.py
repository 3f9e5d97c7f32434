"""Looks up nodes and tensors in a GraphDef and its functions, and refuses a graph that is not sound."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from gradgap.diagnose.scan import limits
from gradgap.errors import GradGapError
from gradgap.sources.tf_private import op_def_registry, tf


class CorruptGraphError(GradGapError):
    def __init__(self, problem: str) -> None:
        super().__init__(f"the graph is corrupt: {problem}.")


@dataclass(frozen=True, slots=True)
class Port:
    """An output of a node. A list of one dtype counts as one: a gradient treats its items alike."""

    node: Any
    arg: int
    item: int  # within a list of mixed dtypes
    dtype: str


@cache
def dtype_name(number: int) -> str:
    try:
        return str(tf.as_dtype(number).base_dtype.name)
    except TypeError:
        raise CorruptGraphError(f"{number} is not a dtype") from None


def attr_of(node: Any, op_def: Any, name: str) -> Any:
    if name in node.attr:
        return node.attr[name]
    for attr in op_def.attr:
        if attr.name == name and attr.HasField("default_value"):
            return attr.default_value
    raise CorruptGraphError(f"node {node.name!r} ({node.op}) lacks its attribute {name!r}")


def arg_length(node: Any, op_def: Any, arg: Any) -> int:
    if arg.number_attr:
        return int(attr_of(node, op_def, arg.number_attr).i)
    return len(attr_of(node, op_def, arg.type_list_attr).list.type) if arg.type_list_attr else 1


def arg_dtype(node: Any, op_def: Any, arg: Any, item: int = 0) -> str:
    if arg.type_list_attr:
        return dtype_name(attr_of(node, op_def, arg.type_list_attr).list.type[item])
    return dtype_name(attr_of(node, op_def, arg.type_attr).type if arg.type_attr else arg.type)


def data_inputs(node: Any) -> list[str]:
    return [ref for ref in node.input if not ref.startswith("^")]


def node_name(ref: str) -> str:
    return ref.removeprefix("^").partition(":")[0]


class Body:
    """The graph's own nodes, or those of one function."""

    def __init__(self, library: "Library", nodes: Any, function: Any = None) -> None:
        self.library = library
        self.nodes = {node.name: node for node in nodes}
        if len(self.nodes) != len(nodes):
            name = Counter(node.name for node in nodes).most_common(1)[0][0]
            raise CorruptGraphError(f"two nodes are named {name!r}")
        self.args: dict[str, tuple[int, str]] = {}
        self.returns: list[str] = []
        if function is not None:
            for index, arg in enumerate(function.signature.input_arg):
                self.args[arg.name] = (index, dtype_name(arg.type))
            for arg in function.signature.output_arg:
                if arg.name not in function.ret:
                    raise CorruptGraphError(f"function {function.signature.name!r} does not set {arg.name!r}")
                self.returns.append(function.ret[arg.name])
        self.arg_names = list(self.args)
        self._check_inputs()

    def port(self, ref: str) -> Port:
        """`ref` is "node" or "node:2" in a graph, and "node:output:2" in a function."""
        name, *rest = ref.split(":")
        if name not in self.nodes:
            raise CorruptGraphError(f"it refers to {ref!r}, which is not in it")
        node = self.nodes[name]
        op_def = self.library.op_def(node.op)
        if op_def is None:
            return Port(node, 0, 0, "float32")  # the cautious guess: a gradient may be asked of it
        index = int(rest.pop()) if rest and rest[-1].isdecimal() and len(rest[-1]) < 10 else 0
        for position, arg in enumerate(op_def.output_arg):
            if rest and rest[0] != arg.name:
                continue
            length = arg_length(node, op_def, arg)
            if index < length:
                item = index if arg.type_list_attr else 0
                return Port(node, position, item, arg_dtype(node, op_def, arg, item))
            index -= length
        raise CorruptGraphError(f"node {name!r} ({node.op}) has no output {ref!r}")

    def _check_inputs(self) -> None:
        """Every input exists, and the only cycles are TensorFlow 1's loops."""
        readers: dict[str, list[str]] = {name: [] for name in self.nodes}
        waiting = dict.fromkeys(self.nodes, 0)
        for name, node in self.nodes.items():
            for ref in node.input:
                if (read := node_name(ref)) in readers:
                    if not node.op.endswith("NextIteration"):
                        readers[read].append(name)
                        waiting[name] += 1
                elif read not in self.args:
                    raise CorruptGraphError(f"node {name!r} reads {ref!r}, which is not in it")
        ready = [name for name, count in waiting.items() if not count]
        while ready:
            for reader in readers[ready.pop()]:
                waiting[reader] -= 1
                if not waiting[reader]:
                    ready.append(reader)
        if stuck := next((name for name, count in waiting.items() if count), None):
            raise CorruptGraphError(f"node {stuck!r} is in a cycle, or comes after one")


class Library:
    def __init__(self, graph: Any) -> None:
        self.graph = graph
        self.functions = {function.signature.name: function for function in graph.library.function}
        self._bodies: dict[str | None, Body] = {}
        self._op_defs: dict[str, Any] = {}

    def op_def(self, op: str) -> Any:
        """None for an op that this TensorFlow does not know."""
        if op not in self._op_defs:
            function = self.functions.get(op)
            self._op_defs[op] = op_def_registry.get(op) if function is None else function.signature
        return self._op_defs[op]

    def body(self, name: str | None) -> Body:
        """A function's body; for None, the graph's."""
        if name not in self._bodies:
            if name is None:
                self._bodies[name] = Body(self, self.graph.node)
            elif name in self.functions:
                self._bodies[name] = Body(self, self.functions[name].node_def, self.functions[name])
            else:
                raise CorruptGraphError(f"it calls the function {name!r}, which is not in it")
        return self._bodies[name]

    def check_size(self, entry: str | None) -> None:
        """Counts before expanding: thirty functions that each call the next twice make a billion nodes."""
        sizes: dict[str | None, int] = {}
        calls: dict[str | None, list[str]] = {}
        stack = [entry]
        while stack:
            name = stack[-1]
            nodes = self.graph.node if name is None else self.functions[name].node_def
            if name not in calls:
                calls[name] = [callee for node in nodes for callee in self._callees(node)]
                for callee in calls[name]:
                    if callee in calls and callee not in sizes:
                        raise GradGapError(f"the function {callee!r} calls itself, which scan cannot follow.")
                stack += (callee for callee in set(calls[name]) if callee not in sizes)
                continue
            stack.pop()
            if name not in sizes:
                sizes[name] = len(nodes) + sum(sizes[callee] for callee in calls[name])
            if sizes[name] > limits.NODES:
                raise GradGapError(
                    f"the graph is too large: the limit is {limits.NODES:,} nodes, "
                    "with a function counted once for each call."
                )

    def _callees(self, node: Any) -> Iterator[str]:
        if not self.functions:
            return
        names = [node.op]
        for key in ("f", "then_branch", "else_branch", "cond", "body", "branches"):
            if key in node.attr:
                names += [node.attr[key].func.name, *(func.name for func in node.attr[key].list.func)]
        yield from (name for name in names if name in self.functions)
