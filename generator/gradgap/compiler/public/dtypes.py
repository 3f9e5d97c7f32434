"""The symbol for a dtype. A question about it forks the trace in two, where pinning it would fork in many."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node
from gradgap.compiler.ir.forks import OTHER
from gradgap.compiler.trace.domains import possible_values
from gradgap.compiler.trace.paths import Unsupported, current, decide
from gradgap.compiler.trace.tensors import dtype_node
from gradgap.model.dtypes import DTYPES
from gradgap.sources.tf_private import tf

_PINNED = (*(name for name in DTYPES if not name.startswith(("q", "resource", "variant"))), OTHER)


@cache
def _those_that(quality: str) -> tuple[str, ...]:
    return tuple(name for name in DTYPES if getattr(tf.as_dtype(name), quality))


class _Name(str):
    """Good for a message only."""

    def __eq__(self, other: object) -> bool:
        raise Unsupported("it compares the name of a dtype")

    __hash__ = None  # type: ignore[assignment]


class DTypeSymbol(tf.DType):  # type: ignore[misc]
    def __init__(self, node: Node) -> None:
        super().__init__(tf.variant.as_datatype_enum)
        self.dtype_node = node
        self._handle_data = node  # so that tf.as_dtype gives it back as it is

    def pin(self) -> Any:
        return tf.as_dtype(current().choose(self.dtype_node, _PINNED))

    def is_among(self, names: Iterable[str]) -> bool:
        return decide(ir.one_of(self.dtype_node, names))

    def __eq__(self, other: object) -> bool:
        if other is None:
            return False
        node = dtype_node(other)
        if node.kind is Kind.LITERAL:
            return self.is_among([node.tag])
        if node is self.dtype_node:
            return True
        sides = [
            possible_values(each, current().known, every_kind=True) or set()
            for each in (self.dtype_node, node)
        ]
        if not sides[0] & sides[1] or len(sides[0] | sides[1]) == 1:
            return bool(sides[0] & sides[1])
        known = current().known.get(ir.primitive("==", "bool", node, self.dtype_node))
        return decide(ir.primitive("==", "bool", self.dtype_node, node)) if known is None else bool(known)

    def __hash__(self) -> int:
        return hash(self.pin())

    def __repr__(self) -> str:
        return self.name

    __str__ = __repr__

    @property
    def name(self) -> str:
        return _Name("a dtype")

    @property
    def base_dtype(self) -> "DTypeSymbol":
        return self

    @property
    def real_dtype(self) -> "DTypeSymbol":
        return DTypeSymbol(ir.primitive("real_dtype", "type", self.dtype_node)) if self.is_complex else self

    _is_ref_dtype = False


def _asking(quality: str) -> property:
    return property(lambda self: self.is_among(_those_that(quality)))


def _pinning(member: str) -> property:
    return property(lambda self: getattr(self.pin(), member))


for _quality in (
    "is_bool",
    "is_complex",
    "is_floating",
    "is_integer",
    "is_quantized",
    "is_unsigned",
    "is_numeric",
):
    setattr(DTypeSymbol, _quality, _asking(_quality))
for _member in (
    "_type_enum",
    "as_datatype_enum",
    "as_numpy_dtype",
    "is_numpy_compatible",
    "limits",
    "max",
    "min",
    "size",
):
    setattr(DTypeSymbol, _member, _pinning(_member))


def dtype_for(node: Node) -> Any:
    return tf.as_dtype(node.tag) if node.kind is Kind.LITERAL else DTypeSymbol(node)
