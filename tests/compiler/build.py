"""Small programs, written by hand."""

import textwrap

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node, Program
from gradgap.compiler.ir.printer import show
from gradgap.sources import records

OP_DEFS = records.load_tensorflow().op_defs
MUL = OP_DEFS["Mul"]
X, Y = (ir.make(Kind.PORT, ir.TENSOR, ("input", name)) for name in "xy")
GRAD = ir.make(Kind.PORT, ir.TENSOR, ("grad", "z"))
A, B, C = (ir.make(Kind.ATTR, "bool", name) for name in "abc")
N = ir.make(Kind.ATTR, "int", "n")
INT32 = ir.literal("int32", "type")


def op(name, *inputs, serial=0, **given):
    op_def = OP_DEFS[name]
    attrs = {}
    for attr in op_def.explicit_attrs:
        value = given.get(attr.name, attr.default)
        attrs[attr.name] = value if isinstance(value, Node) else ir.literal(value, attr.type)
    type_ = ir.TENSOR if len(op_def.outputs) == 1 and not op_def.outputs[0].length_attr else ir.TENSORS
    return ir.make(Kind.OP, type_, ir.OpTag(name, tuple(attrs), serial), *inputs, *attrs.values())


def chain(start, *names):
    for name in names:
        start = op(name, start)
    return start


def scalar(value, dtype=INT32):
    return ir.make(Kind.CONSTANT, ir.TENSOR, (), ir.literal(value, type(value).__name__), dtype)


def vector(*values):
    items = (each if isinstance(each, Node) else ir.integer(each) for each in values)
    return ir.make(Kind.CONSTANT, ir.TENSOR, None, ir.make(Kind.LIST, "list(int)", None, *items), INT32)


def grads(*items):
    return ir.list_of(items)


def returning(*items, names=None):
    return Program((), grads(*items), names or {})


def guard(condition, message="no"):
    return ir.Guard(condition, ir.Refusal(ir.literal(message, "string")))


def assert_shows(program, expected):
    program = Program((), program) if isinstance(program, Node) else program
    shown = show(program, OP_DEFS)
    assert shown == textwrap.dedent(expected).strip(), shown
