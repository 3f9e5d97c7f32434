"""NumPy's constructors on sizes and attributes that are known only at run time: they give traced tensors."""

import linecache
import math
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any

import numpy as np

from gradgap.compiler import ir
from gradgap.compiler.trace.constants import constant
from gradgap.compiler.trace.numbers import Number
from gradgap.compiler.trace.sequences import Items
from gradgap.compiler.trace.symbols import is_symbol
from gradgap.compiler.trace.tensors import TracedTensor
from gradgap.sources.tf_private import tf

_SCALAR_TYPES = ("float16", "float32", "float64")


def _has_symbol(value: Any) -> bool:
    return is_symbol(value) or (isinstance(value, list | tuple) and any(map(_has_symbol, value)))


def _dtype(dtype: Any, default: str) -> Any:
    return tf.as_dtype(np.dtype(default if dtype is None else dtype))


def _arange(*bounds: Any, dtype: Any = None) -> Any:
    exact = tf.int64 if all(isinstance(bound, int) for bound in bounds) else tf.float64
    return tf.cast(tf.range(*(constant(bound, exact) for bound in bounds)), _dtype(dtype, exact.name))


def _filled(value: int) -> Callable[..., Any]:
    def filled(shape: Any, dtype: Any = None) -> Any:
        return constant(value, _dtype(dtype, "float64"), [shape] if isinstance(shape, int) else shape)

    return filled


def _eye(rows: Any, columns: Any = None, *, dtype: Any = None) -> Any:
    return tf.eye(rows, columns, dtype=_dtype(dtype, "float64"))


def _on_symbols(traced: Callable[..., Any], original: Callable[..., Any]) -> Callable[..., Any]:
    def function(*args: Any, **keywords: Any) -> Any:
        if not _has_symbol(args) or keywords.keys() - {"dtype"}:
            return original(*args, **keywords)
        return TracedTensor.as_array(traced(*args, **keywords))

    return function


def _product(original: Callable[..., Any]) -> Callable[..., Any]:
    def product(values: Any, *args: Any, **keywords: Any) -> Any:
        if isinstance(values, Items) and values.node.type == "list(int)" and not args and not keywords:
            return Number(ir.primitive("product", "int", values.node))
        return original(values, *args, **keywords)

    return product


def numpy_replacements() -> list[tuple[Any, Any]]:
    makers: dict[Any, Any] = {np.arange: _arange, np.ones: _filled(1), np.zeros: _filled(0), np.eye: _eye}
    return [
        *((original, _on_symbols(traced, original)) for original, traced in makers.items()),
        *((original, _product(original)) for original in (np.prod, math.prod)),
    ]


def _scalar_type(original: Any) -> type:
    """Equal to the original as a dtype."""

    class Converting(type):
        def __call__(cls, *args: Any) -> Any:
            return _on_symbols(lambda value: constant(value, tf.as_dtype(original)), original)(*args)

        def __instancecheck__(cls, instance: Any) -> bool:
            return isinstance(instance, original)

        def __eq__(cls, other: object) -> bool:
            return other is cls or bool(other == original)

        def __hash__(cls) -> int:
            return hash(original)

    return Converting(original.__name__, (original,), {})


def numpy_for(module_globals: Mapping[str, Any]) -> ModuleType:
    """NumPy itself, unless the module calls a type such as np.float32, which must stay as it is elsewhere."""
    source = "".join(linecache.getlines(str(module_globals.get("__file__"))))
    called = {name: _scalar_type(getattr(np, name)) for name in _SCALAR_TYPES if f".{name}(" in source}
    view = ModuleType("numpy")
    vars(view).update(called, __getattr__=lambda name: getattr(np, name))
    return view if called else np
