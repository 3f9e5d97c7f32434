"""A tensor's rank from those of the arguments. To read it would fork on what is known already."""

from functools import cache

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node
from gradgap.compiler.ir.slices import as_slice
from gradgap.compiler.trace.static_shapes import static_shape

# Of a call: the argument whose shape its result has.
same_shape_as: dict[Node, Node] = {}

_FIXED = {
    **dict.fromkeys(("Rank", "Size"), 0),
    **dict.fromkeys(("Shape", "Range"), 1),
    **dict.fromkeys(("MatMul", "Where"), 2),
    **dict.fromkeys(("ResizeArea", "ResizeBicubic", "ResizeBilinear", "ResizeNearestNeighbor"), 4),
    **dict.fromkeys(("ScaleAndTranslate", "DepthwiseConv2dNative", "MaxPool", "AvgPool"), 4),
}
_LIKE_FIRST_INPUT = (
    "Pad",
    "PadV2",
    "MirrorPad",
    "Slice",
    "Tile",
    "Transpose",
    "ConjugateTranspose",
    "Conv2D",
    "Conv3D",
)


def shape_source(tensor: Node) -> Node:
    """The earliest tensor with this one's shape."""
    while True:
        source = static_shape(same_shape_as.get(tensor, tensor)).node.args[0]
        if source.is_primitive("require") or source.is_op("Cast"):
            source = source.args[0]
        elif source.is_primitive("as_tensor", "as_tensor_like"):
            source = ir.primitive("as_tensor", ir.TENSOR, source.args[0])
        if source is tensor:
            return tensor
        tensor = source


def _plus(rank: Node, more: int) -> Node:
    if rank.kind is Kind.LITERAL:
        return ir.integer(rank.tag + more)
    if rank.is_primitive("+") and rank.args[1].kind is Kind.LITERAL:
        rank, more = rank.args[0], more + rank.args[1].tag
    return ir.primitive("+", "int", rank, ir.integer(more)) if more else rank


def count_of(items: Node) -> Node:
    """The length of a list, which is a literal where it is spelt out."""
    is_spelt_out = items.kind is Kind.LIST and not any(each.type == items.type for each in items.args)
    return ir.integer(len(items.args)) if is_spelt_out else ir.length(items)


@cache
def rank_of(tensor: Node) -> Node:
    node = shape_source(tensor)
    if node.kind is Kind.CONSTANT:
        return ir.integer(1 if node.tag is None else len(node.tag))
    if node.is_op(*_FIXED):
        return ir.integer(_FIXED[node.tag.name])
    if node.is_op(*_LIKE_FIRST_INPUT):
        return rank_of(node.args[0])
    if node.is_op("ExpandDims"):
        return _plus(rank_of(node.args[0]), 1)
    if node.is_op("Squeeze") and (count := count_of(node.args[1])).kind is Kind.LITERAL and count.tag:
        return _plus(rank_of(node.args[0]), -count.tag)
    if (
        node.is_op("Pack", "ConcatV2")
        and node.args[0].kind is Kind.LIST
        and node.args[0].args[0].type == ir.TENSOR
    ):
        return _plus(rank_of(node.args[0].args[0]), node.is_op("Pack"))
    if node.is_op("Reshape") and (sizes := node.args[1]).kind is Kind.CONSTANT and sizes.tag is None:
        return count_of(sizes.args[0])
    if node.is_op("Reshape") and node.args[1].is_op("Pack"):
        return count_of(node.args[1].args[0])
    if found := as_slice(node):
        parts = found.tag.split(", ")
        return _plus(rank_of(node.args[0]), parts.count("None") - parts.count("{}"))
    return ir.length(ir.primitive("static_shape", "list(int)", node))
