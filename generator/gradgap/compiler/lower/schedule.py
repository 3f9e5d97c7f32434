"""Turns an expression into statements: decides what gets a variable, and in which block."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node
from gradgap.compiler.ir.demand import always_needed, cone, is_guard, is_on_request, uses_index
from gradgap.compiler.lower.arithmetic import ARITHMETIC
from gradgap.compiler.lower.naming import Namer
from gradgap.compiler.lower.statements import Assign, Block, If, Lambda, Let, Return, Statement, flattened

# A value that is used once is written in place, unless it is wider than this.
_WIDEST_NAMED = 30
_WIDEST_UNNAMED = 96
_WIDEST_RESULT = 44
_WIDEST_CHOICE = 170


def schedule(
    root: Node, namer: Namer, parameters: Sequence[Node] = (), reserved: Collection[str] = ()
) -> Block:
    locals_ = {node: _local(node, node.tag[1]) for node in parameters}
    scope = _Scope(root, namer, locals_, {*reserved, *(node.tag[1] for node in parameters)})
    scope.read_op(root)
    scope.finish(root, None)
    return tuple(scope.statements)


def _local(node: Node, name: str) -> Node:
    return ir.make(Kind.LOCAL, node.type, name)


class _Scope:
    def __init__(self, root: Node, namer: Namer, locals_: Mapping[Node, Node], taken: set[str]) -> None:
        self.statements: list[Statement] = []
        self._namer, self._locals, self._taken = namer, dict(locals_), set(taken)
        self._lambdas: dict[Node, Node] = {}
        self._uses = Counter([root])
        for node in cone([root], locals_):
            for position, arg in enumerate(node.args):
                # What a loop reads from outside is computed once, before it.
                is_invariant = (uses_index(node) or node.kind is Kind.MAP) and not uses_index(arg)
                wants_name = node.kind is Kind.SLICE and position > 0
                wants_name |= node.is_op(*ARITHMETIC) and arg.kind is Kind.PORT
                self._uses[arg] += 2 if wants_name or (is_invariant and arg.holds_tensors) else 1

    def read_op(self, root: Node) -> None:
        """Names the op's inputs and outputs first, and what else is free to read and is read twice."""
        for port in self._namer.forward_ports:
            if self._uses[port]:
                self._declare(port, port)
        for node in ir.walk(root):
            is_free = node.kind is Kind.ATTR or (
                node.kind is Kind.PORT and self._namer.is_only_gradient(node)
            )
            if is_free and self._uses[node] > 1 and node not in self._locals:
                self._declare(node, node)

    def finish(self, node: Node, target: Node | None) -> None:
        """Ends the block by assigning the node to `target`, or by returning it."""
        while is_guard(node) and target is None:
            condition, refusal, node = _refusing_side_first(node)
            self._prepare(condition)
            if self._uses[condition] > 1 and condition not in self._locals and not _is_trivial(condition):
                self._declare(condition, self._written(condition))
            self.statements.append(If(self._written(condition), (Return(self._written(refusal)),)))
        self._prepare(node)
        if node.kind is Kind.SELECT and node not in self._locals:
            self._finish_branch(node, target)
        else:
            value = self._written(node)
            is_assigned = target is not None and node.kind is not Kind.REFUSAL
            self.statements.append(Assign(target, value) if target and is_assigned else Return(value))

    def _prepare(self, root: Node) -> None:
        needed = always_needed(root) & cone([root], self._locals)
        results = root.args if root.kind is Kind.LIST and root.holds_tensors else ()
        several = sum(each is not ir.NULL for each in results) > 1
        for node in sorted((node for node in ir.walk(root) if node in needed), key=_reading_order):
            if node is root:
                continue
            is_shared = self._uses[node] > 1 and not _is_trivial(node)
            is_result = node in results
            if node.kind is Kind.SELECT and node.holds_tensors:
                self._declare_branch(node)
            elif is_shared or ((several or not is_result) and self._is_too_wide(node, is_result)):
                self._declare(node, self._written(node))

    def _is_too_wide(self, node: Node, is_result: bool) -> bool:
        if node.kind is Kind.PORT:
            return not self._namer.is_only_gradient(node)
        if node.kind is Kind.LIST or node.type == "bool" or _is_trivial(node):
            return False
        limit = (
            _WIDEST_RESULT if is_result else _WIDEST_NAMED if self._namer.is_named(node) else _WIDEST_UNNAMED
        )
        return self._width(self._written(node)) > limit

    def _width(self, node: Node) -> int:
        """About how much there is to read, in characters."""
        args = node.args
        if node.kind is Kind.BLOCK:
            return 40 * len(node.tag.body) + _WIDEST_UNNAMED
        if node.is_op(*ARITHMETIC):
            return sum(3 + self._width(arg) for arg in args) - 2
        if node.kind in (Kind.CALL, Kind.FUNCTION):
            return 24 + sum(2 + self._width(arg) for arg in args)
        if node.kind is Kind.OP:
            op_def = self._namer.op_defs[node.tag.name]
            attrs = ir.given_attrs(node, op_def)
            own, args = (
                8 + len(node.tag.name + ": ".join(attrs)),
                (*args[: len(op_def.inputs)], *attrs.values()),
            )
        else:
            own = len("" if node.tag is None else str(node.tag)) + 8 * (
                node.kind in (Kind.ATTR, Kind.CONSTANT)
            )
        return own + sum(2 + self._width(arg) for arg in args)

    def _declare(self, node: Node, value: Node | None) -> Node:
        local = self._locals[node] = _local(node, self._namer.name(node, self._locals, self._taken))
        self._taken.add(local.tag)
        self.statements.append(Let(local, value))
        return local

    def _declare_branch(self, node: Node) -> None:
        condition, then, otherwise = node.args
        local = _local(node, self._namer.name(node, self._locals, self._taken))
        self._taken.add(local.tag)
        test, (first, second) = self._written(condition), self._sides(then, otherwise, local)
        self._locals[node] = local
        if choice := self._as_choice(node, test, first, second):
            self.statements.append(Let(local, choice))
        elif initial := _plain_value(second):
            self.statements += [Let(local, initial), If(test, first)]
        elif initial := _plain_value(first):
            self.statements += [Let(local, initial), If(ir.negate(test), second)]
        else:
            self.statements += [Let(local, None), If(test, first, second)]

    def _finish_branch(self, node: Node, target: Node | None) -> None:
        test, (first, second) = self._written(node.args[0]), self._sides(node.args[1], node.args[2], target)
        if choice := self._as_choice(node, test, first, second):
            self.statements.append(Assign(target, choice) if target else Return(choice))
        elif target is None and not _declares(first):
            self.statements += [If(test, first), *second]
        elif target is None and not _declares(second):
            self.statements += [If(ir.negate(test), second), *first]
        else:
            self.statements.append(If(test, first, second))

    def _sides(self, then: Node, otherwise: Node, target: Node | None) -> tuple[Block, Block]:
        scopes = [_Scope(side, self._namer, self._locals, self._taken) for side in (then, otherwise)]
        for scope, side in zip(scopes, (then, otherwise), strict=True):
            scope.finish(side, target)
        self._taken.update(*(scope._taken for scope in scopes))
        return tuple(scopes[0].statements), tuple(scopes[1].statements)

    def _as_choice(self, node: Node, test: Node, *sides: Block) -> Node | None:
        """One conditional expression, where each side is short and only the last has another in it."""
        values = [side[0].value for side in sides if len(side) == 1 and isinstance(side[0], Assign | Return)]
        if len(values) < 2 or any(value.kind is Kind.REFUSAL for value in values):
            return None
        choice = node.with_args([test, *values])
        if is_on_request(node):
            return None if values[0].kind is Kind.SELECT else choice
        return choice if values[0].kind is not Kind.SELECT and self._width(choice) < _WIDEST_CHOICE else None

    def _written(self, node: Node) -> Node:
        if node in self._locals:
            return self._locals[node]
        if node.kind not in (Kind.MAP, Kind.COND):
            return node.with_args(map(self._written, node.args))
        # A lambda claims names, so it is scheduled once.
        if node not in self._lambdas:
            first, taken = self._written(node.args[0]), set(self._taken)
            bodies = [self._lambda(side, node.kind is Kind.MAP, taken) for side in node.args[1:]]
            self._lambdas[node] = node.with_args([first, *bodies])
        return self._lambdas[node]

    def _lambda(self, body: Node, is_loop: bool, taken: set[str]) -> Node:
        locals_, index = self._locals, ""
        if is_loop:
            outer = locals_.get(ir.INDEX)
            index = "i" if outer is None else outer.tag + "i"
            locals_ = {node: local for node, local in locals_.items() if not uses_index(node)}
            locals_[ir.INDEX] = _local(ir.INDEX, index)
        scope = _Scope(body, self._namer, locals_, taken | {index})
        scope.finish(body, None)
        self._taken |= scope._taken
        return ir.make(Kind.BLOCK, body.type, Lambda(index, tuple(scope.statements)))


def _refusing_side_first(guard: Node) -> tuple[Node, Node, Node]:
    condition, then, otherwise = guard.args
    return (
        (condition, then, otherwise) if then.kind is Kind.REFUSAL else (ir.negate(condition), otherwise, then)
    )


def _plain_value(side: Block) -> Node | None:
    """What a side assigns, if that costs nothing."""
    is_plain = (
        len(side) == 1 and isinstance(side[0], Assign) and side[0].value.kind in (Kind.LOCAL, Kind.LITERAL)
    )
    return side[0].value if is_plain else None


def _declares(block: Block) -> bool:
    return any(isinstance(statement, Let) for statement in flattened(block))


def _reading_order(node: Node) -> int:
    """Incoming gradients come first, as a person would write it. The sort is stable."""
    return 0 if node.kind is Kind.PORT else 1


def _is_trivial(node: Node) -> bool:
    """As quick to read, and to run, as a name."""
    if node.kind in (Kind.LITERAL, Kind.INDEX) or node.is_primitive("needs"):
        return True
    if node.is_primitive("dtype", "not", "length", "shape_text", "is_none", "argument"):
        return node.args[0].kind in (Kind.PORT, Kind.ATTR) or _is_trivial(node.args[0])
    if node.is_primitive("==") and node.args[1].kind is Kind.LITERAL:
        return True
    if node.kind is Kind.ONE_OF:
        return len(node.tag) == 1 and (node.args[0].kind is Kind.ATTR or _is_trivial(node.args[0]))
    if node.kind is Kind.LIST:
        return len(node.args) <= 5 and not node.holds_tensors and all(map(_is_trivial, node.args))
    return node.kind is Kind.CONSTANT and not node.tag and all(map(_is_trivial, node.args))
