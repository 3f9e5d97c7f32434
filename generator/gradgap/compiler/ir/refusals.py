"""Makes each guard a leaf of the branch tree, so that it shares values with the rest."""

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node, Program
from gradgap.compiler.ir.describe import describe, parameters_in


def as_leaves(program: Program) -> Node:
    tree = program.result
    for guard in reversed(program.guards):
        leaf = ir.make(Kind.REFUSAL, ir.TENSORS, guard.refusal.is_disabled, guard.refusal.message)
        tree = leaf if tree is None or guard.condition is ir.TRUE else ir.select(guard.condition, leaf, tree)
    assert tree is not None
    return tree


def name_subjects(node: Node) -> Node:
    """Gives a refusal the values that its condition is about, for the error to name."""
    if node.kind is not Kind.SELECT or all(side.kind is not Kind.REFUSAL for side in node.args[1:]):
        return node
    subjects = [part for pair in _subjects(node.args[0]).items() for part in pair]
    return node.with_args(
        arg.with_args([arg.args[0], *subjects]) if arg.kind is Kind.REFUSAL and not arg.tag else arg
        for arg in node.args
    )


def explain_rejection(node: Node) -> Node:
    """Gives the refusal of a call its reason, from the condition, and the parameter that it is most about."""
    if node.kind is not Kind.SELECT or all(side.kind is not Kind.REFUSAL for side in node.args[1:]):
        return node

    def explained(side: Node, condition: Node) -> Node:
        if side.kind is not Kind.REFUSAL or len(side.args) > 1:
            return side
        message, names = side.args[0], parameters_in(condition)
        if message.kind is Kind.LITERAL:
            said, is_pythons, _ = message.tag.partition("\n")
            said = said if side.tag or "not compiled" in said else f"it was not compiled, as {said}"
            words = describe(condition) if is_pythons or not side.tag else ""
            message = ir.literal(f"{said} when {words}" if words else said, "string")
            names = [name for name in names if not is_pythons and said.startswith(f"{name} ")] or names
        return side.with_args([message, ir.literal(next(iter(names), None), "string")])

    test, then, otherwise = node.args
    sides = (explained(then, test), explained(otherwise, ir.negate(test)))
    type_ = next((side.type for side in sides if side.kind is not Kind.REFUSAL), node.type)
    return ir.make(Kind.SELECT, type_, node.tag, test, *sides)


def _subjects(condition: Node) -> dict[Node, Node]:
    subjects = {}
    for node in ir.walk(condition):
        source = node.args[0] if node.args else node
        source = source.args[0] if source.kind is Kind.ITEM and node.is_primitive("dtype") else source
        if node.kind is Kind.ATTR:
            subjects[node.tag] = node
        elif source.kind is Kind.PORT and node.is_primitive("dtype", "length"):
            subjects[f"{node.tag} of {source.tag[1]}"] = node
        elif source.kind is Kind.PORT and node.is_primitive("static_shape"):
            subjects[f"shape of {source.tag[1]}"] = ir.primitive("shape_text", "string", source)
    return {ir.literal(label, "string"): value for label, value in subjects.items()}
