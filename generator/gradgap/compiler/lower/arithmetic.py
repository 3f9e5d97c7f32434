"""Leaves a bare number where arithmetic has a scalar constant of its other operand's dtype."""

from collections.abc import Hashable, Mapping
from functools import cache

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node, Program
from gradgap.model.op_def import Arg, OpDef

ARITHMETIC = ("AddV2", "Sub", "Mul", "RealDiv", "Neg")
_EXACT_IN_A_DOUBLE = 2**53
_LIKE_FIRST_ARGUMENT = ("conj", "item", "matrix_transpose", "unbroadcast", "require")
_LIKE_LAST_ARGUMENT = ("cast", "ones", "zeros", "ones_like", "eye")


def bare_numbers(program: Program, forward: OpDef | None, op_defs: Mapping[str, OpDef]) -> Program:
    """A constant that may have another dtype stays, so that the op refuses it as it does in Python."""

    @cache
    def dtype(node: Node) -> Hashable:
        """Equal for a dtype and a tensor, or for two of either, only if they are sure to be the same."""
        if node.type == "type":
            return dtype(node.args[0]) if node.is_primitive("dtype") else _spelt(node, forward)
        if node.kind is Kind.PORT and forward and node.tag[0] != "parameter":
            args = forward.inputs if node.tag[0] == "input" else forward.outputs
            arg = next(arg for arg in args if arg.name == node.tag[1])
            return node if arg.type_list_attr else arg.dtype or _of_attr(arg.type_attr, forward)
        if node.kind is Kind.ITEM and node.args[0].kind is Kind.OP:
            outputs, index = op_defs[node.args[0].tag.name].outputs, node.args[1]
            is_known = index.kind is Kind.LITERAL and not any(arg.length_attr for arg in outputs)
            return of_output(node.args[0], outputs[index.tag]) if is_known else node
        if node.kind is Kind.OP and node.type == ir.TENSOR:
            return of_output(node, op_defs[node.tag.name].outputs[0])
        if node.kind is Kind.SELECT:
            return dtype(node.args[1]) if dtype(node.args[1]) == dtype(node.args[2]) else node
        if node.kind is Kind.CONSTANT or (node.kind is Kind.HELPER and node.tag in _LIKE_LAST_ARGUMENT):
            return dtype(node.args[-1])
        if node.is_primitive("as_tensor") and len(node.args) == 2:
            return dtype(node.args[1])
        is_like_first = node.kind in (Kind.HELPER, Kind.PRIMITIVE) and node.tag in _LIKE_FIRST_ARGUMENT
        return dtype(node.args[0]) if is_like_first or node.kind is Kind.SLICE else node

    def of_output(op: Node, output: Arg) -> Hashable:
        op_def = op_defs[op.tag.name]
        if output.type_attr in op.tag.attrs:
            return dtype(op.args[len(op_def.inputs) + op.tag.attrs.index(output.type_attr)])
        for arg, node in zip(op_def.inputs, op.args, strict=False):
            if output.type_attr and arg.type_attr == output.type_attr and node.holds_tensors:
                return dtype(node.args[0] if node.kind is Kind.LIST and node.args else node)
        return output.dtype or op

    def rule(node: Node) -> Node:
        if node.is_op(*ARITHMETIC) and len(node.args) == 2:
            for number, other in (node.args[::-1], node.args):
                if _is_number(number) and number is not other and dtype(number) == dtype(other):
                    return node.with_args(number.args[0] if arg is number else arg for arg in node.args)
        return node

    return program.rewrite(rule)


def _spelt(dtype: Node, forward: OpDef | None) -> Hashable:
    if dtype.kind is Kind.ATTR and forward:
        return _of_attr(dtype.tag, forward)
    return dtype.tag if dtype.kind is Kind.LITERAL else dtype


def _of_attr(name: str, forward: OpDef) -> Hashable:
    attr = forward.attr(name)
    return attr.allowed[0] if attr and len(attr.allowed) == 1 else ("attr", name)


def _is_number(node: Node) -> bool:
    if node.kind is not Kind.CONSTANT or node.tag != ():
        return False
    value = node.args[0]
    is_small = value.type == "int" and value.kind is Kind.LITERAL and abs(value.tag) < _EXACT_IN_A_DOUBLE
    return is_small or value.type == "float"
