"""A gradient tape over traced tensors, for gradients that differentiate something themselves."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gradgap.compiler.ir import Node
from gradgap.compiler.trace import helpers
from gradgap.compiler.trace.constants import convert
from gradgap.compiler.trace.recorder import listeners
from gradgap.compiler.trace.tensors import TracedTensor, pin_dtype
from gradgap.sources.tf_private import gradient_registry, tf


@dataclass
class _Recorded:
    type: str
    inputs: list[TracedTensor]
    outputs: list[TracedTensor]
    attrs: dict[str, Any]

    def get_attr(self, name: str) -> Any:
        if name not in self.attrs:
            raise ValueError(f"{self.type} has no attribute {name}")
        value = self.attrs[name]
        if isinstance(value, Node):
            return pin_dtype(value)
        return value.encode() if isinstance(value, str) else value


_HELPER_GRADIENTS: dict[str, Callable[..., Any]] = {
    "cast": lambda op, grad: helpers.cast(grad, op.inputs[0].dtype_node),
    "conj": lambda op, grad: helpers.conj(grad),
    "matrix_transpose": lambda op, grad: helpers.matrix_transpose(grad),
}


class Tape:
    def __init__(self, persistent: bool = False, watch_accessed_variables: bool = True) -> None:
        self._ops: list[_Recorded] = []
        # By identity: two tensors can be the same expression with only one of them watched.
        self._watched: dict[int, TracedTensor] = {}

    def __enter__(self) -> "Tape":
        listeners.append(self._record)
        return self

    def __exit__(self, *_: object) -> None:
        listeners.remove(self._record)

    def watch(self, tensors: Any) -> None:
        self._watched.update((id(tensor), tensor) for tensor in tf.nest.flatten(tensors))

    def _record(
        self, op: str, inputs: list[TracedTensor], outputs: list[TracedTensor], attrs: dict[str, Any]
    ) -> None:
        if any(id(tensor) in self._watched and _is_inexact(tensor) for tensor in inputs):
            self._ops.append(_Recorded(op, inputs, outputs, attrs))
            self.watch(outputs)

    def gradient(
        self, target: Any, sources: Any, output_gradients: Any = None, unconnected_gradients: Any = "none"
    ) -> Any:
        totals: dict[int, TracedTensor] = {}

        def add(tensor: TracedTensor, grad: Any) -> None:
            if grad is not None and id(tensor) in self._watched and _is_inexact(tensor):
                grad = convert(grad)
                totals[id(tensor)] = totals[id(tensor)] + grad if id(tensor) in totals else grad

        targets = tf.nest.flatten(target)
        seeds = [None] * len(targets) if output_gradients is None else tf.nest.flatten(output_gradients)
        for tensor, seed in zip(targets, seeds, strict=True):
            add(tensor, tf.ones_like(tensor) if seed is None else seed)
        for op in self._ops[::-1]:
            if any(id(output) in totals for output in op.outputs):
                for tensor, grad in zip(op.inputs, _backward(op, totals), strict=False):
                    add(tensor, grad)
        fills = tf.UnconnectedGradients(unconnected_gradients) is tf.UnconnectedGradients.ZERO
        return tf.nest.map_structure(
            lambda x: totals.get(id(x), tf.zeros_like(x) if fills else None), sources
        )


def _is_inexact(tensor: TracedTensor) -> bool:
    return bool(tensor.dtype.is_floating or tensor.dtype.is_complex)


def _backward(op: _Recorded, totals: dict[int, TracedTensor]) -> list[Any]:
    function = _HELPER_GRADIENTS.get(op.type) or gradient_registry[op.type]["type"]
    if function is None:
        return []
    grads = [totals[id(output)] if id(output) in totals else tf.zeros_like(output) for output in op.outputs]
    result = function(op, *grads)
    return list(result) if isinstance(result, list | tuple) else [result]
