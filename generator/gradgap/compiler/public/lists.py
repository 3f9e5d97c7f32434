"""The symbol for a list of tensors of any length, and the loops that a rule can run over one."""

from collections.abc import Callable
from typing import Any

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node
from gradgap.compiler.ir.demand import uses_index
from gradgap.compiler.trace.constants import convert
from gradgap.compiler.trace.numbers import Number, number_node
from gradgap.compiler.trace.paths import Unsupported, current
from gradgap.compiler.trace.sequences import Items
from gradgap.compiler.trace.symbols import is_symbol
from gradgap.compiler.trace.tensors import TracedTensor


class TensorList(Items):
    """To iterate over it forks the trace for each length, and leaves longer lists uncompiled."""

    def __init__(self, node: Node, dtype: Node | None = None, count: Node | None = None) -> None:
        super().__init__(node, count=count)
        self._dtype = dtype  # None when the items may differ in it

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            if index.start is None and index.stop is None and index.step is None:
                return self.copy()
            part = super().__getitem__(index)
            return TensorList(part.node, self._dtype) if is_symbol(part) else part
        position = number_node(index)
        if position is None or position.type != "int":
            raise TypeError("list indices must be integers or slices")
        node = ir.item(self.node, position)
        return TracedTensor(node, self._dtype or ir.dtype_of(node))

    def copy(self) -> "TensorList":
        return TensorList(self.node, self._dtype, self.count_node)

    def _list_node(self, values: Any) -> Node | None:
        return ir.make(Kind.LIST, ir.TENSORS, None, *(convert(value).node for value in values))


def list_node(values: Any) -> Node:
    if is_symbol(values) and values.node.type == ir.TENSORS:
        whole: Node = values.node
        return whole
    return ir.list_of(ir.NULL if value is None else convert(value).node for value in values)


def for_range(count: Any, body: Callable[[Any], Any]) -> Any:
    """[body(i) for i in range(count)], of tensors or of numbers. Only a callee may branch on i."""
    path = current()
    before = (len(path.decisions), len(path.assertions), path.stateful_ops)
    value = body(Number(ir.INDEX))
    if any(uses_index(decision.subject) for decision in path.decisions[before[0] :]):
        raise Unsupported("it branches on the index of a loop")
    if before[1:] != (len(path.assertions), path.stateful_ops):
        raise Unsupported("it has an assertion or a stateful op in a loop")
    length, number = number_node(count), number_node(value)
    assert length is not None
    if number is not None:
        return Items(ir.make(Kind.MAP, f"list({number.type})", None, length, number), count=length)
    return TensorList(ir.make(Kind.MAP, ir.TENSORS, None, length, convert(value).node), count=length)


def for_each(tensors: TensorList, body: Callable[[Any], Any]) -> TensorList:
    """[None if x is None else body(x) for x in tensors]"""
    length, item = tensors.count_node, ir.item(tensors.node, ir.INDEX)
    result = for_range(Number(length), lambda index: convert(body(tensors[index]))).node.args[1]
    or_null = ir.select(ir.primitive("is_none", "bool", item), ir.NULL, result)
    return TensorList(ir.make(Kind.MAP, ir.TENSORS, None, length, or_null), count=length)


def present(tensors: TensorList) -> TensorList:
    """[x for x in tensors if x is not None]"""
    return TensorList(ir.primitive("present", ir.TENSORS, tensors.node))


def separately(tensors: Any) -> Any:
    """A list argument whose items need not agree in dtype, so that each is converted by itself."""
    if not (is_symbol(tensors) and tensors.node.is_primitive("as_tensors")):
        return tensors
    return TensorList(ir.primitive("as_own_tensors", ir.TENSORS, *tensors.node.args))
