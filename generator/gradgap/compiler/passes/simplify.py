"""Rewrites that make a merged trace shorter without changing its value."""

from collections.abc import Callable
from functools import reduce

from gradgap.compiler import ir
from gradgap.compiler.ir import Guard, Kind, Node, Program, call
from gradgap.compiler.ir.slices import as_slice
from gradgap.compiler.passes.branches import narrow_branches


def simplify(program: Program) -> Program:
    program = program.rewrite(lambda node: reduce(lambda result, rule: rule(result), _RULES, node))
    return narrow_branches(Program(_join_guards(program.guards), program.result, program.names))


def simplify_public(program: Program) -> Program:
    """Without the gradients' helpers. An Identity stays, as a tape tells its result from its input."""
    program = program.rewrite(_pack_constants)
    program = Program(_join_guards(program.guards, _factored), program.result, program.names)
    return narrow_branches(program, computes_ahead=False).rewrite(_keep_integers)


def _keep_integers(node: Node) -> Node:
    """A choice between an integer and a fraction is a fraction, which an integer dtype refuses."""
    values = node.args[0] if node.kind is Kind.CONSTANT else node
    if values is node or values.kind is not Kind.SELECT or len(_types_chosen(values)) < 2:
        return node
    sides = (_keep_integers(node.with_args([side, node.args[1]])) for side in values.args[1:])
    return ir.select(values.args[0], *sides)


def _types_chosen(node: Node) -> set[str]:
    return {node.type} if node.kind is not Kind.SELECT else set().union(*map(_types_chosen, node.args[1:]))


def _factored(first: Node, second: Node) -> Node:
    """(a and b) or (a and c) as a and (b or c)"""
    if first.is_primitive("and") and second.is_primitive("and") and first.args[0] is second.args[0]:
        return ir.both(first.args[0], _factored(first.args[1], second.args[1]))
    return ir.either(first, second)


def _drop_identity(node: Node) -> Node:
    if node.is_op("Identity"):
        return node.args[0]
    if node.kind is Kind.HELPER and node.tag == "conj" and node.args[0].tag == "conj":
        return node.args[0].args[0]
    return node


def _find_unbroadcast(node: Node) -> Node:
    """reshape(sum(grad, the axes along which x was broadcast), shape(x))"""
    if not (node.is_op("Reshape") and node.args[0].is_op("Sum") and node.args[1].is_op("Shape")):
        return node
    (grad, axes, *_), shape = node.args[0].args, node.args[1]
    if axes.kind is not Kind.ITEM or not axes.args[0].is_op("BroadcastGradientArgs"):
        return node
    shapes, side = axes.args[0].args, axes.args[1].tag
    return call("unbroadcast", grad, shape.args[0]) if shapes[side] is shape else node


def _int32(values: Node, shape: tuple[()] | None = ()) -> Node:
    return ir.make(Kind.CONSTANT, ir.TENSOR, shape, values, ir.literal("int32", "type"))


def _pack_constants(node: Node) -> Node:
    if not node.is_op("Pack") or node.args[0].kind is not Kind.LIST or node.args[1].tag != 0:
        return node
    items = node.args[0].args
    if all(each.kind is Kind.CONSTANT and each is _int32(each.args[0]) for each in items):
        return _int32(ir.make(Kind.LIST, "list(int)", None, *(each.args[0] for each in items)), None)
    return node


def _find_all_axes(node: Node) -> Node:
    if not (node.is_op("Range") and node.args[1].is_op("Rank")):
        return node
    counts_up = (node.args[0], node.args[2]) == (_int32(ir.integer(0)), _int32(ir.integer(1)))
    return call("all_axes", node.args[1].args[0]) if counts_up else node


def _vector(*values: int) -> Node:
    return _int32(ir.make(Kind.LIST, "list(int)", None, *map(ir.integer, values)), None)


def _find_reversed_axes(node: Node) -> Node:
    last, down = node.args[0] if node.is_op("Range") else node, _int32(ir.integer(-1))
    if not (node.args[1:] == (down, down) and last is not node and last.is_op("Sub")):
        return node
    rank, step = last.args
    return (
        call("reversed_axes", rank.args[0]) if rank.is_op("Rank") and step is _int32(ir.integer(1)) else node
    )


def _is_scalar(node: Node, value: int) -> bool:
    return node.kind is Kind.CONSTANT and node.tag == () and node.args[0] is ir.integer(value)


def _is_shape(node: Node) -> bool:
    return node.is_op("Shape") and node.args[1].tag == "int32"


def _find_filled(node: Node) -> Node:
    """tf.ones, tf.zeros and tf.ones_like"""
    if not (node.is_op("Fill") and node.args[0].is_op("Reshape") and node.args[0].args[1] is _vector(-1)):
        return node
    shape, value = node.args[0].args[0], node.args[1]
    if _is_scalar(value, 1):
        dtype = value.args[1]
        return call("ones_like", shape.args[0], dtype) if _is_shape(shape) else call("ones", shape, dtype)
    return call("zeros", shape, value.args[1]) if _is_scalar(value, 0) else node


def _find_eye(node: Node) -> Node:
    if not (node.is_op("MatrixDiagV3") and node.args[0].kind is Kind.HELPER and node.args[0].tag == "ones"):
        return node
    shape, dtype = node.args[0].args
    if not (all(map(_is_scalar, node.args[1:5], (0, -1, -1, 0))) and shape.is_op("ConcatV2")):
        return node
    parts = shape.args[0].args
    if shape.args[0].kind is not Kind.LIST or [part.type for part in parts] != [ir.TENSOR] * 2:
        return node
    sizes = parts[1].args[0] if parts[1].is_op("Pack") else node
    is_single = sizes.kind is Kind.LIST and [size.type for size in sizes.args] == [ir.TENSOR]
    return call("eye", sizes.args[0], parts[0], dtype) if is_single else node


def _drop_minimum_of_one(node: Node) -> Node:
    """tf.eye takes the lesser of its rows and its columns, which are mostly one size."""
    is_size = node.is_op("Minimum") and node.args[0].kind is Kind.HELPER and node.args[0].tag == "item"
    return node.args[0] if is_size and node.args[0] is node.args[1] else node


def _find_item(node: Node) -> Node:
    """x[i]"""
    found = as_slice(node)
    if found is None or found.tag != "{}" or found.args[1].holds_tensors:
        return node
    return call("item", *found.args)


_RULES = (
    _drop_identity,
    _find_unbroadcast,
    _pack_constants,
    _find_all_axes,
    _find_reversed_axes,
    _find_filled,
    _drop_minimum_of_one,
    _find_eye,
    _find_item,
)


def _join_guards(
    guards: tuple[Guard, ...], either: Callable[[Node, Node], Node] = ir.either
) -> tuple[Guard, ...]:
    joined: list[Guard] = []
    for guard in guards:
        if joined and joined[-1].refusal == guard.refusal and guard.condition is not ir.TRUE:
            joined[-1] = Guard(either(joined[-1].condition, guard.condition), guard.refusal)
        else:
            joined.append(guard)
    return tuple(joined)
