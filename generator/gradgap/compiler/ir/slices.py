"""Finds Python's slice notation in a StridedSlice."""

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node

_INT32 = ir.literal("int32", "type")
_ZERO, _ONE = ir.integer(0), ir.integer(1)


def as_slice(node: Node) -> Node | None:
    """A SLICE with {} for every bound, or None when the op's operands are not spelt out."""
    if not node.is_op("StridedSlice") or any(mask.kind is not Kind.LITERAL for mask in node.args[4:]):
        return None
    begins, ends, steps = map(_items, node.args[1:4])
    if not (begins and len(begins) == len(ends) == len(steps)) or any(step.holds_tensors for step in steps):
        return None
    masks = {name: mask.tag for name, mask in zip(node.tag.attrs, node.args[4:], strict=True)}
    parts, bounds = [], []
    for axis, (begin, end, step) in enumerate(zip(begins, ends, steps, strict=True)):
        flags = {name.removesuffix("_mask") for name, mask in masks.items() if mask >> axis & 1}
        if flags in ({"ellipsis"}, {"new_axis"}):
            parts.append("..." if "ellipsis" in flags else "None")
        elif flags == {"shrink_axis"} and step is _ONE and _follows(end, begin):
            parts.append("{}")
            bounds.append(begin)
        elif flags <= {"begin", "end"}:
            given = [None if "begin" in flags else begin, None if "end" in flags else end]
            given += [] if step is _ONE else [step]
            parts.append(":".join("{}" if bound else "" for bound in given))
            bounds += filter(None, given)
        else:
            return None
    return ir.make(Kind.SLICE, ir.TENSOR, ", ".join(parts), node.args[0], *bounds)


def _items(vector: Node) -> list[Node]:
    """The numbers and scalar tensors in an int32 vector."""
    if vector.kind is Kind.CONSTANT and vector.tag is None and vector.args[1] is _INT32:
        items, element = vector.args[0], "int"
    elif vector.is_op("Pack") and vector.args[1] is _ZERO:
        items, element = vector.args[0], ir.TENSOR
    else:
        return []
    is_spelt_out = items.kind is Kind.LIST and all(each.type == element for each in items.args)
    return [_unwrapped(each) for each in items.args] if is_spelt_out else []


def _unwrapped(node: Node) -> Node:
    is_number = node.kind is Kind.CONSTANT and node.tag == () and node.args[1] is _INT32
    return node.args[0] if is_number and node.args[0].type == "int" else node


def _follows(end: Node, begin: Node) -> bool:
    if begin.kind is Kind.LITERAL:
        return end is ir.integer(begin.tag + 1)
    return (end.is_op("AddV2") or end.is_primitive("+")) and (end.args[0], _unwrapped(end.args[1])) == (
        begin,
        _ONE,
    )
