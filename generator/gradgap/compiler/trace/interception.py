"""Redirects TensorFlow to the tracer for the length of a `with` block."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import numpy as np

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind
from gradgap.compiler.trace import helpers
from gradgap.compiler.trace.constants import constant, convert
from gradgap.compiler.trace.numbers import FLOAT_FUNCTIONS, Number, calculate
from gradgap.compiler.trace.paths import Unsupported, current
from gradgap.compiler.trace.recorder import listeners, record_op
from gradgap.compiler.trace.sequences import Items
from gradgap.compiler.trace.symbols import is_symbol, text_node
from gradgap.compiler.trace.tape import Tape
from gradgap.compiler.trace.tensors import NEEDS_A_GRAPH, TracedTensor
from gradgap.sources import tf_private as private
from gradgap.sources.tf_private import tf


def _branch(function: Callable[[], Any]) -> Any:
    """Its assertions go with its results, as they hold only where it runs."""
    assertions = current().assertions
    start = len(assertions)
    current().open_branches += 1
    results = function()
    current().open_branches -= 1
    own, assertions[start:] = assertions[start:], []
    if not own:
        return results
    if all(each is None for each in tf.nest.flatten(results)):
        raise Unsupported("it runs tf.cond only for an assertion")

    def checked(result: Any) -> Any:
        for condition, message in own if result is not None else ():
            tensor = convert(result)
            node = ir.primitive("require", ir.TENSOR, tensor.node, condition, text_node(message))
            result = TracedTensor(node, tensor.dtype_node)
        return result

    return tf.nest.map_structure(checked, results)


def _cond(pred: Any, true_fn: Any = None, false_fn: Any = None, *_: Any, **__: Any) -> Any:
    if isinstance(pred, bool):
        return true_fn() if pred else false_fn()
    stateful_ops = current().stateful_ops
    structure, otherwise = _branch(true_fn), _branch(false_fn)
    if stateful_ops != current().stateful_ops:
        raise Unsupported("it runs a stateful op inside tf.cond")
    pairs = list(zip(tf.nest.flatten(structure), tf.nest.flatten(otherwise), strict=True))
    if any((first is None) != (second is None) for first, second in pairs):
        raise Unsupported("only one side of its tf.cond returns None")
    sides = [(convert(first), convert(second)) for first, second in pairs if first is not None]
    if listeners:
        raise Unsupported("it runs tf.cond under a tape of its own")
    lists = [ir.list_of(pair[side].node for pair in sides) for side in (0, 1)]
    node = ir.make(Kind.COND, ir.TENSORS, None, convert(pred).node, *lists)
    outputs = (TracedTensor(ir.item(node, i), first.dtype_node) for i, (first, _) in enumerate(sides))
    return tf.nest.pack_sequence_as(
        structure, [None if first is None else next(outputs) for first, _ in pairs]
    )


def _assert(condition: Any, data: Any, *_: Any, **__: Any) -> None:
    message = " ".join(part for part in data if type(part) is str and part)
    current().assertions.append((convert(condition).node, message or "an assertion failed"))


def known_value(tensor: Any, partial: bool = False) -> Any:
    if type(tensor) is TracedTensor:
        return None if tensor.static_value is None else tensor.static_value[()]
    if isinstance(tensor, private.ops.EagerTensor):
        return tensor.numpy()
    return None if is_symbol(tensor) else tensor


def _static_value_as_shape(tensor: Any) -> Any:
    value = known_value(tensor)
    return tf.TensorShape(None if value is None else [None if size < 0 else size for size in value])


def _refuse_graph_op(*_: Any, **__: Any) -> None:
    raise Unsupported(NEEDS_A_GRAPH)


def _no_scope(*_: Any, **__: Any) -> Any:
    return nullcontext("")


def _unchanged(value: Any, *_: Any) -> Any:
    return value


def _replacements() -> list[tuple[Any, str, Any]]:
    converters = ("make_int", "make_float", "make_str", "make_bool", "make_type", "make_shape", "make_tensor")
    scopes = ("name_scope", "control_dependencies", "colocate_with", "device")
    return [
        (private.op_def_library, "_apply_op_helper", record_op),
        *((private.execute, name, _unchanged) for name in converters),
        *((private.ops, name, _no_scope) for name in scopes),
        (tf, "control_dependencies", _no_scope),
        (tf.Graph, "_create_op_internal", _refuse_graph_op),
        (private.tensor_conversion_registry, "convert", convert),
        (private.constant_op, "_constant_impl", constant),
        (
            private.array_ops,
            "_constant_if_small",
            lambda value, shape, dtype, *_, **__: _filled(value, shape, dtype),
        ),
        (private.tensor_util, "constant_value", known_value),
        (tf, "get_static_value", known_value),
        (private.tensor_util, "constant_value_as_shape", _static_value_as_shape),
        (private.tensor_util, "try_evaluate_constant", known_value),
        (private.resource_variable_ops, "variable_shape", _variable_shape),
        (private.handle_data_util, "copy_handle_data", _unchanged),
        (private.cond, "cond", _cond),
        (private.control_flow_assert, "Assert", _assert),
        (tf, "Assert", _assert),
        (tf.debugging, "Assert", _assert),
        (private.backprop, "GradientTape", Tape),
        (tf, "GradientTape", Tape),
    ]


def _shared_helpers() -> list[tuple[Any, str, Any]]:
    return [
        (private.math_ops, "cast", helpers.cast),
        (tf, "cast", helpers.cast),
        (private.math_ops, "conj", helpers.conj),
        (tf.math, "conj", helpers.conj),
        (private.math_ops, "reduced_shape", helpers.reduced_shape),
        (private.array_ops, "matrix_transpose", helpers.matrix_transpose),
        (tf.linalg, "matrix_transpose", helpers.matrix_transpose),
    ]


def _filled(value: Any, shape: Any, dtype: Any) -> TracedTensor:
    return constant(value, dtype, shape if isinstance(shape, list | tuple | tf.TensorShape) else [shape])


def _variable_shape(handle: Any, out_type: Any = None) -> Any:
    return tf.raw_ops.VariableShape(input=handle, out_type=out_type or tf.int32)


_replaced: dict[int, Any] = {}


def replacement_for() -> dict[int, Any]:
    """By the id of each function of TensorFlow's that is redirected."""
    return _replaced


@contextmanager
def intercepted(own: Iterable[tuple[Any, str, Any]] | None = None) -> Iterator[None]:
    """`own` has other replacements in place of the gradients' shared helpers."""
    with ExitStack() as stack:
        stack.callback(tf.config.run_functions_eagerly, tf.config.functions_run_eagerly())
        tf.config.run_functions_eagerly(True)
        stack.enter_context(private.deprecation.silence())
        stack.enter_context(tf.Graph().as_default())
        for owner, name, replacement in (*_replacements(), *(_shared_helpers() if own is None else own)):
            if own is None:
                _replaced[id(getattr(owner, name))] = replacement
            stack.enter_context(patch.object(owner, name, replacement))
        yield


def _converting_type(builtin: type) -> type:
    """`int` or `float`, except that calling it on a symbol gives a symbol."""

    class Converting(type):
        dtype: Any = np.dtype(builtin)  # for np.zeros(3, dtype=int)

        def __instancecheck__(cls, instance: Any) -> bool:
            return isinstance(instance, builtin)

        def __call__(cls, *args: Any) -> Any:
            return _symbolic(builtin.__name__, builtin)(*args)

    return Converting(builtin.__name__, (builtin,), {})


def _symbolic(operator: str, function: Callable[..., Any]) -> Callable[..., Any]:
    def wrapper(*args: Any) -> Any:
        if len(args) == 1 and type(args[0]) is TracedTensor:
            args = (args[0].numpy(),)
            if type(args[0]) is TracedTensor:  # it is only printed
                return function(0)
        if len(args) == 1 and type(args[0]) is np.ndarray and args[0].dtype == object:
            args = (args[0].item(),)
        if len(args) == 1 and isinstance(args[0], Number):
            return calculate(operator, args[0])
        return function(*args)

    return wrapper


def _length(value: Any) -> Any:
    if type(value) is TracedTensor:
        return value.shape_symbol[0]
    if isinstance(value, Items):
        return Number(value.count_node)
    return Number(ir.length(value.node)) if is_symbol(value) and not isinstance(value, Number) else len(value)


def _symbolic_math() -> Any:
    replaced = {name: _symbolic(name, getattr(math, name)) for name in FLOAT_FUNCTIONS}
    return SimpleNamespace(**{**vars(math), **replaced, "pow": lambda x, y: (x * 1.0) ** y})


_CONVERTING = {int: _converting_type(int), float: _converting_type(float)}


def _type(value: Any) -> type:
    real: type = value.__class__
    return _CONVERTING.get(real, real)


_BUILTINS = {
    **{builtin.__name__: shadow for builtin, shadow in _CONVERTING.items()},
    "len": _length,
    "type": _type,
    "print": lambda *_, **__: None,  # it would print once for each path, and stand-ins at that
}


@contextmanager
def symbolic_builtins(
    module_globals: dict[str, Any], more: Mapping[str, Any] | None = None
) -> Iterator[None]:
    """Shadows the built-ins that would pin a symbol, or tell it from the value that it stands for."""
    shadows: dict[str, Any] = {
        name: shadow for name, shadow in {**_BUILTINS, **(more or {})}.items() if name not in module_globals
    }
    for name, value in module_globals.items():
        if value is math:
            shadows[name] = _symbolic_math()
        elif name in FLOAT_FUNCTIONS and value is getattr(math, name):
            shadows[name] = _symbolic(name, value)
    originals = {name: module_globals[name] for name in shadows if name in module_globals}
    module_globals.update(shadows)
    try:
        yield
    finally:
        for name in shadows:
            del module_globals[name]
        module_globals.update(originals)
