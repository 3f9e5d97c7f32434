"""Turns Python values into traced tensors, by TensorFlow's rules."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node
from gradgap.compiler.trace.callers import view
from gradgap.compiler.trace.paths import Unsupported
from gradgap.compiler.trace.sequences import Items, string_node
from gradgap.compiler.trace.symbols import is_symbol
from gradgap.compiler.trace.tensors import TracedTensor, dtype_node
from gradgap.model.op_def import COMPLEXES, FLOATS
from gradgap.sources.tf_private import math_ops, ops, tf

MAX_CONSTANT_SIZE = 4096
_NATURAL_DTYPES = {"bool": "bool", "int": "int32", "float": "float32", "complex": "complex128"}


def convert(
    value: Any,
    dtype: Any = None,
    name: Any = None,
    as_ref: bool = False,
    preferred_dtype: Any = None,
    *_: Any,
    **__: Any,
) -> TracedTensor:
    """Stands in for TensorFlow's conversion; `dtype` may also be an IR node."""
    if type(value) is TracedTensor and value.argument:
        return _from_argument(value, value.argument, dtype, preferred_dtype)
    if is_symbol(value) and value.node.type == ir.TENSORS:
        return convert(tf.raw_ops.Pack(values=value), dtype)
    if type(value) is TracedTensor and value.is_array:
        wanted = preferred_dtype if dtype is None else dtype
        plain = TracedTensor(value.node, value.dtype_node)
        return plain if wanted is None else math_ops.cast(plain, dtype_node(wanted))
    if type(value) is TracedTensor:
        return value if dtype is None or isinstance(dtype, Node) else value.__tf_tensor__(tf.as_dtype(dtype))
    if isinstance(value, ops.EagerTensor):
        return convert(constant(value), dtype)  # it keeps its dtype, as Python's numbers do not
    if isinstance(value, tf.IndexedSlices):
        return convert(densify(value), dtype)
    if isinstance(value, tf.Variable):
        raise Unsupported("it reads a Python variable, whose value can change")
    if (own := shared_dtype([value])) is not None:
        is_hinted = dtype is None and preferred_dtype is not None and own.is_primitive("common_dtype")
        own = dtype_node(preferred_dtype) if is_hinted else own
        return _pack(
            value, own if dtype is None else dtype_node(dtype), casts=not view() or dtype is not None
        )
    if dtype is None and preferred_dtype is not None:
        try:
            return constant(value, preferred_dtype)
        except TypeError:
            pass
    return constant(value, dtype)


def densify(slices: Any) -> Any:
    if slices.dense_shape is None:
        raise Unsupported("it returns IndexedSlices with no dense shape")
    return tf.raw_ops.UnsortedSegmentSum(
        data=slices.values, segment_ids=slices.indices, num_segments=convert(slices.dense_shape)[0]
    )


def _from_argument(value: TracedTensor, argument: Node, dtype: Any, preferred_dtype: Any) -> TracedTensor:
    wanted = preferred_dtype if dtype is None else dtype
    if wanted is None or dtype_node(wanted) is value.dtype_node:
        return TracedTensor(value.node, value.dtype_node)
    node = ir.primitive(
        "as_tensor_like" if dtype is None else "as_tensor", ir.TENSOR, argument, dtype_node(wanted)
    )
    return TracedTensor(node, ir.dtype_of(node) if dtype is None else dtype_node(dtype))


def _tensors_in(value: Any) -> Iterator[TracedTensor]:
    if type(value) is TracedTensor:
        yield value
    elif is_symbol(value):
        yield from [value[0]] if value.node.type == ir.TENSORS else []
    elif isinstance(value, list | tuple):
        for part in value:
            yield from _tensors_in(part)


def shared_dtype(values: Sequence[Any]) -> Node | None:
    """Of values that must have one dtype. None when no tensor is among them."""
    tensors = list(_tensors_in(values))
    settled = next((tensor for tensor in tensors if not tensor.argument), None)
    arguments = list(dict.fromkeys(tensor.argument for tensor in tensors if tensor.argument))
    if settled is None and len(arguments) > 1:
        return ir.primitive("common_dtype", "type", *arguments)
    return (tensors[0] if settled is None else settled).dtype_node if tensors else None


def _pack(values: Any, dtype: Node, casts: bool = True) -> TracedTensor:
    parts = [
        math_ops.cast(part, dtype)
        if casts and type(part) is TracedTensor and not part.argument
        else convert(part, dtype)
        for part in values
    ]
    packed: TracedTensor = tf.raw_ops.Pack(values=parts)
    return packed


def constant(value: Any, dtype: Any = None, shape: Any = None, *_: Any, **__: Any) -> TracedTensor:
    if shape is not None:
        return _with_shape(constant(value, dtype), shape)
    if type(value) is TracedTensor:
        if not (value.is_array or value.argument):
            raise TypeError("tf.constant does not take a traced tensor")
        return convert(value, dtype)
    if isinstance(value, ops.EagerTensor):
        value = value.numpy()
    if isinstance(value, tf.TensorShape) and not is_symbol(value):
        value = value.as_list()
        value = value if any(map(is_symbol, value)) else np.array(value, np.int32)
    if (dynamic := _from_dynamic_shape(value)) is not None:
        return dynamic if dtype is None else math_ops.cast(dynamic, dtype_node(dtype))
    if view() and isinstance(value, str | bytes):
        text = ir.primitive("argument", ir.ARGUMENT, string_node(value))
        string = dtype_node("string" if dtype is None else dtype)
        return TracedTensor(ir.primitive("as_tensor", ir.TENSOR, text, string), string, shape=())
    if is_symbol(value) and isinstance(value, Items):
        return _build(value.node, None, ir.element_type(value.node.type), dtype)
    if isinstance(value, np.ndarray | np.generic) and value.dtype != object and dtype is None:
        dtype = value.dtype
    leaves, dims = _flatten(value)
    if len(leaves) > MAX_CONSTANT_SIZE:
        raise Unsupported(f"it holds a constant of more than {MAX_CONSTANT_SIZE} elements")
    kinds = {leaf.node.type if is_symbol(leaf) else _kind_of(leaf) for leaf in leaves}
    if not kinds <= _NATURAL_DTYPES.keys():
        raise Unsupported("it makes a constant that is not a number")
    kind = max(kinds, key=list(_NATURAL_DTYPES).index, default="float" if dtype is None else "int")
    nodes = [leaf.node if is_symbol(leaf) else _number(leaf) for leaf in leaves]
    widest = ir.widest_type([node.type for node in nodes] or ["int"])
    values = nodes[0] if dims == () else ir.make(Kind.LIST, f"list({widest})", None, *nodes)
    if dtype is None and kind == "int" and any(not is_symbol(v) and abs(v) >= 2**31 for v in leaves):
        dtype = "int64"
    static = None if any(map(is_symbol, leaves)) else np.array(leaves).reshape(dims)
    return _build(values, dims, kind, dtype, static)


def _build(
    values: Node, dims: tuple[int, ...] | None, kind: str, dtype: Any, static: Any = None
) -> TracedTensor:
    target = dtype_node(_NATURAL_DTYPES[kind] if dtype is None else dtype)
    if target.kind is not Kind.LITERAL:
        static = None
    elif not _fits(kind, target.tag):
        raise TypeError(f"cannot convert a {kind} to {target.tag}")
    elif static is not None:
        static = static.astype(tf.as_dtype(target.tag).as_numpy_dtype)
    tag = None if dims is None or len(dims) == 1 else dims
    node = ir.make(Kind.CONSTANT, ir.TENSOR, tag, values, target)
    return TracedTensor(node, target, static, [None] if dims is None else dims)


def _fits(kind: str, dtype: str) -> bool:
    if kind == "bool" or dtype == "bool":
        return kind == dtype
    if dtype in COMPLEXES or (dtype in FLOATS and kind != "complex"):
        return True
    return kind == "int" and dtype.startswith(("int", "uint"))


def _kind_of(leaf: Any) -> str:
    if not isinstance(leaf, bool | int | float | complex | str | bytes):
        raise TypeError(f"cannot convert a {type(leaf).__name__} to a tensor")
    return type(leaf).__name__


def _number(value: bool | int | float | complex) -> Node:
    """One spelling for each number, so that traces for different dtypes agree."""
    if isinstance(value, complex):
        if value.imag:
            return ir.literal(value, "complex")
        value = value.real
    if view() and isinstance(value, float):
        return ir.literal(value, "float")  # no integer dtype may take it, even at run time
    is_negative_zero = value == 0 and math.copysign(1, value) < 0
    if isinstance(value, float) and not (value.is_integer() and abs(value) < 2**31 and not is_negative_zero):
        return ir.literal(value, "float")
    return ir.integer(int(value))


def _flatten(value: Any) -> tuple[list[Any], tuple[int, ...]]:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if not isinstance(value, list | tuple | range | tf.TensorShape):
        return [value], ()
    parts = [_flatten(part) for part in value]
    if len({dims for _, dims in parts}) > 1:
        raise ValueError("cannot convert a ragged list to a tensor")
    return [leaf for leaves, _ in parts for leaf in leaves], (len(parts), *(parts[0][1] if parts else ()))


def _with_shape(tensor: TracedTensor, shape: Any) -> TracedTensor:
    if not is_symbol(shape) and len(shape) == 0:
        return tensor
    dims = convert(shape, tf.int32)
    is_scalar = tensor.node.kind is Kind.CONSTANT and tensor.node.tag == ()
    shaped: TracedTensor = tf.raw_ops.Fill(dims=dims, value=tensor) if is_scalar else tf.reshape(tensor, dims)
    return shaped


def _from_dynamic_shape(value: Any) -> TracedTensor | None:
    """A static shape that only becomes a tensor again is read with ops, so it may be unknown."""
    if (shown := view()) and (shown.has_sizes() or (is_symbol(value) and value.node.tag == "length")):
        return None
    if is_symbol(value):
        return _shape_ops(value.node)
    if isinstance(value, list | tuple) and any(
        is_symbol(v) and _shape_ops(v.node) is not None for v in value
    ):
        return _pack(value, dtype_node(tf.int32))
    return None


def _shape_ops(node: Node) -> TracedTensor | None:
    result = None
    if node.tag == "static_shape":
        result = tf.raw_ops.Shape(input=TracedTensor(node.args[0], ir.dtype_of(node.args[0])))
    elif node.kind is Kind.ITEM or node.tag in ("slice", "length"):
        whole, *bounds = node.args
        shape = _shape_ops(whole)
        if shape is None or any(bound.kind is not Kind.LITERAL for bound in bounds):
            return None
        if node.tag == "length":
            result = tf.raw_ops.Size(input=shape)
        else:
            result = shape[bounds[0].tag if node.kind is Kind.ITEM else slice(bounds[0].tag, bounds[1].tag)]
    return result
