"""matmul, tensordot and einsum."""

from inspect import signature
from string import ascii_lowercase, ascii_uppercase
from typing import Any

import numpy as np

from gradgap.api.table import rule, shared
from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node
from gradgap.compiler.public.lists import for_range
from gradgap.compiler.public.tracer import LONGEST
from gradgap.compiler.signature import BOOL, DTYPE, INT, INTS, TENSOR, TENSORS, TEXT, Sight
from gradgap.compiler.trace.numbers import Number
from gradgap.compiler.trace.paths import Unsupported
from gradgap.compiler.trace.sequences import Items, Text, string_node
from gradgap.compiler.trace.symbols import text_node
from gradgap.sources.tf_private import tf

_LETTERS = ascii_uppercase + ascii_lowercase  # in the order of an implicit output


@rule("tf.matmul", "Python's six flags, the ranks and the dtypes would multiply its paths", output_type=DTYPE)
def _matmul(
    a: Any,
    b: Any,
    transpose_a: bool,
    transpose_b: bool,
    adjoint_a: bool,
    adjoint_b: bool,
    a_is_sparse: bool,
    b_is_sparse: bool,
    output_type: Any,
) -> Any:
    if transpose_a and adjoint_a:
        raise ValueError("transpose_a must be false when adjoint_a is true")
    if transpose_b and adjoint_b:
        raise ValueError("transpose_b must be false when adjoint_b is true")
    a = tf.convert_to_tensor(a)
    b = tf.convert_to_tensor(b, dtype_hint=a.dtype)
    a, b = tf.math.conj(a) if adjoint_a else a, tf.math.conj(b) if adjoint_b else b
    flips = (transpose_a or adjoint_a, transpose_b or adjoint_b)
    if output_type is not None:
        return product_as(a, b, *flips, output_type)
    # The hints do not change the result, but Python takes only matrices with them.
    return matrix_product(a, b, *flips) if a_is_sparse or b_is_sparse else product(a, b, *flips)


@shared(transpose_a=BOOL, transpose_b=BOOL)
def product(a: Any, b: Any, transpose_a: bool, transpose_b: bool) -> Any:
    if a.dtype != b.dtype or (a.shape.is_fully_defined() and a.shape.rank == 2 and b.shape.rank == 2):
        return matrix_product(a, b, transpose_a, transpose_b)
    a, b = tf.math.conj(a) if transpose_a else a, tf.math.conj(b) if transpose_b else b
    return tf.raw_ops.BatchMatMulV2(x=a, y=b, adj_x=transpose_a, adj_y=transpose_b)


@shared(transpose_a=BOOL, transpose_b=BOOL)
def matrix_product(a: Any, b: Any, transpose_a: bool, transpose_b: bool) -> Any:
    a, b = tf.convert_to_tensor(a), tf.convert_to_tensor(b)
    if a.dtype != b.dtype:
        if not all(each.dtype in (tf.float32, tf.bfloat16) for each in (a, b)):
            raise TypeError("b must have the dtype of a")
        a, b = tf.cast(a, tf.float32), tf.cast(b, tf.float32)
    return tf.raw_ops.MatMul(a=a, b=b, transpose_a=transpose_a, transpose_b=transpose_b)


@shared(transpose_a=BOOL, transpose_b=BOOL, output_type=DTYPE)
def product_as(a: Any, b: Any, transpose_a: bool, transpose_b: bool, output_type: Any) -> Any:
    if a.dtype == output_type and b.dtype == output_type:
        return product(a, b, transpose_a, transpose_b)
    return tf.raw_ops.BatchMatMulV3(x=a, y=b, Tout=output_type, adj_x=transpose_a, adj_y=transpose_b)


def _integers(tensor: Any) -> Items:
    return Items(ir.primitive("static_value", "list(int)", tensor.node))


@shared(axes=INTS, to_front=BOOL, sees=Sight.RANKS)
def with_axes_moved(x: Any, axes: Any, to_front: bool) -> Any:
    """To the front or to the back. The other axes keep their order."""
    rank, count = x.shape.rank, len(axes)
    # Only a negative axis changes, so that one out of range still is.
    axes = for_range(count, lambda index: axes[index] - rank * np.maximum(np.minimum(axes[index], 0), -1))
    if axes == (range(count) if to_front else range(rank - count, rank)):
        return x
    others = _integers(tf.raw_ops.ListDiff(x=range(rank), y=axes)[0])
    return tf.raw_ops.Transpose(x=x, perm=axes + others if to_front else others + axes)


@shared(count=INT)
def contracted(a: Any, b: Any, count: Any) -> Any:
    """Over the last `count` axes of a and the first of b."""
    if count == 1 and a.shape.rank == 2 and b.shape.rank == 2:
        return tf.raw_ops.MatMul(a=a, b=b)
    free = a.shape.rank - count
    if a.shape.is_fully_defined():
        parts = a.shape[:free], a.shape[free:], b.shape[:count], b.shape[count:]
        sizes, shape = [part.num_elements() for part in parts], parts[0].as_list() + parts[3].as_list()
    else:
        parts = tf.shape(a)[:free], tf.shape(a)[free:], tf.shape(b)[:count], tf.shape(b)[count:]
        sizes, shape = [tf.reduce_prod(part, 0) for part in parts], tf.concat([parts[0], parts[3]], 0)
    return tf.reshape(tf.raw_ops.MatMul(a=tf.reshape(a, sizes[:2]), b=tf.reshape(b, sizes[2:])), shape)


@rule(
    "tf.tensordot",
    "Python would fork for each subset of the axes",
    axes=INT | TENSORS | TENSOR,
    sees=Sight.SIZES,
)
def _tensordot(a: Any, b: Any, axes: Any) -> Any:
    a, b = tf.convert_to_tensor(a), tf.convert_to_tensor(b)
    if a.dtype != b.dtype:
        raise TypeError("b must have the dtype of a")
    if isinstance(axes, int):
        if not 0 <= axes <= np.minimum(a.shape.rank, b.shape.rank):
            raise ValueError("axes must be from 0 to the rank of each operand")
        return contracted(a, b, axes)
    if not isinstance(axes, list):
        return tf.tensordot(a, b, axes)
    if len(axes) != 2 or axes[0].shape.rank > 1 or axes[0].shape != axes[1].shape:
        raise ValueError("axes must be an integer, two integers, or two lists of one length")
    if axes[0].shape.num_elements() == 0:
        return contracted(a, b, 0)
    if axes[0].dtype != tf.int32 or axes[1].dtype != tf.int32:
        raise TypeError("axes must hold integers")
    of_a, of_b = _integers(axes[0]), _integers(axes[1])
    return contracted(with_axes_moved(a, of_a, False), with_axes_moved(b, of_b, True), len(of_a))


def _text(value: str) -> Text:
    return Text(string_node(value), kind=str)


def _joined(texts: Node) -> Text:
    return Text(ir.primitive("text", "string", texts), kind=str)


def _length(text: Text) -> Number:
    return Number(ir.length(text.node))


def _used_once(operands: Text) -> Text:
    labels = Items(ir.make(Kind.LIST, "list(string)", None, *map(text_node, ("...", *_LETTERS))), str)
    label = labels[Number(ir.INDEX)]
    is_once = ir.primitive("==", "bool", operands.split(label).count_node, ir.integer(2))
    kept = ir.make(
        Kind.MAP, "list(string)", None, labels.count_node, ir.select(is_once, label.node, text_node(""))
    )
    return _joined(kept)


@shared(operands=TEXT, output=TEXT, inputs=TENSORS)
def einsum_in_turn(operands: Any, output: Any, inputs: Any) -> Any:
    """Of three operands or more, from the left. A label is summed as soon as nothing later has it."""
    terms = operands.split(",")
    result, labels = inputs[0], terms[0]
    for index in range(1, LONGEST):
        pair, both = [result, inputs[index]], labels + "," + terms[index]
        if index > 1 and len(inputs) == index + 1:
            return tf.raw_ops.Einsum(inputs=pair, equation=both + "->" + output)
        labels = (
            _text("..." + _LETTERS).keeping(both).keeping(_joined(terms[index + 1 :].node) + output + ".")
        )
        result = tf.raw_ops.Einsum(inputs=pair, equation=both + "->" + labels)
    raise Unsupported(f"it was not compiled for more than {LONGEST} operands")


@shared(operands=TEXT, output=TEXT, inputs=TENSORS)
def einsum_to(operands: Any, output: Any, inputs: Any) -> Any:
    if len(operands.split(",")) != len(inputs):
        raise ValueError("inputs must be as many as the equation has operands")
    if _length(_text("..." + _LETTERS).keeping(output).keeping(operands + ".")) != _length(output):
        raise ValueError("equation must have no label in its output twice, and none that no operand has")
    if len(inputs) > 2:
        return einsum_in_turn(operands, output, inputs)
    return tf.raw_ops.Einsum(inputs=inputs, equation=operands + "->" + output)


@rule(
    "tf.einsum",
    "Python parses the equation with a regular expression, and plans with opt_einsum",
    equation=TEXT,
    inputs=TENSORS,
)
def _einsum(equation: Any, inputs: Any) -> Any:
    if equation.keeping(_LETTERS + "., ->") != equation:
        raise ValueError("equation must label axes with letters and ...")
    sides = equation.keeping(_LETTERS + ".,->").split("->")
    if len(sides) > 2 or sides[0].keeping("->"):
        raise ValueError("equation must have at most one ->")
    return einsum_to(sides[0], _used_once(sides[0]) if len(sides) == 1 else sides[1], inputs)


_einsum.__signature__ = signature(lambda equation, *inputs: None)  # type: ignore[attr-defined]
