"""Evaluates the parts of an expression whose operands are known."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node
from gradgap.compiler.ir.slices import as_slice

OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "negative": operator.neg,
    "not": operator.not_,
    "float": float,
    "int": int,
}
_KEEP_RANK = ("Identity", "MatrixInverse", "Neg", "Cast", "Conj")


def _rank(tensor: Node) -> Node:
    """Without running the op that makes the tensor, where that can be told."""
    if tensor.is_op(*_KEEP_RANK):
        return _rank(tensor.args[0])
    if tensor.is_op("Reshape") and tensor.args[1].kind is Kind.CONSTANT and tensor.args[1].tag is None:
        sizes = tensor.args[1].args[0]
        if sizes.kind is Kind.LIST and all(size.type == "int" for size in sizes.args):
            return ir.integer(len(sizes.args))
    if tensor.is_op("ExpandDims") or ((found := as_slice(tensor)) and found.tag == "None"):
        return fold(ir.primitive("+", "int", _rank(tensor.args[0]), ir.integer(1)))
    return ir.length(ir.primitive("static_shape", "list(int)", tensor))


def fold(node: Node) -> Node:
    if node.is_primitive("length") and node.args[0].is_primitive("static_shape"):
        return _rank(node.args[0].args[0])
    if node.is_primitive("==") and node.args[0].is_primitive("+"):
        (value, offset), total = node.args[0].args, node.args[1]
        if value.type == "int" and all(
            each.kind is Kind.LITERAL and each.type == "int" for each in (offset, total)
        ):
            return fold(node.with_args([value, ir.integer(total.tag - offset.tag)]))
    if node.kind is Kind.PRIMITIVE and node.tag == "and" and node.args[0].kind is Kind.LITERAL:
        return node.args[1] if node.args[0].tag else ir.FALSE
    if all(arg.kind is Kind.LITERAL for arg in node.args):
        if node.kind is Kind.PRIMITIVE and node.tag in OPERATORS:
            try:
                return ir.literal(OPERATORS[node.tag](*(arg.tag for arg in node.args)), node.type)
            except ArithmeticError:
                return node
        if node.kind is Kind.ONE_OF:
            return ir.literal(node.args[0].tag in node.tag, "bool")
    return node


def evaluate(node: Node, known: Mapping[Node, Any]) -> Node:
    def rule(part: Node) -> Node:
        part = part if part in known else fold(part)
        return ir.literal(known[part], part.type) if part in known else part

    return ir.rewrite([node], rule)[node]
