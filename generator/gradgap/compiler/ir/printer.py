"""The IR as text, for tests and for people."""

from collections import Counter
from collections.abc import Mapping

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node, Program
from gradgap.model.op_def import OpDef


def show(program: Program, op_defs: Mapping[str, OpDef] | None = None) -> str:
    """One line for each op, branch or shared value. A line is evaluated only where its value is used.

    With `op_defs`, an attribute at its default is left out.
    """
    nodes = list(ir.walk(*program.roots))
    uses = Counter([*program.roots, *(arg for node in nodes for arg in node.args)])
    texts: dict[Node, str] = {}
    lines: list[str] = []
    for node in nodes:
        texts[node] = _text(node, [texts[arg] for arg in node.args], op_defs or {})
        is_step = node.runs_ops or (node.holds_tensors and node.kind in (Kind.SELECT, Kind.COND, Kind.MAP))
        if is_step or (uses[node] > 1 and any(arg.args for arg in node.args)):
            lines.append(f"%{len(lines)} = {texts[node]}")
            texts[node] = f"%{len(lines) - 1}"
    lines += [f"guard {texts[each.condition]}: {texts[each.refusal.message]}" for each in program.guards]
    return "\n".join([*lines, *([f"return {texts[program.result]}"] if program.result else [])])


def _text(node: Node, args: list[str], op_defs: Mapping[str, OpDef]) -> str:
    listed = ", ".join(args)
    match node.kind:
        case Kind.LITERAL:
            return str(node.tag) if node.type == "type" else repr(node.tag)
        case Kind.ATTR:
            return f"attr.{node.tag}"
        case Kind.PORT:
            return ".".join(node.tag)
        case Kind.INDEX:
            return "index"
        case Kind.CONSTANT:
            return f"constant({listed}{f', shape={list(node.tag)}' if node.tag else ''})"
        case Kind.OP:
            return _op(node, args, op_defs.get(node.tag.name))
        case Kind.PRIMITIVE if len(args) == 2 and (not node.tag[0].isalpha() or node.tag in ("and", "or")):
            return f"({args[0]} {node.tag} {args[1]})"
        case Kind.HELPER | Kind.PRIMITIVE | Kind.CALL:
            return f"{node.tag}({listed})"
        case Kind.ONE_OF:
            return f"({listed} in {list(node.tag)})"
        case Kind.ITEM:
            return f"{args[0]}[{args[1]}]"
        case Kind.SLICE:
            return f"{args[0]}[{node.tag.format(*args[1:])}]"
        case Kind.LIST:
            return f"[{listed}]"
    return f"{node.kind.name.lower()}({listed})"


def _op(node: Node, args: list[str], op_def: OpDef | None) -> str:
    count = len(args) - len(node.tag.attrs)
    shown = node.tag.attrs if op_def is None else ir.given_attrs(node, op_def)
    attrs = [
        f"{name}={text}" for name, text in zip(node.tag.attrs, args[count:], strict=True) if name in shown
    ]
    run = f"#{node.tag.serial}" if node.tag.serial else ""
    return f"{node.tag.name}{run}({', '.join([*args[:count], *attrs])})"
