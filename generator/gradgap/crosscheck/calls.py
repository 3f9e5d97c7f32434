"""Runs a sample's op, and a gradient function on what that gave."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gradgap.cases.steps import prepare, run_step, step_inputs
from gradgap.compiler.interpret import Call, all_attrs
from gradgap.model.case import Case
from gradgap.model.op_def import INEXACT, TRAINABLE, Attr, OpDef
from gradgap.sources.tf_private import tf


class _Op:
    """The `op` argument, with attributes of the types that TensorFlow gives them."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self.type = self.name = call.op_def.name
        self.inputs, self.outputs = list(call.inputs), list(call.outputs)

    def get_attr(self, name: str) -> Any:
        attr = self._call.op_def.attr(name)
        if attr is None:
            raise ValueError(f"{self.type} has no attribute {name}")
        value, type_ = self._call.attrs[name], attr.type.removeprefix("list(").removesuffix(")")
        conversions: dict[str, Callable[[Any], Any]] = {
            "string": str.encode,
            "type": tf.as_dtype,
            "shape": lambda dims: tf.TensorShape(dims and [None if n < 0 else n for n in dims]).as_proto(),
        }
        convert = conversions.get(type_, lambda each: each)
        return convert(value) if type_ == attr.type else list(map(convert, value))


def forward_call(op_def: OpDef, case: Case) -> Call:
    values = prepare(case, case.inputs)
    for index, step in enumerate(case.steps):
        run_step(index, step, values)
    inputs = step_inputs(case.steps[-1], values)
    outputs = [tensor for ref, tensor in values.items() if ref.startswith(f"{len(case.steps) - 1}:")]
    flat = tf.nest.flatten(inputs)
    if not all(any(tensor.dtype.name in TRAINABLE for tensor in side) for side in (flat, outputs)):
        raise TypeError("no gradient can pass through it")
    attrs = all_attrs(op_def, inputs, case.steps[-1].attrs)
    rng = np.random.default_rng(0)
    plain = {attr.name: _plain(attr, attrs[attr.name]) for attr in op_def.attrs}
    return Call(op_def, plain, flat, outputs, [_incoming(output, rng) for output in outputs])


def _plain(attr: Attr, value: Any) -> Any:
    """As the kernel saw it."""
    conversions: dict[str, Callable[[Any], Any]] = {
        "float": lambda number: float(np.float32(number)),
        "type": lambda dtype: tf.as_dtype(dtype).name,
        "string": tf.compat.as_text,
    }
    convert = conversions.get(attr.type.removeprefix("list(").removesuffix(")"), lambda each: each)
    return list(map(convert, value)) if attr.type.startswith("list(") else convert(value)


def _incoming(output: Any, rng: np.random.Generator) -> Any:
    if output.dtype.name not in INEXACT:
        return output if output.dtype == tf.resource else tf.zeros_like(output)
    real, imaginary = rng.uniform(0.25, 1.5, (2, output.shape.num_elements())) * rng.choice([-1, 1], (2, 1))
    values = (real + 1j * imaginary if output.dtype.is_complex else real) * rng.choice([-1, 1], real.shape)
    return tf.constant(values.reshape(output.shape).astype(output.dtype.as_numpy_dtype))


def python_gradients(function: Callable[..., Any], call: Call) -> list[Any]:
    def run(call: Call) -> list[Any]:
        result = function(_Op(call), *call.grads)
        grads = list(result) if isinstance(result, list | tuple) else [result]
        if result is None:
            grads *= len(call.inputs)
        if len(grads) != len(call.inputs):
            raise ValueError(f"it returns {len(grads)} gradients for {len(call.inputs)} inputs")
        return [None if grad is None else tf.convert_to_tensor(grad) for grad in grads]

    def run_on_constants() -> list[Any]:
        def constants(tensors: Sequence[Any]) -> list[Any]:
            return [tf.constant(tensor.numpy()) for tensor in tensors]

        sides = {side: constants(getattr(call, side)) for side in ("inputs", "outputs", "grads")}
        return run(replace(call, **sides))  # type: ignore[arg-type]

    if call.is_eager:
        return run(call)
    return list(tf.function(run_on_constants, autograph=False).get_concrete_function()())
