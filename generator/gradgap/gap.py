"""Two registries in, one status per op out."""

from collections.abc import Iterable
from enum import StrEnum

from gradgap.model.registry import BindingRegistry, TensorFlowRegistry


class Status(StrEnum):
    PRESENT = "present"
    MISSING = "missing"
    MISSING_NO_GRADIENT = "missing-no-gradient"
    MISMATCH = "mismatch"  # a function on one side, a no-gradient marker on the other
    BINDING_ONLY = "binding-only"


def compare(tensorflow: TensorFlowRegistry, binding: BindingRegistry) -> dict[str, Status]:
    """Every key of either registry, in order of name."""
    return {op: status_of(op, tensorflow, binding) for op in sorted({*tensorflow.gradients, *binding.keys})}


def status_of(op: str, tensorflow: TensorFlowRegistry, binding: BindingRegistry) -> Status:
    """`op` must be a key of at least one registry."""
    if op not in tensorflow.gradients:
        return Status.BINDING_ONLY
    has_function = tensorflow.gradients[op] is not None
    if op not in binding.functions and op not in binding.markers:
        return Status.MISSING if has_function else Status.MISSING_NO_GRADIENT
    return Status.PRESENT if has_function == (op in binding.functions) else Status.MISMATCH


def missing_keys(tensorflow: TensorFlowRegistry, bindings: Iterable[BindingRegistry]) -> list[str]:
    """The functions and markers that any of the bindings lacks, in order of name."""
    return sorted({op for binding in bindings for op in tensorflow.gradients.keys() - binding.keys})
