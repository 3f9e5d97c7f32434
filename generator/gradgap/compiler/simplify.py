"""Rewrites that make a merged trace shorter without changing its value."""

from gradgap.compiler import ir
from gradgap.compiler.helpers import call
from gradgap.compiler.ir import Guard, Kind, Node, Program


def simplify(program: Program) -> Program:
    program = program.rewrite(_drop_identity).rewrite(_find_unbroadcast)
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


def _join_guards(guards: tuple[Guard, ...]) -> tuple[Guard, ...]:
    joined: list[Guard] = []
    for guard in guards:
        if joined and joined[-1].refusal == guard.refusal and guard.condition is not ir.TRUE:
            joined[-1] = Guard(ir.either(joined[-1].condition, guard.condition), guard.refusal)
        else:
            joined.append(guard)
    return tuple(joined)
