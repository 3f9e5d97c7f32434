"""tf.nn: activations, dropout and the choice of the largest."""

from collections.abc import Callable
from typing import Any

from gradgap.api.table import absent, equivalent, function, rule, shared
from gradgap.compiler import ir
from gradgap.compiler.public.lists import TensorList, for_range, present
from gradgap.compiler.signature import FLOAT, INT, INTS, NONE, TENSOR, TENSORS, Sight, choice, unopened
from gradgap.compiler.trace.tensors import TracedTensor
from gradgap.sources.tf_private import tf

_NOISE_SHAPE = NONE | INTS | TENSORS | TENSOR
_BIAS_LAYOUTS = choice("N...C", "NC...", "N..C", "NC..", "NC", "NWC", "NCW", "NHWC", "NCHW", "NDHWC", "NCDHW")

function("tf.nn.relu6", "tf.nn.gelu", "tf.nn.crelu", "tf.nn.zero_fraction", sees=Sight.NOTHING)
function("tf.nn.leaky_relu", alpha=FLOAT, sees=Sight.NOTHING)
function("tf.nn.softmax", "tf.nn.log_softmax", axis=INT, sees=Sight.RANKS)
function("tf.nn.bias_add", data_format=_BIAS_LAYOUTS, sees=Sight.NOTHING)
function("tf.nn.dropout", rate=FLOAT | TENSOR, noise_shape=unopened(_NOISE_SHAPE), sees=Sight.RANKS)
function("tf.nn.top_k", "tf.nn.in_top_k", k=TENSOR, sees=Sight.NOTHING)
function("tf.nn.approx_max_k", k=INT, recall_target=FLOAT, sees=Sight.NOTHING)
absent("on a CPU it runs only under XLA", "tf.nn.approx_min_k")


@equivalent("ops.nn_ops._wrap_2d_function")
def _along_axis(x: Any, along_last: Callable[[Any], Any], axis: Any = -1, name: Any = None) -> Any:
    """Python runs a dozen ops to work out a permutation that the rank gives."""
    if axis == -1 or axis == (last := x.shape.rank - 1):
        return along_last(x)
    if not -last - 1 <= axis <= last:
        raise ValueError("axis must be at least -rank and less than rank")
    axis %= last + 1
    swapped = list(range(axis)) + [last] + list(range(axis + 1, last)) + [axis]  # noqa: RUF005
    results = along_last(tf.raw_ops.Transpose(x=x, perm=swapped))
    return tf.nest.map_structure(lambda result: tf.raw_ops.Transpose(x=result, perm=swapped), results)


@rule(
    "tf.nn.isotonic_regression",
    "Python looks the dtype up in a table",
    returns=("output", "segments"),
    sees=Sight.RANKS,
)
def _isotonic_regression(inputs: Any, decreasing: bool, axis: Any) -> Any:
    inputs = tf.convert_to_tensor(inputs)
    if inputs.dtype.is_floating:
        dtype = inputs.dtype
    else:
        dtype = tf.float32 if inputs.dtype.is_among(["int8", "int16"]) else tf.float64
    falling = inputs if decreasing else -inputs
    output, segments = _along_axis(
        falling, lambda rows: tf.raw_ops.IsotonicRegression(input=rows, output_dtype=dtype), axis
    )
    return output if decreasing else -output, segments


@rule(
    "tf.nn.silu",
    "Python has a custom gradient",
    corrects="for a beta that is not a scalar",
    sees=Sight.NOTHING,
)
def _silu(features: Any, beta: Any) -> Any:
    features = tf.convert_to_tensor(features)
    return features * tf.sigmoid(tf.cast(tf.convert_to_tensor(beta), features.dtype) * features)


@equivalent("ops.nn_ops._get_noise_shape")
def _noise_shape(x: Any, noise_shape: Any) -> Any:
    """Python goes through the static sizes, to fill in each None with that of x."""
    return _filled_in(x, noise_shape)


@shared(noise_shape=_NOISE_SHAPE, sees=Sight.RANKS)
def _filled_in(x: Any, noise_shape: Any) -> Any:
    if noise_shape is None:
        return tf.shape(x)
    if not isinstance(noise_shape, TensorList) or len(present(noise_shape)) == len(noise_shape):
        return tf.convert_to_tensor(noise_shape, dtype_hint=tf.int32)
    if len(noise_shape) != x.shape.rank:
        raise ValueError("noise_shape must have a size for each axis of x when one of them is null")

    def size(axis: Any) -> Any:
        given, own = noise_shape[axis].node, tf.shape(x)[axis]
        return TracedTensor(
            ir.select(ir.primitive("is_none", "bool", given), own.node, given), own.dtype_node
        )

    return tf.stack(for_range(len(noise_shape), size))
