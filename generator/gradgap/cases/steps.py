"""Runs the steps of a case in Python's TensorFlow, eagerly or into a graph."""

import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gradgap.model.case import Case, Function, Ref, Step
from gradgap.sources.tensorflow import find_op_def
from gradgap.sources.tf_private import gradients_debugger, tf


def prepare(case: Case, inputs: Mapping[str, NDArray[Any]]) -> dict[Ref, Any]:
    """The inputs as tensors and variables, and the results of the set-up steps."""
    values = {
        name: tf.Variable(array) if name in case.variables else tf.constant(array)
        for name, array in inputs.items()
    }
    for index in range(case.setup):
        run_step(index, case.steps[index], values)
    return values


def run_step(index: int, step: Step, values: dict[Ref, Any]) -> None:
    """Adds the step's outputs to `values`."""
    inputs = step_inputs(step, values)
    built = _BUILT_BY_PYTHON.get(step.op)
    outputs = built(step.attrs, *inputs) if built else _run_raw(step, inputs)
    for position, output in enumerate(tf.nest.flatten(outputs)):
        values[f"{index}:{position}"] = output


def step_inputs(step: Step, values: Mapping[Ref, Any]) -> list[Any]:
    def look_up(ref: Ref) -> Any:
        value = values[ref]
        return value.handle if isinstance(value, tf.Variable) else value

    return [look_up(refs) if isinstance(refs, str) else list(map(look_up, refs)) for refs in step.inputs]


def call(function: Function, arguments: Sequence[Any]) -> list[Any]:
    values = {name: tf.constant(array) for name, array in function.constants.items()}
    values.update(zip(function.parameters, arguments, strict=True))
    for index, step in enumerate(function.steps):
        run_step(index, step, values)
    return [values[ref] for ref in function.results]


def _if(attrs: Mapping[str, Any], condition: Any, arguments: list[Any]) -> Any:
    branches = (partial(call, attrs[name], arguments) for name in ("then_branch", "else_branch"))
    return tf.cond(condition, *branches)


def _case(attrs: Mapping[str, Any], index: Any, arguments: list[Any]) -> Any:
    return tf.switch_case(index, [partial(call, branch, arguments) for branch in attrs["branches"]])


def _while(attrs: Mapping[str, Any], arguments: list[Any]) -> Any:
    """What the body hands on untouched is captured, as Python code would."""
    body: Function = attrs["body"]
    carried = [i for i, name in enumerate(body.parameters) if body.results[i] != name]
    shapes = attrs.get("output_shapes") or [argument.shape for argument in arguments]

    def with_captures(state: Sequence[Any]) -> list[Any]:
        changed = dict(zip(carried, state, strict=True))
        return [changed.get(i, argument) for i, argument in enumerate(arguments)]

    def turn(*state: Any) -> list[Any]:
        results = call(body, with_captures(state))
        return [results[i] for i in carried]

    final = tf.while_loop(
        lambda *state: call(attrs["cond"], with_captures(state))[0],
        turn,
        [arguments[i] for i in carried],
        [tf.TensorShape(shapes[i]) for i in carried],
    )
    return with_captures(final)


def _partitioned_call(attrs: Mapping[str, Any], arguments: list[Any]) -> Any:
    return tf.function(lambda: call(attrs["f"], arguments), autograph=False)()


def _debugged(attrs: Mapping[str, Any], tensor: Any) -> Any:
    if tf.executing_eagerly():  # where there is no debugger, and so no gradient
        return tf.raw_ops.DebugGradientIdentity(input=tensor)
    return gradients_debugger().identify_gradient(tensor)


# Python has a gradient for these only as its own functions build them.
_BUILT_BY_PYTHON: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("If", "StatelessIf"), _if),
    **dict.fromkeys(("Case", "StatelessCase"), _case),
    **dict.fromkeys(("While", "StatelessWhile"), _while),
    **dict.fromkeys(("PartitionedCall", "StatefulPartitionedCall"), _partitioned_call),
    **dict.fromkeys(("DebugGradientIdentity", "DebugGradientRefIdentity"), _debugged),
}


def _run_raw(step: Step, inputs: list[Any]) -> Any:
    op_def = find_op_def(step.op)
    if op_def is None:
        raise LookupError(f"TensorFlow {tf.__version__} has no op {step.op}")
    arguments = {arg.name: value for arg, value in zip(op_def.inputs, inputs, strict=True)}
    if op_def.is_stateful and "seed" in step.attrs:
        tf.random.set_seed(None)  # drops the cached kernel, so that it draws its first samples again
    # A kernel gets a 32-bit float, but the tape would hand the gradient the unrounded number.
    floats = {
        attr.name: float(np.float32(step.attrs.get(attr.name, attr.default)))
        for attr in op_def.attrs
        if attr.type == "float"
    }
    keywords = {**arguments, **step.attrs, **floats}
    renamed = _wrapper_names(step.op)
    return _wrapper(step.op)(**{renamed.get(k, k): v for k, v in keywords.items()})


@cache
def _wrapper(op: str) -> Any:
    """The op's generated function. tf.raw_ops leaves out XLA's ops and those of a loaded op library."""
    if hasattr(tf.raw_ops, op):
        return getattr(tf.raw_ops, op)
    for module in list(sys.modules.values()):
        names = getattr(module, "__dict__", {})
        if op in names and "_op_def_library" in names:  # every generated module imports this
            return names[op]
    raise LookupError(f"no loaded Python module defines the op {op}")


@cache
def _wrapper_names(op: str) -> dict[str, str]:
    """Python's wrappers rename some inputs and attributes (Sum's reduction_indices is `axis`)."""
    op_def = find_op_def(op)
    assert op_def is not None
    attrs = sorted(op_def.explicit_attrs, key=lambda attr: attr.has_default)
    names = [arg.name for arg in op_def.inputs] + [attr.name for attr in attrs]
    parameters = inspect.signature(_wrapper(op)).parameters
    return {name: new for name, new in zip(names, parameters, strict=False) if name not in parameters}
