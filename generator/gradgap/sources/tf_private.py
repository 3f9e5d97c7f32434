"""Every private TensorFlow module that gradgap uses, so that a new release breaks one file.

Importing this imports TensorFlow, which takes seconds: do it only where it is needed.
"""

from gradgap.sources.quiet import quiet_import

with quiet_import():
    import tensorflow as tf
    from tensorflow.python.eager import backprop, context, execute
    from tensorflow.python.framework import (
        constant_op,
        kernels,
        op_def_library,
        op_def_registry,
        ops,
        tensor_conversion_registry,
        tensor_util,
    )
    from tensorflow.python.ops import array_ops, cond, control_flow_assert, handle_data_util, math_ops, resource_variable_ops
    from tensorflow.python.util import deprecation

gradient_registry = ops._gradient_registry._registry

__all__ = [
    "array_ops",
    "backprop",
    "cond",
    "constant_op",
    "context",
    "control_flow_assert",
    "execute",
    "gradient_registry",
    "kernels",
    "deprecation",
    "handle_data_util",
    "math_ops",
    "op_def_library",
    "op_def_registry",
    "ops",
    "resource_variable_ops",
    "tensor_conversion_registry",
    "tensor_util",
    "tf",
]
