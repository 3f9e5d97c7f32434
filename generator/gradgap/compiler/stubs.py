"""Why an op gets a stub."""

from collections.abc import Sequence

from gradgap.compiler.ir import Guard, walk
from gradgap.compiler.paths import NOT_TRACED
from gradgap.model.op_def import OpDef

_RAISES = "Python raises too: TensorFlow registers a gradient but does not implement it"
_CALLS_PYTHON = "it calls back into Python"
_GRAPH_ONLY = "its Python function walks Python's own contexts for graph-mode control flow"
_CSR_HANDLE = "its Python function reads a sparse matrix's dtype from graph-only handle data"
_DEBUGGER = "it belongs to Python's debugger, which it finds through the node's name"

# Where the tracer's own message would hide the real cause in TensorFlow's function.
_KNOWN_REASONS = {
    "DebugGradientIdentity": _DEBUGGER,
    "DebugGradientRefIdentity": _DEBUGGER,
    "EagerPyFunc": _CALLS_PYTHON,
    "LoopCond": "its only input is a boolean, and its Python function cannot be called",
    "QuantizeAndDequantizeV4Grad": _RAISES,
    "SparseDenseCwiseAdd": _RAISES,
    "SparseMatrixAdd": _CSR_HANDLE,
    "SparseMatrixMul": _RAISES,
    "SparseMatrixSparseMatMul": _CSR_HANDLE,
    "SparseSparseMaximum": _RAISES,
    "SparseSparseMinimum": _RAISES,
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
    return next((message for message in reversed(messages) if message != NOT_TRACED), NOT_TRACED)
