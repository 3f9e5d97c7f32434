"""A case as C# statements that use nothing but the binding."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gradgap.csharp import syntax
from gradgap.csharp.templates import render
from gradgap.model.case import Case, Ref, Step
from gradgap.model.op_def import OpDef
from gradgap.parity.outcome import Reference
from gradgap.parity.results import EAGER
from gradgap.workers import onednn

_ELEMENTS = {"float32": "float", "float64": "double", "int32": "int", "int64": "long", "bool": "bool"}


def snippet(case: Case, reference: Reference, mode: str, op_defs: Mapping[str, OpDef], expected: str) -> str:
    def variable(ref: Ref) -> str:
        step, _, output = ref.partition(":")
        return f"y{step}[{output}]" if output else syntax.identifier(ref)

    def call(step: Step) -> str:
        inputs = [
            variable(refs)
            if isinstance(refs, str)
            else f"new object[] {{ {', '.join(map(variable, refs))} }}"
            for refs in step.inputs
        ]
        attrs = [
            f"{syntax.identifier(attr.name)} = {attr_literal(step.attrs[attr.name], attr.type)}"
            for attr in op_defs[step.op].attrs
            if attr.name in step.attrs
        ]
        return _execute(step.op, inputs, attrs)

    def value(array: NDArray[Any], is_variable: bool = False) -> str:
        text = tensor_literal(array)
        if mode not in (EAGER, "graph"):
            unknown = f"new Shape(new long[] {{ {', '.join(['-1'] * array.ndim)} }})"
            text = _execute("PlaceholderWithDefault", [text], [f"shape = {unknown}"]) + "[0]"
        return f"tf.Variable({text}).Handle" if is_variable else text

    steps = [(f"y{index}", call(step)) for index, step in enumerate(case.steps)]
    return render(
        "snippet.cs.j2",
        environment=onednn.needed_by(case) or onednn.OFF,
        is_eager=mode == EAGER,
        needs_library=case.order == 2 or any(step.op != case.op for step in case.steps[case.setup :]),
        inputs=[
            (variable(name), value(array, name in case.variables)) for name, array in case.inputs.items()
        ],
        setup=steps[: case.setup],
        steps=steps[case.setup :],
        sources=list(map(variable, case.sources)),
        targets=list(map(variable, case.targets)),
        incoming=list(map(value, reference.incoming)),
        weights=[None if array is None else value(array) for array in reference.weights],
        expected=" ".join(expected.split()),
    )


def _execute(op: str, inputs: list[str], attrs: list[str]) -> str:
    arguments = f"new ExecuteOpArgs(new object[] {{ {', '.join(inputs)} }})"
    arguments += f".SetAttributes(new {{ {', '.join(attrs)} }})" if attrs else ""
    return f"tf.Context.ExecuteOp({syntax.string(op)}, null, {arguments})"


def tensor_literal(array: NDArray[Any]) -> str:
    dtype = array.dtype.name
    if array.dtype.kind == "c":
        parts = [tensor_literal(array.real), tensor_literal(array.imag)]
        return _execute("Complex", parts, [f"Tout = {attr_literal(dtype, 'type')}"]) + "[0]"
    if dtype not in _ELEMENTS:
        wide = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        return f"tf.cast({tensor_literal(wide)}, {attr_literal(dtype, 'type')})"
    shape = f"new Shape(new long[] {{ {', '.join(map(str, array.shape))} }})"
    if array.size == 0:
        return f"tf.zeros({shape}, {attr_literal(dtype, 'type')})"
    suffix = {"float32": "f", "float64": "d", "int64": "L"}.get(dtype, "")
    items = [
        str(item).lower() + suffix if np.isfinite(item) else _not_finite(item, dtype) for item in array.flat
    ]
    if array.ndim == 0:
        return f"tf.constant({items[0]})"
    return f"tf.constant(new[] {{ {', '.join(items)} }}, shape: {shape})"


def _not_finite(value: Any, dtype: str) -> str:
    return syntax.literal(float(value), "float").replace("double", _ELEMENTS[dtype])


def attr_literal(value: Any, type_: str) -> str:
    if type_.startswith("list("):
        element = {"int": "int", "float": "float", "type": "TF_DataType", "shape": "Shape"}.get(
            type_[5:-1], type_[5:-1]
        )
        return f"new {element}[] {{ {', '.join(attr_literal(each, type_[5:-1]) for each in value)} }}"
    if type_ == "shape":
        return "Shape.Null" if value is None else f"new Shape({attr_literal(value, 'list(int)')})"
    if type_ == "type":
        return f"TF_DataType.{syntax.literal(value, type_)}"
    value = value.item() if isinstance(value, np.generic) else value
    return f"(float){syntax.literal(value, type_)}" if type_ == "float" else syntax.literal(value, type_)
