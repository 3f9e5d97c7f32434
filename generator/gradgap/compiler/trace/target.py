"""The ops that the binding's native TensorFlow has, which may be fewer than the installed one's."""

from dataclasses import dataclass
from typing import Any

from gradgap.compiler.trace.paths import Unsupported
from gradgap.model.op_def import OpDef
from gradgap.model.registry import TensorFlowRegistry
from gradgap.sources.tensorflow import find_op_def
from gradgap.sources.tf_private import tf

# Newer releases mark the matrix products of a backward pass, to pick a GPU algorithm. No value changes.
_HINTS = {"grad_a", "grad_b", "grad_x", "grad_y"}


@dataclass(frozen=True)
class Target:
    native: TensorFlowRegistry

    def op_def(self, name: str) -> OpDef | None:
        if name in self.native.op_defs:
            return self.native.op_defs[name]
        # An op from tf.load_op_library, which the user loads on both sides.
        return None if hasattr(tf.raw_ops, name) else find_op_def(name)

    def require_op(self, name: str) -> OpDef:
        op_def = self.op_def(name)
        if op_def is None:
            raise Unsupported(f"it needs the op {name}, which TensorFlow {self.native.version} lacks")
        return op_def

    def require_droppable(self, op: str, attr_name: str, value: Any) -> None:
        """An attribute that the target lacks can be left out only when that changes nothing."""
        installed = find_op_def(op)
        attr = installed.attr(attr_name) if installed else None
        if value is None or (attr_name in _HINTS and "MatMul" in op):
            return
        if isinstance(value, list):
            value = tuple(value)
        if isinstance(value, bytes):
            value = value.decode()
        if attr is None or not attr.has_default or attr.default != value:
            raise Unsupported(
                f"it needs the attribute {attr_name} of {op}, which TensorFlow {self.native.version} lacks"
            )
