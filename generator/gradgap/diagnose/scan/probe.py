"""Asks a gradient function which inputs it serves, by calling it on placeholders. No kernel runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gradgap.sources.tf_private import FuncGraph, tf

Shape = tuple[int | None, ...] | None

# These read the shape of their input and never its values.
SHAPE_READERS = frozenset(
    {"Shape", "ShapeN", "Size", "Rank", "ZerosLike", "OnesLike", "VariableShape", "TensorListLength"}
)


@dataclass(frozen=True)
class Answer:
    # For each input, the outputs whose gradient it gets. Empty means zeros, whatever comes in.
    inputs: tuple[frozenset[int] | None, ...] = ()
    error: Exception | None = None


def probe(
    function: Callable[..., Any],
    op: str,
    attrs: Mapping[str, Any],
    dtypes: Sequence[Any],
    shapes: Sequence[Shape],
) -> Answer:
    graph = FuncGraph("probe")
    try:
        with graph.as_default():
            inputs = [tf.compat.v1.placeholder(*spec) for spec in zip(dtypes, shapes, strict=True)]
            forward = graph.create_op(op, inputs, attrs=dict(attrs))
            incoming = [tf.compat.v1.placeholder(output.dtype, output.shape) for output in forward.outputs]
            result = function(forward, *incoming)
        gradients = list(result) if isinstance(result, list | tuple) else [result]
    except Exception as error:
        return Answer(error=error)
    gradients += [None] * (len(inputs) - len(gradients))
    positions = {tensor.op: index for index, tensor in enumerate(incoming)}
    return Answer(tuple(None if found is None else _reads(found, positions) for found in gradients))


def _reads(gradient: Any, positions: Mapping[Any, int]) -> frozenset[int]:
    """The incoming gradients whose values go into this one."""
    tensor = getattr(gradient, "values", gradient)  # IndexedSlices
    stack = [tensor.op] if tf.is_symbolic_tensor(tensor) else []
    seen = set(stack)
    computed = False
    while stack:
        op = stack.pop()
        if op.type not in SHAPE_READERS:
            computed |= op.type == "Placeholder"
            fresh = {*(tensor.op for tensor in op.inputs), *op.control_inputs} - seen
            seen |= fresh
            stack += fresh
    found = frozenset(positions[op] for op in seen if op in positions)
    # A custom gradient may ignore what comes in and still return something other than zeros.
    if not found and (computed or _holds_nonzero(tensor)):
        return frozenset(positions.values())
    return found


def _holds_nonzero(tensor: Any) -> bool:
    if tf.is_symbolic_tensor(tensor):
        if tensor.op.type == "OnesLike":
            return True
        tensor = tensor.op.inputs[1] if tensor.op.type == "Fill" else tensor
    value = tf.get_static_value(tensor)
    return value is not None and bool(getattr(value, "any", lambda: value)())
