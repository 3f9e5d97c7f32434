"""Computes an input's gradient only when a tape asks for it."""

from collections.abc import Sequence

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node, Program
from gradgap.compiler.ir.demand import uses_index


def skip_unneeded(program: Program) -> Program:
    """With one gradient there is nothing to skip: it is why the function runs."""
    if program.result is None or not _has_several(program.result):
        return program
    names = dict(program.names)

    def on_request(grads: Node) -> Node:
        if grads.kind is Kind.SELECT:
            return grads.with_args([grads.args[0], *map(on_request, grads.args[1:])])
        if grads.kind is Kind.REFUSAL:
            return grads
        parts = _parts(grads)
        positions = _positions(parts)
        new = ir.rewrite(parts, lambda node: _inside_cond(node, parts, positions), names)
        parts = [new[part] for part in parts]
        return ir.list_of(_if_needed(*pair, parts) for pair in zip(positions, parts, strict=True))

    return Program(program.guards, on_request(program.result), names)


def _parts(grads: Node) -> Sequence[Node]:
    return grads.args if grads.kind is Kind.LIST else [grads]


def _has_several(grads: Node) -> bool:
    if grads.kind is Kind.SELECT:
        return any(map(_has_several, grads.args[1:]))
    given = [part for part in _parts(grads) if not _is_null(part)]
    return len(given) > 1 or any(part.kind is Kind.MAP for part in given)


def _is_null(part: Node) -> bool:
    return (part.args[1] if part.kind is Kind.MAP else part) is ir.NULL


def _positions(parts: Sequence[Node]) -> list[Node]:
    positions = [ir.integer(0)]
    for part in parts[:-1]:
        count = part.args[0] if part.kind is Kind.MAP else ir.length(part)
        positions.append(_plus(positions[-1], ir.integer(1) if part.type == ir.TENSOR else count))
    return positions


def _if_needed(position: Node, grad: Node, parts: Sequence[Node]) -> Node:
    if grad.kind is Kind.MAP:
        return grad.with_args([grad.args[0], _if_needed(_plus(position, ir.INDEX), grad.args[1], ())])
    source = grad.args[0] if grad.kind is Kind.ITEM else grad
    # A gradient that is passed on costs nothing, and neither does one more output of an op.
    is_shared = grad.kind is Kind.ITEM and (
        sum(source in ir.walk(each) for each in parts) > 1 if parts else not uses_index(source)
    )
    if grad.type != ir.TENSOR or source.kind in (Kind.LITERAL, Kind.PORT) or is_shared:
        return grad
    return _when_needed(position, grad)


def _when_needed(position: Node, value: Node) -> Node:
    return ir.select(ir.primitive("needs", "bool", position), value, ir.NULL)


def _inside_cond(node: Node, parts: Sequence[Node], positions: Sequence[Node]) -> Node:
    """One tf.cond may give several gradients, so each side skips those that are not needed."""
    if node.kind is not Kind.COND or any(side.kind is not Kind.LIST for side in node.args[1:]):
        return node
    askers = [
        [at for at, part in zip(positions, parts, strict=True) if ir.item(node, index) in ir.walk(part)]
        for index in range(len(node.args[1].args))
    ]
    if len({at for each in askers for at in each}) < 2 or any(part.kind is Kind.MAP for part in parts):
        return node
    sides = (
        ir.list_of(
            _when_needed(each[0], value) if len(each) == 1 else value
            for each, value in zip(askers, side.args, strict=True)
        )
        for side in node.args[1:]
    )
    return node.with_args([node.args[0], *sides])


def _plus(first: Node, second: Node) -> Node:
    if first.kind is second.kind is Kind.LITERAL:
        return ir.integer(first.tag + second.tag)
    return second if first is ir.integer(0) else ir.primitive("+", "int", first, second)
