"""Static shapes as a function with a signature sees them: with a rank, and with sizes or None for each."""

from collections.abc import Callable
from typing import Any

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node
from gradgap.compiler.public.ranks import count_of, rank_of, shape_source
from gradgap.compiler.trace.numbers import Number, number_node
from gradgap.compiler.trace.paths import decide
from gradgap.compiler.trace.sequences import Items
from gradgap.compiler.trace.static_shapes import StaticShape
from gradgap.compiler.trace.symbols import is_symbol
from gradgap.sources.tf_private import tensor_shape, tf

_Real = tf.TensorShape


def _sliced(items: Any, index: slice) -> Node:
    bounds = [
        ir.literal(None, "int") if each is None else number_node(each) for each in (index.start, index.stop)
    ]
    return ir.primitive("slice", "list(int)", items.node, *filter(None, bounds))


class Sizes(Items):
    """What as_list() gives. `are_known` is asked only when a size is read, as it may fork the trace."""

    def __init__(self, node: Node, are_known: Callable[[], bool], count: Node | None = None) -> None:
        super().__init__(node, count=count)
        self.are_known = are_known

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice) and index.step is None:
            # Slicing a range in its place keeps the length a function of the rank.
            count = ir.length(
                _sliced(
                    Items(ir.primitive("range", "list(int)", ir.integer(0), self.count_node, ir.integer(1))),
                    index,
                )
            )
            is_read = self.count_node is ir.length(self.node)
            return type(self)(_sliced(self, index), self.are_known, None if is_read else count)
        if isinstance(index, slice):
            return list(self)[index]
        rank = Number(self.count_node)
        if not is_symbol(index) and not -rank <= index < rank:
            raise IndexError(f"the shape has no axis {index}")
        return Items.__getitem__(self, index) if self.are_known() else None

    def __contains__(self, size: Any) -> bool:
        return not self.are_known() if size is None else size in list(self)

    def __setitem__(self, index: Any, value: Any) -> None:
        if self.are_known():
            super().__setitem__(index, value)
        else:
            self._spell_out()[index] = value

    def copy(self) -> "Sizes":
        return Sizes(self.node, self.are_known, self.count_node)

    def _joined(self, first: Any, second: Any) -> Any:
        parts = [_list_node(side) for side in (first, second)]
        if parts[0] is None or parts[1] is None or not self.are_known():
            return [*first, *second]
        return type(self)(ir.list_of(filter(None, parts), "list(int)"), self.are_known)


def _list_node(sizes: Any, unknown: Node | None = None) -> Node | None:
    if is_symbol(sizes):
        return sizes.node if sizes.node.type == "list(int)" else None
    values = [tensor_shape.dimension_value(size) for size in sizes]
    nodes = [unknown if value is None else number_node(value) for value in values]
    is_whole = all(node is not None and node.type == "int" for node in nodes)
    return ir.make(Kind.LIST, "list(int)", None, *filter(None, nodes)) if is_whole else None


def _with_unknown(sizes: Node) -> Node:
    """The same list, with -1 where a graph does not know a size."""
    if sizes.is_primitive("static_shape"):
        return ir.primitive("known_shape", sizes.type, *sizes.args)
    is_part = sizes.kind in (Kind.LIST, Kind.ITEM) or sizes.is_primitive("slice")
    return sizes.with_args(map(_with_unknown, sizes.args)) if is_part else sizes


class _Dimensions(Sizes):
    def __getitem__(self, index: Any) -> Any:
        size = super().__getitem__(index)
        return tensor_shape.Dimension(None) if size is None else size


class SeenShape(Sizes, StaticShape):
    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return _Real

    @property
    def rank(self) -> Any:
        return _number(self.count_node)

    ndims = rank

    @property
    def dims(self) -> Any:
        return _Dimensions(self.node, self.are_known, self.count_node)

    def __getitem__(self, index: Any) -> Any:
        result = super().__getitem__(index)
        return _Real(result) if type(result) is list else result

    def as_list(self) -> Sizes:
        return self.copy()

    def is_fully_defined(self) -> bool:
        return self.are_known()

    def num_elements(self) -> Any:
        return super().num_elements() if self.are_known() else None

    def _joined(self, first: Any, second: Any) -> Any:
        """TensorFlow mostly joins shapes for set_shape, so no size is read yet."""
        sides = [
            side if is_symbol(side) and isinstance(side, Items) else _Real(side) for side in (first, second)
        ]
        if any(not is_symbol(side) and side.rank is None for side in sides):
            return _Real(None)
        parts = [_list_node(side, ir.integer(-1)) for side in sides]
        has_unknown = any(not is_symbol(side) and not side.is_fully_defined() for side in sides)
        tests = [side.are_known for side in sides if is_symbol(side) and isinstance(side, Sizes)]
        node = ir.list_of(filter(None, parts), "list(int)")
        return SeenShape(node, lambda: not has_unknown and all(test() for test in tests))

    def is_compatible_with(self, other: Any) -> bool:
        other = other if is_symbol(other) and isinstance(other, Items) else _Real(other)
        if not is_symbol(other) and (other.rank is None or all(size is None for size in other)):
            return other.rank is None or bool(self.rank == other.rank)
        node = _list_node(other, ir.integer(-1))
        assert node is not None
        return node is self.node or decide(
            ir.primitive("compatible", "bool", *map(_with_unknown, (self.node, node)))
        )

    def __eq__(self, other: Any) -> bool:
        is_sequence = isinstance(other, list | tuple) or getattr(other, "rank", None) is not None
        node = _list_node(other, ir.integer(-1)) if is_sequence else None
        if node is None or node is self.node:
            return node is self.node
        return decide(ir.primitive("same_items", "bool", *map(_with_unknown, (self.node, node))))

    __hash__ = Sizes.__hash__


def shape_of(tensor: Node, are_known: Callable[[], bool]) -> Any:
    source, rank = shape_source(tensor), rank_of(tensor)
    if rank is ir.integer(0):
        return _Real([])
    if source.is_op("Shape"):
        return _Real([_number(rank_of(source.args[0]))])
    if source.kind is Kind.CONSTANT and source.tag is None:
        return _Real([_number(count_of(source.args[0]))])
    if source.is_op("Pack") and rank is ir.integer(1):
        return _Real([_number(count_of(source.args[0]))])
    return SeenShape(ir.primitive("static_shape", "list(int)", source), are_known, rank)


def _number(node: Node) -> Any:
    return node.tag if node.kind is Kind.LITERAL else Number(node)
