"""Python's generated wrappers, which `GradGap.Ops` follows."""

import inspect
import sys

from gradgap.cases.steps import _wrapper
from gradgap.sources import records

TENSORFLOW = records.load_tensorflow()
_IN_THE_BINDING = {op for binding in records.load_bindings() for op in binding.functions}
# _EagerConst is private: Python has no wrapper for it, and the C API does not list it.
WITH_GRADIENT = sorted(
    ({op for op, function in TENSORFLOW.gradients.items() if function} | _IN_THE_BINDING) - {"_EagerConst"}
)


def function(op):
    return inspect.unwrap(_wrapper(op))


def method_name(op):
    """Python puts an underscore before a name that is one of its own."""
    return function(op).__name__.removeprefix("_")


def result_names(op):
    """Empty unless it returns a named tuple."""
    return getattr(getattr(sys.modules[function(op).__module__], f"_{op}Output", None), "_fields", ())
