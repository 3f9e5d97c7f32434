"""Rewrites that make a merged trace shorter without changing its value."""

from functools import reduce

from gradgap.compiler import ir
from gradgap.compiler.helpers import call
from gradgap.compiler.ir import Guard, Kind, Node, Program


def simplify(program: Program) -> Program:
    program = program.rewrite(lambda node: reduce(lambda result, rule: rule(result), _RULES, node))
    return Program(_join_guards(program.guards), program.result, program.names)


def _is_op(node: Node, name: str) -> bool:
    return node.kind is Kind.OP and node.tag.name == name


def _drop_identity(node: Node) -> Node:
    if _is_op(node, "Identity"):
        return node.args[0]
    if node.kind is Kind.HELPER and node.tag == "conj" and node.args[0].tag == "conj":
        return node.args[0].args[0]
    return node


def _find_unbroadcast(node: Node) -> Node:
    """reshape(sum(grad, the axes along which x was broadcast), shape(x))"""
    if not (_is_op(node, "Reshape") and _is_op(node.args[0], "Sum") and _is_op(node.args[1], "Shape")):
        return node
    (grad, axes, *_), shape = node.args[0].args, node.args[1]
    if axes.kind is not Kind.ITEM or not _is_op(axes.args[0], "BroadcastGradientArgs"):
        return node
    shapes, side = axes.args[0].args, axes.args[1].tag
    return call("unbroadcast", grad, shape.args[0]) if shapes[side] is shape else node


def _int32(values: Node, shape: tuple[()] | None = ()) -> Node:
    return ir.make(Kind.CONSTANT, ir.TENSOR, shape, values, ir.literal("int32", "type"))


def _pack_constants(node: Node) -> Node:
    if not _is_op(node, "Pack") or node.args[0].kind is not Kind.LIST or node.args[1].tag != 0:
        return node
    items = node.args[0].args
    if all(each.kind is Kind.CONSTANT and each is _int32(each.args[0]) for each in items):
        return _int32(ir.make(Kind.LIST, "list(int)", None, *(each.args[0] for each in items)), None)
    return node


def _find_all_axes(node: Node) -> Node:
    if not (_is_op(node, "Range") and _is_op(node.args[1], "Rank")):
        return node
    counts_up = (node.args[0], node.args[2]) == (_int32(ir.integer(0)), _int32(ir.integer(1)))
    return call("all_axes", node.args[1].args[0]) if counts_up else node


def _only_item(node: Node) -> int | None:
    values = node.args[0] if node.kind is Kind.CONSTANT and node.tag is None else None
    is_single = values is not None and values.kind is Kind.LIST and len(values.args) == 1
    return values.args[0].tag if values and is_single and values.args[0].kind is Kind.LITERAL else None


def _find_simple_slice(node: Node) -> Node:
    """x[i], x[:i] or x[i:]"""
    if not _is_op(node, "StridedSlice"):
        return node
    x, (begin, end, stride) = node.args[0], map(_only_item, node.args[1:4])
    masks = {name: mask for name, mask in zip(node.tag.attrs, node.args[4:], strict=True) if mask.tag != 0}
    if begin is None or end is None or stride != 1 or list(masks.values()) != [ir.integer(1)]:
        return node
    forms = {"shrink_axis_mask": ("item", begin), "begin_mask": ("head", end), "end_mask": ("tail", begin)}
    helper, position = forms.get(next(iter(masks)), ("", 0))
    return call(helper, x, ir.integer(position)) if helper else node


_RULES = (_drop_identity, _find_unbroadcast, _pack_constants, _find_all_axes, _find_simple_slice)


def _join_guards(guards: tuple[Guard, ...]) -> tuple[Guard, ...]:
    joined: list[Guard] = []
    for guard in guards:
        if joined and joined[-1].refusal == guard.refusal and guard.condition is not ir.TRUE:
            joined[-1] = Guard(ir.either(joined[-1].condition, guard.condition), guard.refusal)
        else:
            joined.append(guard)
    return tuple(joined)
