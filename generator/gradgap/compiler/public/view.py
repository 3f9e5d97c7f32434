"""What the tracer shows a function with a signature in place of dtypes, shapes and lists."""

from dataclasses import dataclass
from types import FrameType
from typing import Any

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node
from gradgap.compiler.public.dtypes import dtype_for
from gradgap.compiler.public.lists import TensorList
from gradgap.compiler.public.shapes import shape_of
from gradgap.compiler.signature import Sight
from gradgap.compiler.trace.callers import is_op_wrapper
from gradgap.compiler.trace.numbers import number_node
from gradgap.compiler.trace.paths import current, decide
from gradgap.compiler.trace.sequences import Items
from gradgap.sources.tf_private import tf

# These use a known shape only as a shortcut.
_FINE_WITHOUT_SHAPES = {
    *(
        "shape_internal",
        "size_internal",
        "rank_internal",
        "zeros_like_impl",
        "ones_like_impl",
        "zeros",
        "ones",
    ),
    *("_may_reduce_to_scalar", "_has_fully_defined_shape", "maybe_set_static_shape", "transpose", "stack"),
}


@dataclass(frozen=True)
class PublicView:
    sight: Sight
    have_sizes: Node  # whether the arguments' static shapes are whole

    def dtype(self, node: Node) -> Any:
        return dtype_for(node)

    def shape(self, tensor: Any, caller: FrameType) -> Any:
        if tensor.node.kind is Kind.CONSTANT and not is_op_wrapper(caller):
            return shape_of(tensor.node, lambda: True)
        if (
            self.sight is Sight.NOTHING
            or is_op_wrapper(caller)
            or caller.f_code.co_name in _FINE_WITHOUT_SHAPES
        ):
            return tf.TensorShape(None)
        return shape_of(tensor.node, self.shows_sizes)

    def shows_sizes(self) -> bool:
        return self.sight is Sight.SIZES or (self.sight is Sight.EITHER and decide(self.have_sizes))

    def has_sizes(self) -> bool:
        """Whether this path is already known to have them."""
        return self.sight is Sight.EITHER and bool(current().known.get(self.have_sizes))

    def tensor_list(self, node: Node, dtype: Node | None, count: Node) -> Any:
        return TensorList(node, dtype, count)

    def repeated(self, items: Any, count: Node) -> Any:
        if count.kind is Kind.LITERAL:
            return items * count.tag
        nodes = [number_node(item) for item in items]
        if not nodes or any(node is None or node.type != "int" for node in nodes):
            return NotImplemented
        listed = ir.make(Kind.LIST, "list(int)", None, *filter(None, nodes))
        return Items(ir.primitive("repeat", "list(int)", listed, count))
