"""What a user's gradient sees while it is traced, on top of what TensorFlow's own see.

TensorFlow's code is written for graphs, where little is known. A user's is often written for eager mode.
"""

import dis
import importlib
import math
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

from gradgap.compiler import ir
from gradgap.compiler.trace import equivalents
from gradgap.compiler.trace.interception import known_value, replacement_for
from gradgap.compiler.trace.numpy_view import numpy_for, numpy_replacements
from gradgap.compiler.trace.paths import Unsupported, decide
from gradgap.compiler.trace.symbols import is_symbol
from gradgap.compiler.trace.tensors import TracedTensor
from gradgap.compiler.trace.users_code import Reach, is_users, tests_for_none
from gradgap.sources import tf_private as private
from gradgap.sources.tf_private import tf

_PATCHED_MODULES = (
    *(math, np, tf, private.array_ops, private.context),
    *(private.custom_gradient, private.tensor_util, private.tf_should_use),
)
_PUBLIC_MODULES = ("tensorflow._api.", "tensorflow.compat.", "keras.api.", "keras.backend")


def _is_eager() -> bool:
    return decide(ir.primitive("executing_eagerly", "bool"))


def _static_value(tensor: Any, partial: bool = False) -> Any:
    """Integers are read when the C# runs. Other values stay a tensor, for code that cannot do without."""
    if type(tensor) is not TracedTensor or tensor.static_value is not None:
        return tensor if is_symbol(tensor) else known_value(tensor)
    has_fallback = tests_for_none(sys._getframe(2).f_code)
    if not tensor.holds_indices:
        return None if has_fallback else tensor
    if has_fallback and not decide(ir.primitive("has_static_value", "bool", tensor.node)):
        return None
    return tensor.integers()


def _for_users(theirs: Callable[..., Any], others: Callable[..., Any]) -> Callable[..., Any]:
    def function(*args: Any, **keywords: Any) -> Any:
        return (theirs if is_users(sys._getframe(1).f_globals) else others)(*args, **keywords)

    return function


def _call_with_custom_gradient(function: Callable[..., Any], args: Any, keywords: Any) -> Any:
    """TensorFlow's own, such as silu's, equal the derivative of the ops that the function runs."""
    if not function.__module__.startswith("tensorflow."):
        raise Unsupported("it calls a tf.custom_gradient, which gradgap would lose in a second derivative")
    return function(*args, **keywords)[0]


def _nothing(*_: Any, **__: Any) -> None:
    return None


def _replacements() -> dict[int, Any]:
    """By the id of what is replaced, since one function has many names."""
    originals = replacement_for()
    pairs: list[tuple[Any, Any]] = [
        (tf.executing_eagerly, _for_users(_is_eager, tf.executing_eagerly)),
        (tf.compat.v1.executing_eagerly, _for_users(_is_eager, tf.compat.v1.executing_eagerly)),
        (tf.inside_function, _for_users(lambda: not _is_eager(), tf.inside_function)),
        (tf.compat.v1.executing_eagerly_outside_functions, lambda: True),
        (tf.print, _nothing),
        (tf.switch_case, equivalents.switch_case),
        (private.custom_gradient._graph_mode_decorator, _call_with_custom_gradient),
        (private.array_ops.repeat_with_axis, equivalents.repeat_with_axis),
        (private.tf_should_use._add_should_use_warning, lambda result, *_, **__: result),
        *numpy_replacements(),
        *((module.dot, equivalents.dot) for module in _keras_backends()),
    ]
    traced_value = tf.get_static_value
    static_value = _for_users(_static_value, traced_value)
    return {
        **{key: static_value if each is traced_value else each for key, each in originals.items()},
        id(traced_value): static_value,
        **{id(original): replacement for original, replacement in pairs},
    }


def _keras_backends() -> list[ModuleType]:
    names = ("tensorflow.python.keras.backend", "keras.src.backend", "keras.backend", "tf_keras.src.backend")
    return [module for name in names if (module := sys.modules.get(name)) and hasattr(module, "is_sparse")]


def import_ahead(function: Callable[..., Any]) -> None:
    """A module that first loads during a trace would keep the tracer's functions for good."""
    for code in Reach(function).code:
        if "keras" in code.co_names:
            tf.keras.backend  # noqa: B018  # TensorFlow loads it on first use
        for instruction in dis.get_instructions(code):
            if instruction.opname == "IMPORT_NAME":
                with suppress(Exception):  # it raises again where the function needs it
                    importlib.import_module(instruction.argval)


@contextmanager
def users_view(modules: Iterable[dict[str, Any]]) -> Iterator[None]:
    """Also covers `from tensorflow import cast` in `modules`, and names such as tf.compat.v1.cond."""
    replacements = _replacements()
    libraries = [*_PATCHED_MODULES, *_keras_backends()]
    libraries += [module for name, module in sys.modules.items() if name.startswith(_PUBLIC_MODULES)]
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings(action="ignore"))  # they would be about stand-ins
        # Some of TensorFlow's modules cache their attributes, so their dictionaries must not be written to.
        scopes: list[tuple[dict[str, Any], Callable[[str, Any], None]]] = [
            *((scope, scope.__setitem__) for scope in modules),
            *((vars(module), partial(setattr, module)) for module in libraries),
        ]
        for scope, assign in scopes:
            for name, value in list(scope.items()):
                new = (
                    numpy_for(scope)
                    if value is np and is_users(scope)
                    else replacements.get(id(value), value)
                )
                if new is not value:
                    stack.callback(assign, name, value)
                    assign(name, new)
        yield
