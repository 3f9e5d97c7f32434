"""An argument on its way in, as a symbol of one form, and on its way out to another function, as a node."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node
from gradgap.compiler.public.dtypes import dtype_for
from gradgap.compiler.public.failures import Refused
from gradgap.compiler.public.lists import TensorList, list_node
from gradgap.compiler.public.sparse_lists import SparseList
from gradgap.compiler.signature import Form, Parameter, Signature
from gradgap.compiler.trace.constants import convert, shared_dtype
from gradgap.compiler.trace.numbers import Number, number_node
from gradgap.compiler.trace.paths import Unsupported, current, decide
from gradgap.compiler.trace.sequences import Items, Text, string_node
from gradgap.compiler.trace.symbols import is_symbol
from gradgap.compiler.trace.tensors import TracedTensor, dtype_node
from gradgap.sources.tf_private import tf

_TYPES = {
    Form.BOOL: "bool",
    Form.TEXT: "string",
    Form.DTYPE: "type",
    Form.INT: "int",
    Form.FLOAT: "float",
    Form.INTS: "list(int)",
    Form.FLOATS: "list(float)",
    Form.INT_PAIRS: "list(int)",
    Form.SPARSE: ir.TENSORS,
    Form.SPARSES: ir.TENSORS,
    Form.TENSORS: ir.TENSORS,
    Form.TENSOR: ir.TENSOR,
}
_PLAIN = (Form.BOOL, Form.TEXT, Form.DTYPE, Form.INT, Form.FLOAT)
_WITH_SHAPES = {Form.TENSOR, Form.TENSORS}
_NONE = ir.literal(None, ir.ARGUMENT)


class DoesNotFit(Exception):
    """The callee was not compiled for this form."""


@dataclass(frozen=True)
class Unopened:
    argument: Node


def port(parameter: Parameter) -> Node:
    forms = parameter.forms
    is_plain = len(forms) == 1 and forms[0] in _PLAIN and not parameter.takes.is_unopened
    return ir.make(Kind.PORT, _TYPES[forms[0]] if is_plain else ir.ARGUMENT, ("parameter", parameter.name))


def have_sizes(signature: Signature) -> Node:
    ports = [port(each) for each in signature.parameters if each.takes.forms & _WITH_SHAPES]
    return ir.primitive("have_sizes", "bool", *ports) if ports else ir.TRUE


def loose_tensor(argument: Node) -> TracedTensor:
    node = ir.primitive("as_tensor", ir.TENSOR, argument)
    tensor = TracedTensor(node, ir.dtype_of(node))
    tensor.argument = argument
    return tensor


def sparse_tensor(parts: Node, start: int = 0) -> Any:
    indices, values, dense_shape = (ir.item(parts, start + offset) for offset in range(3))
    int64 = dtype_node("int64")
    return tf.SparseTensor(
        TracedTensor(indices, int64),
        TracedTensor(values, ir.dtype_of(values)),
        TracedTensor(dense_shape, int64),
    )


def sparse_parts(sparse: Any) -> list[Node]:
    return [convert(part).node for part in (sparse.indices, sparse.values, sparse.dense_shape)]


def undecided(parameter: Parameter, value: Any) -> Node | None:
    """A caller's argument, where the callee must still see which form it has."""
    if isinstance(value, Unopened):
        return value.argument
    is_loose = type(value) is TracedTensor and set(parameter.forms) - {Form.NONE} != {Form.TENSOR}
    return value.argument if is_loose else None


def received(parameter: Parameter, argument: Node | None = None) -> Any:
    """Forks the trace for each form. The last is not tested for: to read it throws if it is another."""
    node, (*others, last) = argument or port(parameter), parameter.forms
    if parameter.takes.is_unopened:
        return Unopened(node)
    form = next((each for each in others if decide(ir.primitive(f"is_{each}", "bool", node))), last)
    if form is Form.NONE:
        if not others and not decide(ir.primitive("is_none", "bool", node)):
            raise Unsupported(f"{parameter.name} must be null")
        return None
    if form is Form.TENSOR:
        return loose_tensor(node)
    value = ir.primitive(f"as_{form}", _TYPES[form], node) if node.type == ir.ARGUMENT else node
    if form not in parameter.takes.forms:
        return _chosen(
            parameter,
            value,
            [each for each in parameter.takes.choices if isinstance(each, str) == (form is Form.TEXT)],
        )
    return _symbol(form, value)


def _chosen(parameter: Parameter, value: Node, choices: list[Any]) -> Any:
    if not decide(ir.one_of(value, choices)):
        raise Refused(f"{parameter.name} must be one of {', '.join(map(str, choices))}")
    return current().choose(value, choices) if len(choices) > 1 else choices[0]


def _symbol(form: Form, value: Node) -> Any:
    match form:
        case Form.BOOL:
            return decide(value)
        case Form.TEXT:
            return Text(value, kind=str)
        case Form.DTYPE:
            return dtype_for(value)
        case Form.INT | Form.FLOAT:
            return Number(value)
        case Form.SPARSE:
            return sparse_tensor(value)
        case Form.SPARSES:
            return SparseList(TensorList(value))
        case Form.TENSORS:
            return TensorList(value)
    return Items(value)


def passed(parameter: Parameter, value: Any) -> Node:
    """Raises DoesNotFit unless the callee would see the value as Python's does."""
    forms, type_ = parameter.forms, port(parameter).type
    if value is None and Form.NONE in forms:
        return _NONE
    if argument := undecided(parameter, value):
        return argument if type_ == ir.ARGUMENT else ir.primitive(f"as_{forms[0]}", type_, argument)
    if type(value) is TracedTensor and Form.TENSOR in forms:
        return value.argument or value.node
    if is_symbol(value) and value.node.is_primitive("as_int_pairs") and Form.INT_PAIRS in forms:
        pairs: Node = value.node.args[0]
        return pairs
    form, node = _plain(value)
    wider = {Form.INT: Form.FLOAT, Form.INTS: Form.FLOATS}.get(form) if form else None
    is_convertible = form not in (None, Form.DTYPE) and Form.TENSOR in forms
    if node is not None and (form in forms or wider in forms or is_convertible):
        return node if type_ != ir.ARGUMENT else ir.primitive("argument", ir.ARGUMENT, node)
    if isinstance(value, tf.SparseTensor):
        if Form.SPARSE not in forms:
            raise DoesNotFit
        return ir.primitive("sparse_argument", ir.ARGUMENT, ir.list_of(sparse_parts(value)))
    if isinstance(value, list | tuple) and Form.TENSORS in forms:
        if not is_symbol(value) and any(isinstance(each, tf.SparseTensor) for each in value):
            raise DoesNotFit
        dtype = None if is_symbol(value) else shared_dtype(value)
        return list_node(value if dtype is None else [convert(each, preferred_dtype=dtype) for each in value])
    is_dense = isinstance(value, list | tuple | np.ndarray | np.generic | tf.TensorShape)
    # A nested list of numbers would take the dtype that the callee wants, which a tensor does not.
    if is_dense and Form.TENSOR in forms and not {Form.INTS, Form.INT_PAIRS} & set(forms):
        tensor = convert(value)
        if shared_dtype([value]) is not None or tensor.dtype_node.tag in ("int32", "int64"):
            return tensor.node
    raise DoesNotFit


def _plain(value: Any) -> tuple[Form | None, Node | None]:
    """The form and the node of a value that holds no tensor."""
    if isinstance(value, Node | tf.DType):
        return Form.DTYPE, dtype_node(value)
    if isinstance(value, bool | np.bool_):
        return Form.BOOL, ir.literal(bool(value), "bool")
    if isinstance(value, str):
        return Form.TEXT, string_node(value)
    if number := number_node(value):
        return (Form.INT if number.type == "int" else Form.FLOAT), number
    if is_symbol(value):
        has_sizes = getattr(value, "are_known", lambda: True)
        form = {"list(int)": Form.INTS, "list(float)": Form.FLOATS}.get(value.node.type)
        return (form, value.node) if form and has_sizes() else (None, None)
    if isinstance(value, list | tuple | range) or (isinstance(value, np.ndarray) and value.dtype.kind == "i"):
        numbers = [number_node(each) for each in value]
        if None not in numbers:
            type_ = ir.widest_type([each.type for each in numbers if each] or ["int"])
            listed = ir.make(Kind.LIST, f"list({type_})", None, *filter(None, numbers))
            return (Form.INTS if type_ == "int" else Form.FLOATS), listed
    return None, None
