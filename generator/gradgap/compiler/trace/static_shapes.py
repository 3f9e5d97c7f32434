"""A tensor's static shape, which poses as a TensorShape."""

from functools import reduce
from typing import Any

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node
from gradgap.compiler.trace.callers import traced
from gradgap.compiler.trace.numbers import Number, number_node
from gradgap.compiler.trace.paths import decide
from gradgap.compiler.trace.sequences import Shape
from gradgap.compiler.trace.symbols import is_symbol
from gradgap.sources.tf_private import tf

# The result has the shape of the first input.
_SHAPE_KEEPERS = {
    *("Abs", "CheckNumerics", "Cos", "Cumsum", "EnsureShape", "Exp", "Identity", "Log", "Neg", "OnesLike"),
    *("Relu", "ReverseV2", "Rsqrt", "Sigmoid", "Sign", "Sin", "Softmax", "Sqrt", "Square", "StopGradient"),
    *("Tanh", "ZerosLike", "cast", "conj"),
}
_WITH_A_SCALAR = {"AddV2", "Greater", "GreaterEqual", "Less", "LessEqual", "Mul", "Pow", "RealDiv", "Sub"}


def _keeps_shape(node: Node) -> bool:
    name = node.tag.name if node.kind is Kind.OP else node.tag if node.kind is Kind.HELPER else ""
    if name in _WITH_A_SCALAR:
        return node.args[1].kind is Kind.CONSTANT and node.args[1].tag == ()
    return name in _SHAPE_KEEPERS


def static_shape(tensor: Node) -> "StaticShape":
    """Read from the earliest tensor that has it, so that one rank does not fork the trace many times."""
    while _keeps_shape(tensor):
        tensor = tensor.args[0]
    count = _known_rank(tensor) if traced().is_users else None
    return StaticShape(ir.primitive("static_shape", "list(int)", tensor), count=count)


def _known_rank(node: Node) -> Node | None:
    if node.is_op("MatMul"):
        return ir.integer(2)
    if node.is_op("Pad", "Slice", "Tile", "Transpose"):
        return static_shape(node.args[0]).rank.node
    if node.is_op("ExpandDims"):
        return ir.primitive("+", "int", static_shape(node.args[0]).rank.node, ir.integer(1))
    if node.is_op("Reshape") and (node.args[1].is_op("Pack") or node.args[1].kind is Kind.CONSTANT):
        sizes = node.args[1].args[0]
        if sizes.kind is Kind.LIST and not any(size.type.startswith("list(") for size in sizes.args):
            return ir.integer(len(sizes.args))
    return None


class StaticShape(Shape):
    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return tf.TensorShape

    @property
    def _dims(self) -> tuple[Any, ...]:
        """What a real TensorShape copies from another."""
        return tuple(self[index] for index in range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        # Python raises even when nothing uses the size.
        if type(index) is int and traced().is_users and self.rank <= max(index, ~index):
            raise IndexError(f"the shape has no axis {index}")
        result = super().__getitem__(index)
        return tf.TensorShape(result) if type(result) is list else result

    def _joined(self, first: Any, second: Any) -> Any:
        sides = (side if is_symbol(side) else _sizes(side) for side in (first, second))
        return super()._joined(*sides)

    def concatenate(self, other: Any) -> Any:
        return self + other

    def num_elements(self) -> Number:
        return Number(ir.primitive("product", "int", self.node))

    def is_fully_defined(self) -> bool:
        return decide(_is_known(self.node))

    def is_compatible_with(self, other: Any) -> bool:
        """A size that a graph does not know fits any other."""
        if is_symbol(other):
            same = ir.primitive("same_items", "bool", self.node, other.node)
            return other.node is self.node or not decide(
                ir.both(_is_known(self.node, other.node), ir.negate(same))
            )
        if other is None or (isinstance(other, tf.TensorShape) and other.rank is None):
            return True
        if self.rank != len(other):
            return False
        fits = [
            ir.primitive("==", "bool", ir.item(self.node, axis), node)
            for axis, size in enumerate(other)
            if (node := number_node(size))
        ]
        return not fits or not decide(ir.both(_is_known(self.node, *fits), ir.negate(reduce(ir.both, fits))))

    def merge_with(self, other: Any) -> "StaticShape":
        return self._requiring(self.is_compatible_with(other), "is not compatible with another")

    def with_rank(self, rank: Any) -> "StaticShape":
        return self._requiring(rank is None or self.rank == rank, f"must have rank {rank}")

    def with_rank_at_least(self, rank: Any) -> "StaticShape":
        return self._requiring(self.rank >= rank, f"must have rank at least {rank}")

    def with_rank_at_most(self, rank: Any) -> "StaticShape":
        return self._requiring(self.rank <= rank, f"must have rank at most {rank}")

    def assert_is_compatible_with(self, other: Any) -> None:
        self.merge_with(other)

    def assert_has_rank(self, rank: Any) -> None:
        self.with_rank(rank)

    def assert_same_rank(self, other: Any) -> None:
        self.with_rank((other if isinstance(other, tf.TensorShape) else tf.TensorShape(other)).rank)

    def assert_is_fully_defined(self) -> None:
        self._requiring(self.is_fully_defined(), "is not fully defined")

    def _requiring(self, holds: bool, complaint: str) -> "StaticShape":
        if not holds:
            raise ValueError(f"a shape {complaint}")
        return self


def _sizes(shape: Any) -> list[Any]:
    """TensorFlow joins an unknown size on only to call set_shape."""
    sizes = [shape] if isinstance(shape, int) else shape
    return [-1 if size is None else tf.compat.dimension_value(size) for size in sizes]


def _is_known(*roots: Node) -> Node:
    tensors, pending = [], list(roots)
    while pending:
        node = pending.pop(0)
        if node.kind is Kind.PRIMITIVE and node.tag == "static_shape":
            tensors.append(node.args[0])
        elif not node.holds_tensors:
            pending += node.args
    tests = (ir.primitive("has_static_shape", "bool", tensor) for tensor in dict.fromkeys(tensors))
    return reduce(ir.both, tests, ir.TRUE)
