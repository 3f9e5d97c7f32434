"""Why an op gets a stub."""

import re
from collections.abc import Sequence

from gradgap.compiler.ir import Guard, walk
from gradgap.compiler.trace.paths import NOT_TRACED
from gradgap.model.op_def import OpDef

_ABOUT_A_SHAPE = re.compile("IndexError|ValueError: a shape|values to unpack|its Python function raises")
_RAISES = "Python raises too: TensorFlow registers a gradient but does not implement it"
_CALLS_PYTHON = "it calls back into Python"
_GRAPH_ONLY = "its Python function walks Python's own contexts for graph-mode control flow"
NEEDS_WHOLE_RUNTIME = (
    "it takes a function, which only the whole run time differentiates, and this library has only the core"
)

# Where the tracer's own message would hide the real cause in TensorFlow's function.
_KNOWN_REASONS = {
    "EagerPyFunc": _CALLS_PYTHON,
    "LoopCond": "its only input is a boolean, and its Python function cannot be called",
    "QuantizeAndDequantizeV4Grad": _RAISES,
    "SparseDenseCwiseAdd": _RAISES,
    "SparseMatrixMul": _RAISES,
    "SparseSparseMaximum": _RAISES,
    "SparseSparseMinimum": _RAISES,
    "TensorArrayConcatV2": "it reads a TensorArrayV2, which is removed from TensorFlow",
    "XlaClusterOutput": _RAISES,
    "_EagerConst": _RAISES,
    **dict.fromkeys(("Exit", "Merge", "Switch", "RefEnter", "RefExit", "RefMerge", "RefSwitch"), _GRAPH_ONLY),
    **dict.fromkeys(
        ("NcclAllReduce", "NcclBroadcast", "NcclReduce", "TPUEmbeddingActivations"),
        "no CPU kernel, and its Python function inspects devices or collections of the graph",
    ),
}


def reason_before_tracing(op_def: OpDef, is_tensorflows: bool) -> str | None:
    if op_def.removed_in is not None:
        return f"removed from TensorFlow in GraphDef version {op_def.removed_in}"
    if not is_tensorflows:
        return None
    if any(attr.type in ("func", "list(func)") for attr in op_def.attrs):
        return "it takes a function, which would have to be differentiated at run time"
    # What Python only fails to implement is traced all the same, as a newer release may have it.
    reason = _KNOWN_REASONS.get(op_def.name)
    return None if reason == _RAISES else reason


def reason_after_tracing(op: str, guards: Sequence[Guard], is_tensorflows: bool) -> str:
    if is_tensorflows and op in _KNOWN_REASONS:
        return _KNOWN_REASONS[op]
    messages = [
        " ".join(node.tag for node in walk(guard.refusal.message) if node.type == "string" and not node.args)
        for guard in guards
    ]
    if not is_tensorflows:  # an input of the wrong rank is seldom why no input compiles
        messages.sort(key=lambda message: not _ABOUT_A_SHAPE.search(message))
    return next((message for message in reversed(messages) if message != NOT_TRACED), NOT_TRACED)
