"""Makes each guard a leaf of the branch tree, so that it shares values with the rest."""

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node, Program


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
