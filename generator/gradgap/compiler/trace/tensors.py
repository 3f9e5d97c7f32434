"""Tensors that record what is done to them instead of holding values."""

import sys
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from types import FrameType
from typing import Any

import numpy as np

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node
from gradgap.compiler.ir.forks import OTHER
from gradgap.compiler.trace.callers import is_library, traced, view, wants_static_shapes
from gradgap.compiler.trace.numbers import Number
from gradgap.compiler.trace.paths import Unsupported, current, decide
from gradgap.compiler.trace.sequences import Items, Text
from gradgap.compiler.trace.static_shapes import StaticShape, static_shape
from gradgap.compiler.trace.users_code import is_users, only_reports
from gradgap.model.op_def import INEXACT
from gradgap.sources.tf_private import ops, tf

# The values that each dtype of the op being compiled can have.
dtype_options: ContextVar[Mapping[Node, Sequence[Any]]] = ContextVar("dtype_options")

NEEDS_A_GRAPH = "it builds or walks a graph of its own, as loops and tf.gradients do"
READS_A_VALUE = "it reads a tensor's value in Python, which gradgap follows only for vectors of integers"
_ANY_DTYPE = (*INEXACT, "int32", "int64", OTHER)
_UNKNOWN_SHAPE = tf.TensorShape(None)


def pin_dtype(dtype: Node) -> Any:
    """The real DType. Reading it forks the trace, so even `dtype is tf.float32` is handled."""
    if dtype.kind is Kind.LITERAL:
        return tf.as_dtype(dtype.tag)
    if shown := view():
        return shown.dtype(dtype)
    return tf.as_dtype(current().choose(dtype, dtype_options.get().get(dtype, _ANY_DTYPE)))


def dtype_node(dtype: Any) -> Node:
    dtype = getattr(dtype, "dtype_node", dtype) if isinstance(dtype, tf.DType) else dtype
    return dtype if isinstance(dtype, Node) else ir.literal(tf.as_dtype(dtype).base_dtype.name, "type")


@dataclass
class _Producer:
    """As much of a tensor's op as TensorFlow's shortcuts look at."""

    type: str

    def __getattr__(self, name: str) -> Any:
        raise Unsupported(NEEDS_A_GRAPH)


class TracedTensor(tf.Tensor):  # type: ignore[misc]
    device = ""
    is_array = False  # it stands for a NumPy array, which takes the dtype that an op wants
    argument: Node | None = None  # set until it is converted: it may be a number, which takes that dtype too

    def __init__(self, node: Node, dtype: Node, value: Any = None, shape: Any = None) -> None:
        self.node = node
        self.dtype_node = dtype
        self.static_value = value  # a NumPy array, for constants
        self._static_shape = _UNKNOWN_SHAPE if shape is None else tf.TensorShape(shape)

    def as_array(self) -> "TracedTensor":
        array = TracedTensor(self.node, self.dtype_node, self.static_value, self._static_shape or None)
        array.is_array = True
        return array

    def astype(self, dtype: Any) -> "TracedTensor":
        if not self.is_array:
            raise AttributeError("a tensor has no astype")
        return TracedTensor.as_array(tf.cast(self, tf.as_dtype(np.dtype(dtype))))

    @property
    def dtype(self) -> Any:
        return pin_dtype(self.dtype_node)

    def _shape_for(self, caller: FrameType) -> Any:
        if shown := view():
            return self._static_shape if self._static_shape.is_fully_defined() else shown.shape(self, caller)
        if self._static_shape is _UNKNOWN_SHAPE and wants_static_shapes(caller):
            return self.shape_symbol
        return self._static_shape

    @property
    def shape_symbol(self) -> StaticShape:
        if self.node.kind is Kind.OP and self.node.tag.name == "Shape":
            rank = static_shape(self.node.args[0]).rank
            return StaticShape(ir.make(Kind.LIST, "list(int)", None, rank.node))
        return static_shape(self.node)

    @property
    def shape(self) -> Any:
        return self._shape_for(sys._getframe(1))

    def get_shape(self) -> Any:
        return self._shape_for(sys._getframe(1))

    def _shape_tuple(self) -> Any:
        shape = self._shape_for(sys._getframe(1))
        return None if shape.rank is None else shape.as_list() if view() else tuple(shape.as_list())

    def _shape_as_list(self) -> Any:
        shape = self._shape_for(sys._getframe(1))
        return None if shape.rank is None else shape.as_list()

    def _rank(self) -> Any:
        return self._shape_for(sys._getframe(1)).rank

    @property
    def ndim(self) -> Any:
        return self._shape_for(sys._getframe(1)).rank

    @cached_property  # TensorFlow also sets it, on the zeros that it makes
    def _is_zeros_tensor(self) -> bool:
        """TensorFlow asks this of an output's gradient, to skip the work for an unused output."""
        is_gradient = self.node.kind is Kind.PORT and self.node.tag[0] == "grad"
        return is_gradient and decide(
            ir.primitive("is_unused", "bool", ir.literal(self.node.tag[1], "string"))
        )

    def set_shape(self, shape: Any) -> None:
        """Shapes are inferred again when the C# builds its graph, so only a user's check is left."""
        if is_users(sys._getframe(1).f_globals):
            self.shape_symbol.assert_is_compatible_with(shape)

    def __len__(self) -> int:
        return int(self._leading_size(sys._getframe(1)))

    def __iter__(self) -> Any:
        return iter([self[index] for index in range(self._leading_size(sys._getframe(1)))])

    def _leading_size(self, caller: FrameType) -> Any:
        size = self._shape_for(caller)[0]
        if size is None:
            raise TypeError("the length of a traced tensor is unknown")
        return size

    @property
    def op(self) -> Any:
        if not is_library(sys._getframe(1).f_code.co_filename):
            raise Unsupported("it inspects the op that made a tensor, which eager mode does not keep")
        return _Producer("Const" if self.node.kind is Kind.CONSTANT else "Placeholder")

    @property
    def name(self) -> str:
        if (traced().is_users or view()) and is_library(sys._getframe(1).f_code.co_filename):
            return "tensor"  # for a message or a scope
        raise Unsupported("it reads a tensor's name, which exists only in a graph")

    @property
    def graph(self) -> Any:
        return ops.get_default_graph()

    @property
    def holds_indices(self) -> bool:
        return self.dtype in (tf.int32, tf.int64)

    def integers(self) -> Any:
        """The value as NumPy would hold it, made of numbers that the C# reads."""
        if not self.holds_indices or (rank := self.shape_symbol.rank) > 1:
            raise Unsupported(READS_A_VALUE)
        values = Items(ir.primitive("static_value", "list(int)", self.node))
        if rank == 0:
            return _Scalar(values[0].node)
        return np.fromiter(iter(values), object)

    def numpy(self) -> Any:
        if self.static_value is not None:
            return self.static_value[()]
        return self if only_reports(sys._getframe(1)) else self.integers()

    def __array__(self, dtype: Any = None) -> Any:
        if self.static_value is None:
            raise Unsupported(READS_A_VALUE)
        return np.asarray(self.static_value, dtype)

    def __index__(self) -> int:
        if not is_users(sys._getframe(1).f_globals):
            raise TypeError("a traced tensor is not an integer")
        return int(self.integers())

    def __format__(self, spec: str) -> str:
        return repr(self)

    def __bool__(self) -> bool:
        if traced().is_users and _follows_from_shapes(self.node):
            values = Items(ir.primitive("static_value", "list(int)", tf.cast(self, tf.int32).node))
            return bool(values[0])
        raise Unsupported("it branches in Python on a tensor's value; use tf.cond or tf.where")

    def __eq__(self, other: object) -> Any:
        return other is not None and tf.raw_ops.Equal(x=self, y=other, incompatible_shape_error=False)

    def __ne__(self, other: object) -> Any:
        return other is None or tf.raw_ops.NotEqual(x=self, y=other, incompatible_shape_error=False)

    def __hash__(self) -> int:
        return id(self)

    def __repr__(self) -> str:
        return "<tensor>"

    __str__ = __repr__

    def __tf_tensor__(self, dtype: Any = None, name: Any = None) -> "TracedTensor":
        if dtype is not None and not dtype.is_compatible_with(self.dtype):
            raise ValueError(f"expected a {dtype.name} tensor")
        return self


def _follows_from_shapes(node: Node) -> bool:
    if node.is_op("Rank", "Shape", "Size") or not node.holds_tensors:
        return True
    return node.kind is not Kind.PORT and all(map(_follows_from_shapes, node.args))


class _Scalar(Number):
    """A NumPy integer."""

    ndim, shape, size = 0, (), 1

    def item(self) -> Number:
        return Number(self.node)

    tolist = item


def note_names(frame: FrameType) -> None:
    """Remembers what the gradient's local variables are called."""
    names = traced().names
    for name, value in frame.f_locals.items():
        if type(value) in (TracedTensor, Number, Text):
            names.setdefault(value.node, name)


def note_calls(node: Node, frame: FrameType | None) -> None:
    """Remembers which of the gradient's helper functions made a node, and what they were given."""
    function = traced()
    if node in function.calls or function.view:
        return
    frames = []
    while frame is not None and frame.f_code.co_name != "trace_gradient":
        if frame.f_code.co_filename == function.filename and frame.f_code.co_name.isidentifier():
            frames.append(frame)
        frame = frame.f_back
    helpers = frames[:-1][::-1]
    function.calls[node] = tuple(each.f_code.co_name for each in helpers)
    for each in helpers:
        code, values = each.f_code, each.f_locals
        for name in code.co_varnames[: code.co_argcount]:
            if type(value := values.get(name)) is TracedTensor:
                function.parameters.setdefault(value.node, {}).setdefault(code.co_name, name)
