"""Evaluates the parts of an expression whose operands are known."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node

_OPERATORS: dict[str, Callable[..., Any]] = {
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


def fold(node: Node) -> Node:
    if node.kind is Kind.PRIMITIVE and node.tag == "and" and node.args[0].kind is Kind.LITERAL:
        return node.args[1] if node.args[0].tag else ir.FALSE
    if all(arg.kind is Kind.LITERAL for arg in node.args):
        if node.kind is Kind.PRIMITIVE and node.tag in _OPERATORS:
            try:
                return ir.literal(_OPERATORS[node.tag](*(arg.tag for arg in node.args)), node.type)
            except ArithmeticError:
                return node
        if node.kind is Kind.ONE_OF:
            return ir.literal(node.args[0].tag in node.tag, "bool")
    return node


def evaluate(node: Node, known: Mapping[Node, Any]) -> Node:
    def rule(part: Node) -> Node:
        return ir.literal(known[part], part.type) if part in known else fold(part)

    return ir.rewrite([node], rule)[node]
