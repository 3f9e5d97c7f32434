"""The symbol for an int or a float: arithmetic builds IR, and a comparison forks the trace."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gradgap.compiler import ir
from gradgap.compiler.ir import Node
from gradgap.compiler.trace.callers import view
from gradgap.compiler.trace.paths import decide
from gradgap.compiler.trace.symbols import Symbol, is_symbol


def number_node(value: Any) -> Node | None:
    if is_symbol(value):
        return value.node if value.node.type in ("int", "float") else None
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool | int | np.integer):
        return ir.integer(int(value))
    return ir.literal(float(value), "float") if isinstance(value, float | np.floating) else None


def calculate(operator: str, *operands: Any) -> Any:
    nodes = [node for operand in operands if (node := number_node(operand))]
    if len(nodes) != len(operands):
        items = [operand for operand in operands if type(operand) is list]
        shown = view() if operator == "*" and items else None
        return shown.repeated(items[0], nodes[0]) if shown else NotImplemented
    if operator in ("<", "<=", ">", ">=", "=="):
        if nodes[0] is nodes[1] and nodes[0].type == "int":
            return "=" in operator
        return decide(ir.primitive(operator, "bool", *nodes))
    if operator in ("minimum", "maximum"):
        first, second = nodes if operator == "minimum" else nodes[::-1]
        return Number(ir.select(ir.primitive("<", "bool", first, second), *nodes))
    type_ = ir.widest_type(node.type for node in nodes)
    if operator in _INT_VALUED:
        type_ = "int"
    elif operator == "**":
        type_ = type_ if type_ == "int" and operands[1] >= 0 else "float"
    elif operator in ("&", "|", "<<", ">>") and type_ != "int":
        return NotImplemented
    elif operator in FLOAT_FUNCTIONS or operator in ("/", "float", "float32"):
        type_ = "float"
    return Number(ir.primitive(operator, type_, *nodes))


FLOAT_FUNCTIONS = ("sqrt", "exp", "log", "log10", "sin", "cos", "tan", "sinh", "cosh", "tanh")
_INT_VALUED = ("int", "floor", "ceil", "round")
_UFUNCS = {
    "add": "+",
    "subtract": "-",
    "multiply": "*",
    "divide": "/",
    "floor_divide": "//",
    "remainder": "%",
    "power": "**",
    "negative": "negative",
    "absolute": "abs",
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
    "equal": "==",
    **{name: name for name in (*FLOAT_FUNCTIONS, "minimum", "maximum")},
}


def _operator(name: str, reflected: bool = False) -> Callable[..., Any]:
    def method(*operands: Any) -> Any:
        return calculate(name, *(reversed(operands) if reflected else operands))

    return method


class Number(Symbol):
    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return int if self.node.type == "int" else float

    __add__, __radd__ = _operator("+"), _operator("+", True)
    __sub__, __rsub__ = _operator("-"), _operator("-", True)
    __mul__, __rmul__ = _operator("*"), _operator("*", True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", True)
    __floordiv__, __rfloordiv__ = _operator("//"), _operator("//", True)
    __mod__, __rmod__ = _operator("%"), _operator("%", True)
    __pow__, __rpow__ = _operator("**"), _operator("**", True)
    __and__, __rand__ = _operator("&"), _operator("&", True)
    __or__, __ror__ = _operator("|"), _operator("|", True)
    __lshift__, __rlshift__ = _operator("<<"), _operator("<<", True)
    __rshift__, __rrshift__ = _operator(">>"), _operator(">>", True)
    __lt__, __le__, __gt__, __ge__ = map(_operator, ("<", "<=", ">", ">="))
    __neg__, __abs__, __floor__, __ceil__ = map(_operator, ("negative", "abs", "floor", "ceil"))
    __eq__ = _operator("==")
    __hash__ = Symbol.__hash__

    def __pos__(self) -> "Number":
        return self

    def __round__(self, digits: int | None = None) -> Any:
        return calculate("round", self) if digits is None else round(self.pin(), digits)

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __index__(self) -> int:
        if self.node.type != "int":
            raise TypeError("'float' object cannot be interpreted as an integer")
        return int(self.pin())

    def __int__(self) -> int:
        return int(self.pin())

    def __float__(self) -> float:
        return float(self.pin())

    @property
    def value(self) -> "Number":
        """As on a TensorShape's Dimension."""
        return self

    def merge_with(self, other: Any) -> "Number":
        if other is not None and self != other:
            raise ValueError("two sizes are not compatible")
        return self

    assert_is_compatible_with = merge_with

    def is_compatible_with(self, other: Any) -> bool:
        return getattr(other, "value", other) is None or bool(self == getattr(other, "value", other))

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **options: Any) -> Any:
        if method == "__call__" and not options and ufunc.__name__ in _UFUNCS:
            result = calculate(_UFUNCS[ufunc.__name__], *operands)
            if result is not NotImplemented:
                return result
        return getattr(ufunc, method)(*(o.pin() if is_symbol(o) else o for o in operands), **options)
