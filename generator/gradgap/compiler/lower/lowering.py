"""From a program to the statements that a target language prints."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node, Program
from gradgap.compiler.ir.refusals import as_leaves, explain_rejection, name_subjects
from gradgap.compiler.ir.slices import as_slice
from gradgap.compiler.lower.arithmetic import bare_numbers
from gradgap.compiler.lower.naming import Namer
from gradgap.compiler.lower.needs import skip_unneeded
from gradgap.compiler.lower.outlining import Outliner, running_helpers
from gradgap.compiler.lower.schedule import schedule
from gradgap.compiler.lower.statements import Block
from gradgap.model.op_def import OpDef

_STATIC_READS = {"length": "static_rank", "slice": "static_sizes"}


@dataclass(frozen=True)
class Routine:
    name: str  # Python's; or for one side of a branch, the op and then that side's condition
    is_pythons: bool
    parameters: tuple[Node, ...]
    type: str
    body: Block
    identity: Hashable  # equal for two routines that compute the same


@dataclass(frozen=True)
class Lowered:
    main: Routine  # named after the helper that does all its work, if one does
    functions: Mapping[str, Routine]  # by a CALL's tag, callees first


def lower(
    program: Program,
    forward: OpDef,
    op_defs: Mapping[str, OpDef],
    reserved: Collection[str],
    is_too_long: Callable[[Block], bool],
) -> Lowered:
    """The target language says which names no local may have, and how long a method may be."""
    program = bare_numbers(_idiomatic(skip_unneeded(program)), forward, op_defs)
    assert program.result is not None
    outliner = Outliner(program.names, reserved)
    identities: dict[str, Hashable] = {}

    def statements(root: Node) -> Block:
        parameters = [node for node in ir.walk(root) if node.kind is Kind.PORT and node.tag[0] == "parameter"]
        namer = Namer(outliner.hints, forward, op_defs, _gradients(root, forward))
        return schedule(root, namer, parameters, reserved)

    def routine(name: str, is_pythons: bool, parameters: tuple[Node, ...], root: Node) -> Routine:
        identity = _identity(root, parameters, forward, identities)
        return Routine(name, is_pythons, parameters, root.type, statements(root), identity)

    delegates = running_helpers(program.result, program.names)
    root = outliner.keep_helpers(program.result, len(delegates))
    root = outliner.split(root, forward.name, lambda part: is_too_long(statements(part)))
    functions = {}
    for tag, function in outliner.functions.items():
        assert function.program.result is not None
        functions[tag] = routine(
            function.name, not function.summary, function.parameters, function.program.result
        )
        identities[tag] = functions[tag].identity
    return Lowered(routine(delegates[-1] if delegates else "", True, (), root), functions)


def lower_helper(function: ir.Function, op_defs: Mapping[str, OpDef], reserved: Collection[str]) -> Routine:
    program = function.program if function.name == "item" else _idiomatic(function.program)
    program = bare_numbers(program, None, op_defs)
    assert program.result is not None
    body = schedule(program.result, Namer(program.names, None, op_defs), function.parameters, reserved)
    return Routine(function.name, True, function.parameters, ir.TENSOR, body, function.name)


def lower_function(
    name: str,
    parameters: tuple[Node, ...],
    program: Program,
    op_defs: Mapping[str, OpDef],
    reserved: Collection[str],
    is_too_long: Callable[[Block], bool],
) -> Lowered:
    """Of a function with a signature."""
    whole = Program((), as_leaves(program), program.names).rewrite(explain_rejection)
    program = bare_numbers(whole.rewrite(lambda node: as_slice(node) or _static_read(node)), None, op_defs)
    assert program.result is not None
    outliner = Outliner(program.names, reserved)

    def statements(root: Node, own: Sequence[Node] = ()) -> Block:
        read = [node for node in ir.walk(root) if node.kind is Kind.PORT]
        return schedule(
            root, Namer(outliner.hints, None, op_defs), list(dict.fromkeys([*own, *read])), reserved
        )

    def routine(name: str, ports: tuple[Node, ...], root: Node | None) -> Routine:
        assert root is not None
        return Routine(name, False, ports, root.type, statements(root, ports), root)

    root = outliner.split(program.result, name, lambda part: is_too_long(statements(part)))
    parts = {
        tag: routine(each.name, each.parameters, each.program.result)
        for tag, each in outliner.functions.items()
    }
    return Lowered(routine(name, parameters, root), parts)


def _idiomatic(program: Program) -> Program:
    whole = Program((), as_leaves(program), program.names)
    return whole.rewrite(name_subjects).rewrite(lambda node: as_slice(node) or _static_read(node))


def _static_read(node: Node) -> Node:
    """Part of a static shape is read without the rest, which may be unknown."""
    is_read = node.kind is Kind.ITEM or node.is_primitive(*_STATIC_READS)
    if not (is_read and node.args[0].is_primitive("static_shape")):
        return node
    name = _STATIC_READS.get(node.tag, "static_size")
    return ir.primitive(name, node.type, node.args[0].args[0], *node.args[1:])


def _gradients(root: Node, forward: OpDef) -> dict[Node, str]:
    """The name of the input that each result is the gradient of."""
    if root.kind is Kind.SELECT:
        return _gradients(root.args[2], forward) | _gradients(root.args[1], forward)
    if root.kind is not Kind.LIST:
        return {}
    names = [arg.name for arg in forward.inputs]
    if len(root.args) != len(names) or any(arg.length_attr for arg in forward.inputs):
        names = [f"{ordinal}_input" for ordinal in ("first", "second", "third", "fourth")]
    results = {
        node: name
        for node, name in zip(root.args, names, strict=False)
        if node.kind is not Kind.PORT and node.type == ir.TENSOR
    }
    for node, name in list(results.items()):
        if node.kind is Kind.ITEM and node.args[0].kind is Kind.COND:
            sides = (side for side in node.args[0].args[1:] if side.kind is Kind.LIST)
            results |= {side.args[node.args[1].tag]: name for side in sides}
    return results


def _identity(
    root: Node, parameters: tuple[Node, ...], forward: OpDef, callees: Mapping[str, Hashable]
) -> Hashable:
    """The expression with its ports by position, since only their names differ from op to op."""
    args = {"input": forward.inputs, "output": forward.outputs, "grad": forward.outputs}

    def anonymous(node: Node) -> Node:
        if node.kind is Kind.CALL:
            return ir.make(Kind.CALL, node.type, callees[node.tag], *node.args)
        if node.kind is not Kind.PORT:
            return node
        role, name = node.tag
        if role == "parameter":
            return ir.make(Kind.PORT, node.type, (role, parameters.index(node)))
        if any(arg.length_attr for arg in args[role]):
            return ir.make(Kind.PORT, node.type, (role, name, args[role]))
        is_only = role == "grad" and len(args[role]) == 1
        return ir.make(Kind.PORT, node.type, (role, [arg.name for arg in args[role]].index(name), is_only))

    return ir.rewrite([root], anonymous)[root]
