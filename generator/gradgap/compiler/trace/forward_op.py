"""The `op` and `grad` arguments that a gradient function is traced with."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node
from gradgap.compiler.ir.forks import OTHER
from gradgap.compiler.trace.numbers import Number
from gradgap.compiler.trace.paths import Unsupported, current
from gradgap.compiler.trace.sequences import Text, symbol_for
from gradgap.compiler.trace.symbols import PINNED_LENGTHS
from gradgap.compiler.trace.tensors import TracedTensor, dtype_node, pin_dtype
from gradgap.model.op_def import INEXACT, TRAINABLE, Arg, OpDef
from gradgap.sources.tensorflow import find_op_def
from gradgap.sources.tf_private import tf

_TRACED_DTYPES = (*INEXACT, "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "bool")


def port(role: str, arg: Arg) -> Node:
    return ir.make(Kind.PORT, ir.TENSORS if arg.length_attr else ir.TENSOR, (role, arg.name))


class Signature:
    """Where the C# finds each dtype and list length: on a tensor, as eager ops may lack the attribute."""

    def __init__(self, op_def: OpDef) -> None:
        self.op_def = op_def
        self.dtypes: dict[str, Node] = {}
        self.lengths: dict[str, Node] = {}
        ports = [("input", arg) for arg in op_def.inputs] + [("output", arg) for arg in op_def.outputs]
        for role, arg in sorted(ports, key=lambda entry: bool(entry[1].length_attr)):
            node = port(role, arg)
            if arg.length_attr:
                self.lengths.setdefault(arg.length_attr, ir.length(node))
            if arg.type_attr:
                self.dtypes.setdefault(
                    arg.type_attr, ir.dtype_of(ir.item(node, 0) if arg.length_attr else node)
                )
        for attr in op_def.attrs:
            if attr.type == "type":
                self.dtypes.setdefault(attr.name, ir.make(Kind.ATTR, "type", attr.name))

    def minimum_length(self, attr_name: str) -> int:
        attr = self.op_def.attr(attr_name)
        # An op with no output is never differentiated.
        is_everything = [arg.length_attr for arg in self.op_def.outputs] == [attr_name]
        return max(int(is_everything), 1 if attr is None or attr.minimum is None else attr.minimum)

    @cached_property
    def dtype_options(self) -> Mapping[Node, Sequence[Any]]:
        return {node: self._options(name) for name, node in self.dtypes.items()}

    def _options(self, attr_name: str) -> tuple[Any, ...]:
        allowed = self._allowed(attr_name)
        carriers = {arg.type_attr or arg.name for arg in self.op_def.inputs if self._can_carry(arg)}
        # Both runtimes call a gradient only when some input is differentiable.
        if carriers == {attr_name}:
            allowed = [dtype for dtype in allowed if dtype in TRAINABLE]
        # A list can hold lists, as that of a nested loop does.
        traced = (*_TRACED_DTYPES, "variant") if self.op_def.name.startswith("TensorList") else _TRACED_DTYPES
        options = [dtype for dtype in traced if dtype in allowed]
        return (*options, OTHER) if len(options) < len(allowed) else tuple(options)

    def _allowed(self, attr_name: str) -> Sequence[str]:
        attr = self.op_def.attr(attr_name)
        return attr.allowed if attr and attr.allowed else (*_TRACED_DTYPES, "resource", "variant")

    def _can_carry(self, arg: Arg) -> bool:
        dtypes = [arg.dtype] if arg.dtype else self._allowed(arg.type_attr or arg.type_list_attr)
        return any(dtype in TRAINABLE for dtype in dtypes)


class ForwardOp:
    def __init__(self, signature: Signature) -> None:
        self._signature = signature
        self._op_def = signature.op_def
        self.type = self.name = signature.op_def.name
        self.inputs = self._tensors("input", self._op_def.inputs)
        self.outputs = self._tensors("output", self._op_def.outputs)

    def incoming_gradients(self) -> list[TracedTensor]:
        return self._tensors("grad", self._op_def.outputs)

    @property
    def gradients_call(self) -> Text:
        """A name for the tf.gradients call that is running. For rules."""
        return Text(ir.primitive("gradients_call", "string"))

    def _length(self, attr_name: str) -> int:
        options = PINNED_LENGTHS[self._signature.minimum_length(attr_name) :]
        return int(current().choose(self._signature.lengths[attr_name], options))

    def _tensors(self, role: str, args: Sequence[Arg]) -> list[TracedTensor]:
        tensors = []
        for arg in args:
            node = port(role, arg)
            nodes = (
                [ir.item(node, i) for i in range(self._length(arg.length_attr))]
                if arg.length_attr
                else [node]
            )
            dtype = dtype_node(arg.dtype) if arg.dtype else self._signature.dtypes.get(arg.type_attr)
            tensors += [TracedTensor(each, dtype or ir.dtype_of(each)) for each in nodes]
        return tensors

    def get_attr(self, name: str) -> Any:
        attr = self._op_def.attr(name)
        if attr is None:
            return self._newer_attr(name)
        if attr.type == "type":
            return pin_dtype(self._signature.dtypes[name])
        if attr.type == "int" and name in self._signature.lengths:
            return Number(self._signature.lengths[name])
        if attr.type == "list(type)" and name in self._signature.lengths:
            tensors = self._signature.lengths[name].args[0]
            return [pin_dtype(ir.dtype_of(ir.item(tensors, i))) for i in range(self._length(name))]
        node = ir.make(Kind.ATTR, attr.type, name)
        if attr.type == "string" and attr.allowed:
            return current().choose(node, attr.allowed).encode()
        return symbol_for(node, attr.default if attr.has_default else OTHER)

    def _newer_attr(self, name: str) -> Any:
        """The target cannot set an attribute that it lacks, so that one is at its default."""
        installed = find_op_def(self.type)
        attr = installed.attr(name) if installed else None
        if attr is None or not attr.has_default:
            raise ValueError(f"{self.type} has no attribute {name}")
        if attr.type == "type":
            return tf.as_dtype(attr.default)
        return attr.default.encode() if attr.type == "string" else attr.default

    def __getattr__(self, name: str) -> Any:
        if name == "skip_input_indices":
            raise AttributeError(name)
        raise Unsupported(f"it reads op.{name}, which exists only in a graph")
