"""The symbols for strings, lists and shapes. A string splits into a list, and a list may hold strings."""

import sys
from collections import UserList
from collections.abc import Iterator
from typing import Any

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node
from gradgap.compiler.ir.forks import OTHER
from gradgap.compiler.trace.callers import is_op_wrapper, traced
from gradgap.compiler.trace.numbers import Number, number_node
from gradgap.compiler.trace.paths import Unsupported, current, decide
from gradgap.compiler.trace.symbols import Symbol, is_symbol, text_node


class Text(Symbol):
    """A string attribute with no fixed set of values: bytes until it is decoded, as in TensorFlow."""

    def __init__(self, node: Node, default: Any = OTHER, kind: type = bytes) -> None:
        super().__init__(node, default)
        self._kind = kind

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self._kind

    def pin(self) -> Any:
        value = super().pin()
        return value.encode() if self._kind is bytes else value

    def decode(self, *_: Any, **__: Any) -> "Text":
        return Text(self.node, self._default, str)

    def encode(self, *_: Any, **__: Any) -> "Text":
        return Text(self.node, self._default, bytes)

    def _operand(self, other: Any) -> Node:
        if not isinstance(other, self._kind):
            raise TypeError(f"expected {self._kind.__name__}, not {type(other).__name__}")
        return string_node(other)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, self._kind):
            return False
        return decide(ir.primitive("==", "bool", self.node, string_node(other)))

    __hash__ = Symbol.__hash__

    def __bool__(self) -> bool:
        return bool(self != self._kind())

    def __add__(self, other: Any) -> "Text":
        return Text(ir.primitive("+", "string", self.node, self._operand(other)), kind=self._kind)

    def __radd__(self, other: Any) -> "Text":
        return Text(ir.primitive("+", "string", self._operand(other), self.node), kind=self._kind)

    def __contains__(self, part: Any) -> bool:
        return bool(self.find(part) >= 0)

    def __len__(self) -> int:
        return len(self.pin())

    def __iter__(self) -> Iterator[Any]:
        yield from self.pin()

    def __getitem__(self, index: Any) -> Any:
        return self.pin()[index]

    def find(self, part: Any) -> Number:
        return Number(ir.primitive("find", "int", self.node, self._operand(part)))

    def startswith(self, prefix: Any) -> bool:
        return any(self.find(part) == 0 for part in (prefix if isinstance(prefix, tuple) else [prefix]))

    def split(self, separator: Any) -> "Items":
        return Items(ir.primitive("split", "list(string)", self.node, self._operand(separator)), self._kind)

    def keeping(self, characters: Any) -> "Text":
        """This text without the characters that `characters` lacks. For rules."""
        return Text(ir.primitive("keep", "string", self.node, self._operand(characters)), kind=self._kind)


def string_node(value: Any) -> Node:
    if is_symbol(value):
        node: Node = value.node
        return node
    return text_node(value.decode() if isinstance(value, bytes) else value)


class Items(Symbol):
    """A list attribute."""

    def __init__(self, node: Node, text_kind: type = bytes, count: Node | None = None) -> None:
        super().__init__(node)
        self._text_kind = text_kind
        self.count_node = count or ir.length(node)  # which an assignment to an item leaves as it is

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return list

    def pin(self) -> Any:
        raise Unsupported("gradgap cannot give a whole shape or list attribute as a Python value")

    def __len__(self) -> int:
        return int(current().choose(self.count_node, (*range(traced().longest + 1), OTHER)))

    def __getattr__(self, name: str) -> Any:
        if self.__class__ is list and hasattr(list, name) and not name.startswith("_"):
            return getattr(self._spell_out(), name)
        return super().__getattr__(name)

    def _spell_out(self) -> Any:
        """Becomes an ordinary list in place, at the price of a branch for each length."""
        items = list(self)
        vars(self).clear()
        vars(object)["__class__"].__set__(self, _SpeltOut)
        vars(self)["data"] = items
        return self

    def copy(self) -> "Items":
        return Items(self.node, self._text_kind, self.count_node)

    def __setitem__(self, index: Any, value: Any) -> None:
        new = self._list_node([value])
        if new is None or not isinstance(index, int):
            self._spell_out()[index] = value
            return
        length = Number(self.count_node)
        if not -length <= index < length:
            raise IndexError("list assignment index out of range")
        if is_symbol(index):
            index %= length
        before = [] if not is_symbol(index) and index == 0 else [self[:index].node]
        after = [] if not is_symbol(index) and index == -1 else [self[index + 1 :].node]
        self.node = ir.list_of([*before, new, *after], self.node.type)

    def __delitem__(self, index: Any) -> None:
        del self._spell_out()[index]

    def __mul__(self, count: Any) -> Any:
        return list(self) * count

    def __bool__(self) -> bool:
        return bool(Number(ir.length(self.node)))

    def __iter__(self) -> Iterator[Any]:
        # An op wrapper copies the list item by item; it gets the whole list as one item.
        if is_op_wrapper(sys._getframe(1)):
            return iter([self])
        return iter([self[index] for index in range(len(self))])

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            if index.step is not None:
                return list(self)[index]
            bounds = [
                ir.literal(None, "int") if b is None else number_node(b) for b in (index.start, index.stop)
            ]
            return type(self)(ir.primitive("slice", self.node.type, self.node, *filter(None, bounds)))
        position = number_node(index)
        if position is None or position.type != "int":
            raise TypeError("list indices must be integers or slices")
        return symbol_for(ir.item(self.node, position), text_kind=self._text_kind)

    def _joined(self, first: Any, second: Any) -> Any:
        parts = [side.node if is_symbol(side) else self._list_node(side) for side in (first, second)]
        if None in parts:
            return [*first, *second]
        return type(self)(ir.list_of(parts, self.node.type))  # type: ignore[arg-type]

    def _list_node(self, values: Any) -> Node | None:
        nodes = [number_node(value) for value in values]
        wanted = ir.element_type(self.node.type)
        if all(node is not None and node.type == wanted for node in nodes):
            return ir.make(Kind.LIST, self.node.type, None, *filter(None, nodes))
        return None

    def __add__(self, other: Any) -> Any:
        return self._joined(self, other)

    def __radd__(self, other: Any) -> Any:
        return self._joined(other, self)

    def __eq__(self, other: Any) -> bool:
        return self._has_items(other) if issubclass(other.__class__, list) else NotImplemented

    def _has_items(self, other: Any) -> bool:
        node = other.node if is_symbol(other) else self._list_node(other)
        if node is None or node.type != self.node.type:
            return list(self) == list(other)
        return decide(ir.primitive("same_items", "bool", self.node, node))

    __hash__ = Symbol.__hash__


class _Object:
    """As a first base it gives a class the memory layout of a Symbol."""


class _SpeltOut(_Object, UserList[Any]):
    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return list


class Shape(Items):
    """A shape attribute, or a tensor's static shape. Reading an unknown dimension throws at run time."""

    @property
    def rank(self) -> Number:
        return Number(self.count_node)

    ndims = rank

    @property
    def dims(self) -> "Shape":
        return self

    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: Any) -> bool:
        if is_symbol(other):
            return isinstance(other, Items) and self._has_items(other)
        is_sequence = isinstance(other, list | tuple) or getattr(other, "rank", None) is not None
        return is_sequence and self._has_items(list(other))

    __hash__ = Symbol.__hash__

    def as_list(self) -> Items:
        return Items(self.node, count=self.count_node)


def symbol_for(node: Node, default: Any = OTHER, text_kind: type = bytes) -> Any:
    if node.type == "bool":
        return decide(node)
    if node.type in ("int", "float"):
        return Number(node, default)
    if node.type == "string":
        return Text(node, default, text_kind)
    if node.type == "shape":
        return Shape(ir.primitive("dimensions", "list(int)", node))
    if node.type.startswith("list(") and node.type not in ("list(func)", ir.TENSORS):
        return Items(node)
    raise Unsupported(f"it reads an attribute of type {node.type}")
