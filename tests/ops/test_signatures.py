"""The checked public surface, against the signatures of Python's generated wrappers."""

import inspect
import re

import numpy as np
import pytest

from gradgap import paths
from gradgap.model.dtypes import DTYPES
from gradgap.sources.tf_private import tf
from gradgap.training_ops import TRAINING_OPS
from tests.ops import python_wrappers
from tests.ops.python_wrappers import WITH_GRADIENT
from tests.surface.surface import checked

_METHOD = re.compile(r"public static (.+) GradGap\.Ops\.@?(\w+)\((.*)\)")
_MATCHES = map(_METHOD.fullmatch, checked(paths.LIBRARY))
METHODS = {found[2]: (found[1], found[3]) for found in _MATCHES if found}


def test_every_op_with_a_gradient_has_a_wrapper():
    assert len(WITH_GRADIENT) > 400
    assert [op for op in WITH_GRADIENT if python_wrappers.method_name(op) not in METHODS] == []


def is_same_default(csharp, python):
    if python is inspect.Parameter.empty:
        return csharp == ""
    if python is None or isinstance(python, list):
        return csharp == "null"  # which leaves the op's own
    if isinstance(python, tf.DType):
        return csharp == f"TF_DataType.{DTYPES[python.name].c_name}"
    if isinstance(python, bool | str):
        return csharp == (f'"{python}"' if isinstance(python, str) else str(python).lower())
    return np.float32(csharp) == np.float32(python)


@pytest.mark.parametrize("op", [*WITH_GRADIENT, *TRAINING_OPS, "PartitionedCall", "StatefulPartitionedCall"])
def test_names_order_and_defaults_are_pythons(op):
    result, parameters = METHODS[python_wrappers.method_name(op)]
    ours = [re.fullmatch(r"\S+ @?(\w+)(?: = (.*))?", each).groups("") for each in parameters.split(", ")]
    pythons = inspect.signature(python_wrappers.function(op)).parameters
    assert [name for name, _ in ours] == list(pythons)
    assert [name for name, default in ours if not is_same_default(default, pythons[name].default)] == []
    assert tuple(re.findall(r" @?(\w+)[,)]", result)) == python_wrappers.result_names(op)
