"""Scheduled statements as lines of C#."""

from collections.abc import Mapping

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node
from gradgap.compiler.lower.arithmetic import ARITHMETIC
from gradgap.compiler.lower.lowering import Routine
from gradgap.compiler.lower.statements import Assign, Block, If, Lambda, Let, Return, flattened, nodes
from gradgap.csharp import syntax
from gradgap.csharp.expressions import Callee, Expressions, Target, Uses
from gradgap.csharp.layout import block, wrap
from gradgap.model.op_def import OpDef

RESERVED = ("op", "grads", "raw_ops", "grad_helpers", "each", "i", "ii", "iii")


class Writer:
    expressions = Expressions

    def __init__(
        self,
        routine: Routine,
        forward: OpDef | None,
        target: Target,
        callees: Mapping[str, Callee],
        uses: Uses,
    ) -> None:
        self._routine, self._forward, self._callees = routine, forward, callees
        self._nodes = list(nodes(routine.body))
        self._terms = {
            arg
            for node in self._nodes
            if node.is_op(*ARITHMETIC)
            for arg in node.args
            if arg.kind is Kind.LOCAL and arg.holds_tensors
        }
        self._code = self.expressions(forward, target, self._terms, callees, uses, self._lambda)
        for statement in flattened(routine.body):
            if isinstance(statement, Let) and statement.value and self._is_plain_term(statement.value):
                self._terms.add(statement.local)

    def _is_plain_term(self, value: Node) -> bool:
        return value.kind is Kind.OP and self._code.is_term(value)

    def _reads_grads(self) -> bool:
        return any(
            node.is_primitive("is_unused") or (node.kind is Kind.PORT and node.tag[0] == "grad")
            for node in self._nodes
        )

    def context(self) -> tuple[str, ...]:
        """Which of op and grads the routine reads."""
        passed = [self._callees[node.tag].context for node in self._nodes if node.kind is Kind.CALL]
        if self._reads_grads() or any("grads" in each for each in passed):
            return ("op", "grads")
        reads_op = any(
            node.kind in (Kind.PORT, Kind.ATTR, Kind.REFUSAL) or node.is_primitive("needs", "gradients_call")
            for node in self._nodes
        )
        return ("op",) if reads_op or any(passed) else ()

    def parameters(self) -> list[str]:
        locals_ = (ir.make(Kind.LOCAL, port.type, port.tag[1]) for port in self._routine.parameters)
        return [f"{self._type(local)} {self._code.text(local)}" for local in locals_]

    def body(self) -> list[str]:
        outputs = self._forward.outputs if self._forward else ()
        is_single = len(outputs) == 1 and not outputs[0].length_attr
        prologue = ["grads = op.AlignGradients(grads);"] if self._reads_grads() and not is_single else []
        return [wrapped for line in prologue + self._lines(self._routine.body) for wrapped in wrap(line)]

    def _type(self, local: Node) -> str:
        return "Term" if local in self._terms else syntax.type_name(local.type)

    def _lines(self, statements: Block) -> list[str]:
        text, lines = self._code.text, []
        for statement in statements:
            match statement:
                case Let(local, value):
                    lines.append(self._let(local, value))
                case Assign(local, value):
                    lines.append(f"{text(local)} = {text(value)};")
                case Return(value):
                    lines.append(f"{'' if value.kind is Kind.REFUSAL else 'return '}{text(value)};")
                case If(condition, (Return(thrown),), ()) if condition.is_primitive("fails"):
                    # One call, as a graph can only throw when it runs.
                    lines.append(f"Check({', '.join(map(text, (condition.args[0], *thrown.args)))});")
                case If(condition, then, otherwise):
                    lines += [f"if ({text(condition)})", *block(self._lines(then)), *self._else(otherwise)]
        return lines

    def _else(self, statements: Block) -> list[str]:
        lines = self._lines(statements)
        if len(statements) == 1 and isinstance(statements[0], If):
            return [f"else {lines[0]}", *lines[1:]]
        return ["else", *block(lines)] if lines else []

    def _let(self, local: Node, value: Node | None) -> str:
        name = self._code.text(local)
        if value is None:
            return f"{self._type(local)} {name};"
        is_term = self._code.is_term(value)
        is_inferred = is_term == (local in self._terms) and not (is_term and value.kind is Kind.SELECT)
        type_ = "var" if is_inferred and value.kind is not Kind.LITERAL else self._type(local)
        return f"{type_} {name} = {self._code.text(value)};"

    def _lambda(self, function: Lambda) -> str:
        first, parameter = function.body[0], function.parameter or "()"
        if isinstance(first, Return):
            return f"{parameter} => {self._code.text(first.value)}"
        return "\n".join([f"{parameter} =>", *block(self._lines(function.body))])
