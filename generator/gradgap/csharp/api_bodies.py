"""A compiled function with a signature as internal C# methods."""

import re
from collections import defaultdict

from gradgap.compiler import ir
from gradgap.compiler.ir import Node
from gradgap.compiler.library import Compiled
from gradgap.compiler.lower.lowering import Routine, lower_function
from gradgap.compiler.lower.statements import Block, flattened
from gradgap.csharp import syntax
from gradgap.csharp.expressions import Callee, Code, Expressions, Target, Uses
from gradgap.csharp.methods import LONGEST_BODY, Method
from gradgap.csharp.primitives import Binds
from gradgap.csharp.statements import Writer

_RESERVED = ("raw_ops", "each", "i", "ii", "iii")


def body_name(signature_name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "_", signature_name).strip("_")


class _Expressions(Expressions):
    def _function(self, node: Node) -> str:
        def argument(arg: Node) -> str:
            return f"Argument.Of({self.text(arg)})" if arg.type == ir.TENSORS else self.text(arg)

        return f"{body_name(node.tag.name)}({', '.join(map(argument, node.args))})"

    def _refusal(self, node: Node) -> Code:
        message, *parameter = (self.text(arg) for arg in node.args if arg.tag is not None or arg.args)
        error = (
            f"Rejection({', '.join([message, *parameter])})"
            if node.tag
            else f"NotSupportedException({message})"
        )
        return Code(f"throw new {error}", Binds.CHOICE)


class _Writer(Writer):
    expressions = _Expressions


def body_methods(function: Compiled, target: Target) -> list[Method]:
    """The function's own method, then the parts that it was split into."""
    signature, name = function.signature, body_name(function.signature.name)
    assert function.program is not None

    def is_too_long(body: Block) -> bool:
        if len(list(flattened(body))) * 8 < LONGEST_BODY:
            return False
        unnamed = defaultdict[str, Callee](lambda: Callee("_" * 48, ()))
        return (
            len(_Writer(Routine("", False, (), ir.TENSORS, body, None), None, target, unnamed, Uses()).body())
            > LONGEST_BODY
        )

    lowered = lower_function(name, function.ports, function.program, target.op_defs, _RESERVED, is_too_long)
    callees: dict[str, Callee] = {}
    for tag, routine in lowered.functions.items():
        taken = {each.name for each in callees.values()}
        wanted = routine.name if len(routine.name) < 70 else f"{name}_part"
        names = (wanted, *(f"{wanted}_{number}" for number in range(2, len(taken) + 2)))
        callees[tag] = Callee(next(each for each in names if each not in taken), ())

    def method(routine: Routine, own_name: str, access: str, summary: str) -> Method:
        uses = Uses()
        writer = _Writer(routine, None, target, callees, uses)
        type_ = f"{access}static {syntax.type_name(routine.type)}"
        return Method(
            own_name,
            [f"<summary>{syntax.doc_text(summary)}</summary>"],
            type_,
            writer.parameters(),
            writer.body(),
            uses=uses,
        )

    source = signature.name.partition("#")[0]
    is_rule = signature.body.__module__.startswith("gradgap.")
    origin = f"Compiled from {'a rule for ' if is_rule else ''}{source}."
    return [
        method(lowered.main, name, "public ", origin),
        *(
            method(each, callees[tag].name, "", f"One case of {source}.")
            for tag, each in list(lowered.functions.items())[::-1]
        ),
    ]
