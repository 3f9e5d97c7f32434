"""What a function returns, as one tensor or one flat list, and how that is taken apart again."""

from collections import namedtuple
from typing import Any

from gradgap.compiler import ir
from gradgap.compiler.ir import Node
from gradgap.compiler.library import Layout, Part
from gradgap.compiler.public.arguments import DoesNotFit, sparse_parts, sparse_tensor
from gradgap.compiler.public.lists import TensorList, list_node
from gradgap.compiler.public.sparse_lists import SparseList
from gradgap.compiler.signature import Form, Signature
from gradgap.compiler.trace.constants import convert
from gradgap.compiler.trace.paths import Unsupported
from gradgap.compiler.trace.recorder import attr_node
from gradgap.compiler.trace.sequences import Items
from gradgap.compiler.trace.symbols import is_symbol
from gradgap.compiler.trace.tensors import TracedTensor
from gradgap.sources.tf_private import tf

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")


def flattened(result: Any, signature: Signature) -> tuple[Layout, Node]:
    names = signature.result_names
    if signature.gives_integers:
        return (Part("", Form.INTS),), attr_node(result, "list(int)")
    if result is None:
        return (), ir.NULL
    if not names and not isinstance(result, tuple):
        form, nodes = _part(result)
        return (Part("", form),), nodes[0] if form is Form.TENSOR else ir.list_of(nodes)
    names = names or getattr(result, "_fields", _ORDINALS[: len(result)])
    if not isinstance(result, list | tuple) or len(result) != len(names):
        raise Unsupported(f"its result is not ({', '.join(names)})")
    parts = [_part(each) for each in result]
    if sum(form in (Form.TENSORS, Form.SPARSES) for form, _ in parts) > 1:
        raise Unsupported("it returns several lists")
    layout = tuple(Part(name, form) for name, (form, _) in zip(names, parts, strict=True))
    return layout, ir.list_of(node for _, nodes in parts for node in nodes)


def _part(value: Any) -> tuple[Form, list[Node]]:
    if isinstance(value, tf.SparseTensor):
        return Form.SPARSE, sparse_parts(value)
    if isinstance(value, SparseList):
        return Form.SPARSES, [value.parts.node]
    if not isinstance(value, list | tuple):
        return Form.TENSOR, [ir.NULL if value is None else convert(value).node]
    if not is_symbol(value) and any(isinstance(each, tf.SparseTensor) for each in value):
        return Form.SPARSES, [node for each in value for node in sparse_parts(each)]
    return Form.TENSORS, [list_node(value)]


def unflattened(call: Node, layout: Layout, dtype: Node | None) -> Any:
    """As the caller sees the result. `dtype` is that of a lone tensor, where it is known."""
    if call.type == ir.TENSOR:
        return TracedTensor(call, dtype or ir.dtype_of(call))
    if call.type != ir.TENSORS:
        return Items(call)
    values: list[Any] = []
    start = 0
    for position, part in enumerate(layout):
        after = sum(each.width or 0 for each in layout[position + 1 :])
        if part.form is Form.SPARSES:
            raise DoesNotFit
        if part.form is Form.TENSORS:
            values.append(TensorList(call)[start or None : -after or None])
        else:
            values.append(sparse_tensor(call, start) if part.form is Form.SPARSE else TensorList(call)[start])
        start = -after if part.width is None else start + part.width
    if not layout[0].name:
        return values[0]
    return namedtuple("Results", [part.name for part in layout])(*values)
