"""Runs a program on eager tensors, as the C# that is printed from it would.

Values are Python's own: a dtype is its name, a list is a list, and a shape is a list or None.
"""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node, Program
from gradgap.compiler.ir.fold import OPERATORS
from gradgap.compiler.library import Library
from gradgap.model.op_def import Arg, OpDef
from gradgap.sources.tf_private import context, execute, tf


class Refused(Exception):
    """The program throws on purpose for this input."""


@dataclass(frozen=True)
class Call:
    """An op that ran, and the gradients of its outputs. The tensors are in flat lists."""

    op_def: OpDef
    attrs: Mapping[str, Any]  # all of them, also those that follow from the inputs
    inputs: Sequence[Any]
    outputs: Sequence[Any]
    grads: Sequence[Any]
    is_eager: bool = True  # what the program is told; it runs eagerly all the same


def interpret(program: Program, call: Call, library: Library) -> list[Any]:
    """One tensor or None for each input."""
    op_def = call.op_def
    ports = {
        **_ports("input", op_def.inputs, call.inputs, call.attrs),
        **_ports("output", op_def.outputs, call.outputs, call.attrs),
        **_ports("grad", op_def.outputs, call.grads, call.attrs),
    }
    return list(_Frame(library, call, ports).run(program))


def all_attrs(op_def: OpDef, inputs: Sequence[Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """`inputs` has a tensor or a list for each input of the op def."""
    inferred: dict[str, Any] = {}
    for arg, value in zip(op_def.inputs, inputs, strict=True):
        tensors = value if arg.length_attr else [value]
        if arg.number_attr:
            inferred[arg.number_attr] = len(tensors)
        if arg.type_list_attr:
            inferred[arg.type_list_attr] = [tensor.dtype.name for tensor in tensors]
        if arg.type_attr and tensors:
            inferred.setdefault(arg.type_attr, tensors[0].dtype.name)
    defaults = {
        attr.name: list(attr.default) if isinstance(attr.default, tuple) else attr.default
        for attr in op_def.attrs
        if attr.has_default
    }
    return {**defaults, **given, **inferred}


def _count(arg: Arg, attrs: Mapping[str, Any]) -> int:
    return len(attrs[arg.type_list_attr]) if arg.type_list_attr else int(attrs.get(arg.number_attr, 1))


def _ports(
    role: str, args: Sequence[Arg], tensors: Sequence[Any], attrs: Mapping[str, Any]
) -> dict[tuple[str, str], Any]:
    ports, start = {}, 0
    for arg in args:
        end = start + _count(arg, attrs)
        ports[role, arg.name] = list(tensors[start:end]) if arg.length_attr else tensors[start]
        start = end
    return ports


def _run_op(op_def: OpDef, inputs: Sequence[Any], given: Mapping[str, Any]) -> list[Any]:
    """Not through Python's wrappers, which would convert what the C# leaves as it is."""
    attrs = all_attrs(op_def, inputs, given)
    flat: list[Any] = []
    for attr in op_def.attrs:
        value = attrs[attr.name]
        if "type" in attr.type:
            value = tf.nest.map_structure(lambda name: tf.as_dtype(name).as_datatype_enum, value)
        flat += [attr.name, value]
    count = sum(_count(arg, attrs) for arg in op_def.outputs)
    eager = context.context()
    return list(execute.execute(op_def.name.encode(), count, tf.nest.flatten(inputs), tuple(flat), eager))


def _require(value: Any, condition: Any, message: str) -> Any:
    if not condition:
        raise Refused(message)
    return value


def _known_dimensions(shape: list[int] | None) -> list[int]:
    if shape is None:
        raise Refused("it needs the sizes in a shape attribute of unknown rank")
    return shape


def _needs_a_graph() -> str:
    raise Refused("it can be differentiated only in a graph")


PRIMITIVES: dict[str, Callable[..., Any]] = {
    **OPERATORS,
    "**": operator.pow,
    "&": operator.and_,
    "|": operator.or_,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "abs": abs,
    "floor": math.floor,
    "ceil": math.ceil,
    "round": round,
    # NumPy's, since they give NaN and infinity where C# does.
    **{
        name: getattr(np, name)
        for name in ("sqrt", "exp", "log", "log10", "sin", "cos", "tan", "sinh", "cosh", "tanh")
    },
    "length": len,
    "slice": lambda items, start, end: items[start:end],
    "same_items": operator.eq,
    "product": math.prod,
    "text": lambda *parts: "".join(map(str, parts)),
    "find": str.find,
    "split": str.split,
    "keep": lambda text, characters: "".join(each for each in text if each in characters),
    "shape": list,
    "dimensions": _known_dimensions,
    "dtype": lambda tensor: tensor.dtype.name,
    "static_shape": lambda tensor: tensor.shape.as_list(),
    "has_static_shape": lambda tensor: True,
    "static_value": lambda tensor: tensor.numpy().reshape(-1).tolist(),
    "has_static_value": lambda tensor: True,
    "same_shape": lambda first, second: first.shape == second.shape,
    "require": _require,
    "is_unused": lambda name: False,
    "needs": lambda position: True,
    "gradients_call": _needs_a_graph,
}


class _Frame:
    """One run of a program. A node is evaluated once, and only on the side of a branch that is taken."""

    def __init__(self, library: Library, call: Call, ports: Mapping[Any, Any]) -> None:
        self._library, self._call, self._ports = library, call, ports
        self._values: dict[Node, Any] = {}

    def run(self, program: Program) -> Any:
        for guard in program.guards:
            if self.value(guard.condition):
                raise Refused(self.value(guard.refusal.message))
        assert program.result is not None
        return self.value(program.result)

    def value(self, node: Node) -> Any:
        if node not in self._values:
            self._values[node] = self._evaluate(node)
        return self._values[node]

    def _evaluate(self, node: Node) -> Any:
        if node.kind in (Kind.SELECT, Kind.COND):
            return self.value(node.args[1 if self.value(node.args[0]) else 2])
        if node.kind is Kind.PRIMITIVE and node.tag in ("and", "or"):
            return (all if node.tag == "and" else any)(map(self.value, node.args))
        if node.kind is Kind.MAP:
            return [self._turn(node.args[1], index) for index in range(self.value(node.args[0]))]
        args = [self.value(arg) for arg in node.args]
        match node.kind:
            case Kind.LITERAL:
                return node.tag
            case Kind.ATTR:
                return self._call.attrs[node.tag]
            case Kind.PORT:
                return self._ports[node.tag]
            case Kind.CONSTANT:
                array = np.array(args[0]).astype(tf.as_dtype(args[1]).as_numpy_dtype)
                return tf.constant(array if node.tag is None else array.reshape(node.tag))
            case Kind.OP:
                op_def = self._library.op_defs[node.tag.name]
                count = len(op_def.inputs)
                outputs = _run_op(op_def, args[:count], dict(zip(node.tag.attrs, args[count:], strict=True)))
                return outputs[0] if node.type == ir.TENSOR else outputs
            case Kind.HELPER:
                helper = self._library.helpers[node.tag]
                ports = {port.tag: arg for port, arg in zip(helper.parameters, args, strict=True)}
                return _Frame(self._library, self._call, ports).run(helper.program)
            case Kind.PRIMITIVE if node.tag == "executing_eagerly":
                return self._call.is_eager
            case Kind.PRIMITIVE:
                return PRIMITIVES[node.tag](*args)
            case Kind.REFUSAL:
                raise Refused(args[0])
            case Kind.ONE_OF:
                return args[0] in node.tag
            case Kind.ITEM:
                return args[0][args[1]]
            case Kind.LIST:
                spliced = (arg.type.startswith("list(") for arg in node.args)
                parts = (arg if is_list else [arg] for arg, is_list in zip(args, spliced, strict=True))
                return [each for part in parts for each in part]
        raise NotImplementedError(f"the interpreter has no case for {node.kind.name}")

    def _turn(self, body: Node, index: int) -> Any:
        """Forgets afterwards what depended on the index."""
        inner = _Frame(self._library, self._call, self._ports)
        varying = _using_index(body)
        inner._values = {node: value for node, value in self._values.items() if node not in varying}
        inner._values[ir.INDEX] = index
        result = inner.value(body)
        self._values |= {node: value for node, value in inner._values.items() if node not in varying}
        return result


def _using_index(body: Node) -> set[Node]:
    varying = {ir.INDEX}
    for node in ir.walk(body):
        if node.kind is not Kind.MAP and not varying.isdisjoint(node.args):
            varying.add(node)
    return varying
