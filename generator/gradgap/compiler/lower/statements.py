"""Scheduled code. Its expressions are IR nodes in which a LOCAL stands for each value that has a variable."""

from collections.abc import Iterator
from dataclasses import dataclass

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node


@dataclass(frozen=True)
class Let:
    local: Node
    value: Node | None  # None when both sides of the next branch assign it


@dataclass(frozen=True)
class Assign:
    local: Node
    value: Node


@dataclass(frozen=True)
class Return:
    value: Node  # a REFUSAL throws


@dataclass(frozen=True)
class If:
    value: Node
    then: "Block"
    otherwise: "Block" = ()


Statement = Let | Assign | Return | If
Block = tuple[Statement, ...]


@dataclass(frozen=True)
class Lambda:
    """The tag of a BLOCK."""

    parameter: str  # a loop's index, or empty
    body: Block


def flattened(block: Block) -> Iterator[Statement]:
    """Every statement, those in branches and lambdas too."""
    for statement in block:
        yield statement
        if isinstance(statement, If):
            yield from flattened(statement.then + statement.otherwise)
        for node in ir.walk(statement.value) if statement.value else ():
            if node.kind is Kind.BLOCK:
                yield from flattened(node.tag.body)


def nodes(block: Block) -> Iterator[Node]:
    return ir.walk(*(statement.value for statement in flattened(block) if statement.value))
