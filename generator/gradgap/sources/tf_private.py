"""Every private TensorFlow module that gradgap uses, so that a new release breaks one file.

Importing this imports TensorFlow, which takes seconds: do it only where it is needed.
"""

import importlib
from typing import Any

from gradgap.sources.quiet import quiet_import

with quiet_import():
    import tensorflow as tf
    from tensorflow.core.framework import variable_pb2
    from tensorflow.core.protobuf import saved_model_pb2
    from tensorflow.python import pywrap_tfe
    from tensorflow.python.autograph.operators import py_builtins
    from tensorflow.python.eager import backprop, context, core, execute
    from tensorflow.python.framework import (
        constant_op,
        kernels,
        op_callbacks,
        op_def_library,
        op_def_registry,
        ops,
        tensor_conversion_registry,
        tensor_shape,
        tensor_util,
    )
    from tensorflow.python.ops import (
        array_ops,
        cond,
        control_flow_assert,
        custom_gradient,
        handle_data_util,
        math_ops,
        resource_variable_ops,
    )
    from tensorflow.python.util import deprecation, tf_should_use, tf_stack

FuncGraph = tf.__internal__.FuncGraph
gradient_registry = ops._gradient_registry._registry


def private_member(path: str) -> Any:
    """By its path under tensorflow.python, such as "ops.nn_ops._get_sequence"."""
    module, _, name = path.rpartition(".")
    return getattr(importlib.import_module(f"tensorflow.python.{module}"), name)


def keras_metadata() -> Any:
    from tensorflow.python.keras.protobuf import saved_metadata_pb2

    return saved_metadata_pb2.SavedMetadata()


def gradients_debugger() -> Any:
    from tensorflow.python.debug.lib import debug_gradients

    return debug_gradients.GradientsDebugger()


__all__ = [
    "FuncGraph",
    "array_ops",
    "backprop",
    "cond",
    "constant_op",
    "context",
    "control_flow_assert",
    "core",
    "custom_gradient",
    "deprecation",
    "execute",
    "gradient_registry",
    "gradients_debugger",
    "handle_data_util",
    "keras_metadata",
    "kernels",
    "math_ops",
    "op_callbacks",
    "op_def_library",
    "op_def_registry",
    "ops",
    "py_builtins",
    "pywrap_tfe",
    "resource_variable_ops",
    "saved_model_pb2",
    "tensor_conversion_registry",
    "tensor_shape",
    "tensor_util",
    "tf",
    "tf_should_use",
    "tf_stack",
    "variable_pb2",
]
