"""Steps that many gradients share. They are compiled once and called."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from inspect import signature
from typing import Any

from gradgap.compiler import ir
from gradgap.compiler.ir import Node, call
from gradgap.compiler.trace.constants import constant, convert
from gradgap.compiler.trace.numbers import Number
from gradgap.compiler.trace.paths import decide
from gradgap.compiler.trace.recorder import attr_node, listeners, record_op
from gradgap.compiler.trace.sequences import symbol_for
from gradgap.compiler.trace.tensors import TracedTensor, dtype_node
from gradgap.model.op_def import COMPLEXES, FLOATS
from gradgap.sources.tf_private import array_ops, math_ops, tf

INDICES = "int32"  # as a parameter's type, a tensor of that dtype

_tensorflow_cast = math_ops.cast
_tensorflow_matrix_transpose = array_ops.matrix_transpose


@dataclass(frozen=True)
class Helper:
    summary: str
    parameters: dict[str, str]
    body: Callable[..., Any]
    is_basic: bool = True  # simplifying would turn its body into a call of itself


def _cast_body(x: TracedTensor, dtype: Node) -> Any:
    if decide(ir.primitive("==", "bool", x.dtype_node, dtype)):
        return x
    return record_op("Cast", x=x, DstT=dtype)[-1][0]


def _conj_body(x: TracedTensor) -> Any:
    return tf.raw_ops.Conj(input=x) if decide(ir.one_of(x.dtype_node, (*COMPLEXES, "variant"))) else x


def _reduced_shape_body(shape: TracedTensor, axes: TracedTensor) -> Any:
    # Not TensorFlow's own, whose result has another dtype in newer releases.
    sizes = cast(shape, tf.int32)
    rank = tf.size(sizes)
    positions = cast(axes, tf.int32) % rank
    return tf.dynamic_stitch([tf.range(rank), positions], [sizes, tf.raw_ops.OnesLike(x=positions)])


def _unbroadcast_body(grad: TracedTensor, x: TracedTensor) -> Any:
    if decide(ir.primitive("same_shape", "bool", grad.node, x.node)):
        return grad
    shape = tf.shape(x)
    axes, _ = tf.raw_ops.BroadcastGradientArgs(s0=shape, s1=tf.shape(grad))
    return tf.reshape(tf.reduce_sum(grad, axes), shape)


def _ones_body(shape: TracedTensor, dtype: Node) -> Any:
    return tf.raw_ops.Fill(dims=tf.reshape(shape, [-1]), value=constant(1, dtype))


def _zeros_body(shape: TracedTensor, dtype: Node) -> Any:
    return tf.raw_ops.Fill(dims=tf.reshape(shape, [-1]), value=constant(0, dtype))


def _ones_like_body(x: TracedTensor, dtype: Node) -> Any:
    return tf.raw_ops.Fill(dims=tf.shape(x), value=constant(1, dtype))


def _eye_body(size: TracedTensor, batch: TracedTensor, dtype: Node) -> Any:
    ones = tf.raw_ops.Fill(dims=tf.concat([batch, [size]], 0), value=constant(1, dtype))
    zero = constant(0, dtype)
    return tf.raw_ops.MatrixDiagV3(diagonal=ones, k=0, num_rows=-1, num_cols=-1, padding_value=zero)


def _reversed_axes_body(x: TracedTensor) -> Any:
    return tf.range(tf.rank(x) - 1, -1, -1)


def _prune_body(matrix: TracedTensor, pattern: TracedTensor, dtype: Node) -> Any:
    indices, _, shape = record_op("CSRSparseMatrixToSparseTensor", sparse_matrix=pattern, type=dtype)[-1]
    present, values, _ = record_op("CSRSparseMatrixToSparseTensor", sparse_matrix=matrix, type=dtype)[-1]
    strides = tf.math.cumprod(shape, exclusive=True, reverse=True)
    wanted, keys = tf.reduce_sum(indices * strides, 1), tf.reduce_sum(present * strides, 1)
    # One more entry, past every other, holds the zero for what the matrix lacks.
    keys = tf.concat([keys, tf.reduce_prod(shape, 0, keepdims=True)], 0)
    found = tf.raw_ops.LowerBound(sorted_inputs=tf.expand_dims(keys, 0), values=tf.expand_dims(wanted, 0))[0]
    positions = tf.where(tf.equal(tf.gather(keys, found), wanted), found, tf.size(values))
    kept = tf.gather(tf.pad(values, [[0, 1]]), positions)
    return tf.raw_ops.SparseTensorToCSRSparseMatrix(indices=indices, values=kept, dense_shape=shape)


HELPERS = {
    "all_axes": Helper("Every axis of x.", {"x": ir.TENSOR}, lambda x: tf.range(tf.rank(x))),
    "item": Helper("x[index]", {"x": ir.TENSOR, "index": "int"}, lambda x, index: x[Number(index)]),
    "ones": Helper("tf.ones", {"shape": ir.TENSOR, "dtype": "type"}, _ones_body),
    "zeros": Helper("tf.zeros", {"shape": ir.TENSOR, "dtype": "type"}, _zeros_body),
    "ones_like": Helper("tf.ones_like", {"x": ir.TENSOR, "dtype": "type"}, _ones_like_body),
    "eye": Helper(
        "Identity matrices of one size.", {"size": ir.TENSOR, "batch": ir.TENSOR, "dtype": "type"}, _eye_body
    ),
    "reversed_axes": Helper("The axes of x, last first.", {"x": ir.TENSOR}, _reversed_axes_body),
    "cast": Helper(
        "x as dtype, with no op when it already is.", {"x": ir.TENSOR, "dtype": "type"}, _cast_body
    ),
    "conj": Helper("The complex conjugate, with no op for a real x.", {"x": ir.TENSOR}, _conj_body),
    "matrix_transpose": Helper("Swaps the last two axes.", {"x": ir.TENSOR}, _tensorflow_matrix_transpose),
    "prune": Helper(
        "A CSR matrix's values at the entries of another.",
        {"matrix": ir.TENSOR, "pattern": ir.TENSOR, "dtype": "type"},
        _prune_body,
    ),
    "reduced_shape": Helper(
        "A shape with the reduced axes set to 1.",
        {"shape": ir.TENSOR, "axes": ir.TENSOR},
        _reduced_shape_body,
    ),
    "unbroadcast": Helper(
        "Sums grad over the axes along which x was broadcast.",
        {"grad": ir.TENSOR, "x": ir.TENSOR},
        _unbroadcast_body,
    ),
}


def shared(
    summary: str, *, returns: str = "", **parameters: str
) -> Callable[[Callable[..., Any]], Callable[..., TracedTensor]]:
    """Makes a helper of a rule's function that returns one tensor.

    `parameters` gives each one's IR type, or INDICES. `returns` is the dtype, if not the first argument's.
    """
    types = {name: ir.TENSOR if type_ == INDICES else type_ for name, type_ in parameters.items()}

    def received(arg: Any, type_: str) -> Any:
        if type_ == INDICES:
            return TracedTensor(arg.node, dtype_node(INDICES))
        return arg if type_ == ir.TENSOR else symbol_for(arg)

    def register(function: Callable[..., Any]) -> Callable[..., TracedTensor]:
        @wraps(function)
        def body(*args: Any) -> Any:
            return function(*map(received, args, parameters.values()))

        def caller(*args: Any, **keywords: Any) -> TracedTensor:
            given = signature(function).bind(*args, **keywords).arguments
            nodes = [
                convert(given[name]).node if type_ == ir.TENSOR else attr_node(given[name], type_)
                for name, type_ in types.items()
            ]
            dtype = dtype_node(returns) if returns else args[0].dtype_node
            return TracedTensor(call(function.__name__, *nodes), dtype)

        HELPERS[function.__name__] = Helper(summary, types, body, is_basic=False)
        return caller

    return register


def _result(node: Node, dtype: Node, x: TracedTensor) -> TracedTensor:
    result = TracedTensor(node, dtype)
    for listener in listeners:
        listener(node.tag, [x], [result], {})
    return result


def cast(x: Any, dtype: Any, name: Any = None) -> Any:
    if isinstance(x, tf.SparseTensor | tf.IndexedSlices):
        return _tensorflow_cast(x, dtype)
    tensor, wanted = convert(x), dtype_node(dtype)
    if tensor.dtype_node is wanted:
        return tensor
    value = tensor.static_value
    if value is not None and value.dtype.kind == "i":
        return constant(value.tolist(), wanted) if wanted.tag != "bool" else _tensorflow_cast(tensor, dtype)
    if value is not None and value.dtype.kind == "f" and wanted.tag in (*FLOATS, *COMPLEXES):
        return constant(value.tolist(), wanted)
    return _result(call("cast", tensor.node, wanted), wanted, tensor)


def conj(x: Any, name: Any = None) -> TracedTensor:
    tensor = convert(x)
    return _result(call("conj", tensor.node), tensor.dtype_node, tensor)


def matrix_transpose(a: Any, name: Any = None, conjugate: bool = False) -> TracedTensor:
    tensor = conj(a) if conjugate else convert(a)
    return _result(call("matrix_transpose", tensor.node), tensor.dtype_node, tensor)


def prune(matrix: TracedTensor, pattern: TracedTensor, dtype: Any) -> TracedTensor:
    return TracedTensor(call("prune", matrix.node, pattern.node, dtype_node(dtype)), matrix.dtype_node)


def reduced_shape(input_shape: Any, axes: Any) -> TracedTensor:
    return TracedTensor(
        call("reduced_shape", convert(input_shape).node, convert(axes).node), dtype_node("int32")
    )


def unbroadcast(grad: TracedTensor, x: TracedTensor) -> TracedTensor:
    return TracedTensor(call("unbroadcast", grad.node, x.node), grad.dtype_node)


def require(value: TracedTensor, condition: TracedTensor, message: str) -> TracedTensor:
    """`value`, or an error if the condition is false."""
    node = ir.primitive("require", ir.TENSOR, value.node, condition.node, ir.literal(message, "string"))
    return TracedTensor(node, value.dtype_node)
