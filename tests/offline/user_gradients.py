"""Gradients as users write them. Each reads something that a careless tracer would freeze."""

import math

import numpy as np
import tensorflow as tf

TABLE = tf.constant([1.0, 2.0, 4.0])
BY_OP = {}


def on(op):
    def register(function):
        BY_OP.setdefault(op, []).append(function)
        return function

    return register


@on("LeakyRelu")
def arithmetic(op, grad):
    alpha = op.get_attr("alpha")
    return grad * (alpha**2 - 3 * alpha + 1) / (1 + abs(alpha)) + (-alpha) % 0.75 - alpha // 0.5


@on("LeakyRelu")
def threshold(op, grad):
    alpha = op.get_attr("alpha")
    if alpha > 1.5 or alpha == 0.25:
        return grad * max(alpha, 2)
    return -grad if not alpha else grad * min(alpha, 0.5)


@on("LeakyRelu")
def math_functions(op, grad):
    alpha = float(op.get_attr("alpha"))
    return (
        grad * math.sqrt(1 + alpha * alpha) * np.exp(-abs(alpha))
        + int(alpha)
        + math.floor(alpha)
        + round(alpha)
    )


@on("LeakyRelu")
def attribute_as_constant(op, grad):
    alpha = tf.constant(op.get_attr("alpha"), dtype=grad.dtype)
    return tf.where(op.inputs[0] > 0, grad, tf.nn.leaky_relu(grad, op.get_attr("alpha") * 2) * alpha)


@on("LeakyRelu")
def dtype_identity(op, grad):
    scale = {tf.float16: 2.0, tf.float32: 3.0}.get(grad.dtype, 5.0)
    return grad * scale if op.inputs[0].dtype is not tf.float64 else grad * grad.dtype.size


@on("LeakyRelu")
def machine_epsilon(op, grad):
    return grad * float(np.log2(np.finfo(grad.dtype.as_numpy_dtype).eps))


@on("LeakyRelu")
def static_rank(op, grad):
    x = op.inputs[0]
    return grad * len(x.shape) if x.shape.rank != 2 else tf.transpose(tf.transpose(grad) * 7)


@on("LeakyRelu")
def static_sizes(op, grad):
    x = op.inputs[0]
    size = x.shape[-1] or 100
    return tf.reshape(grad, x.shape) / size + tf.ones(x.shape, x.dtype) * x.shape.num_elements()


@on("LeakyRelu")
def shape_comparisons(op, grad):
    shape = op.inputs[0].shape
    return grad * (1 + (shape == tf.TensorShape([1])) + 2 * (shape[:1] == (2,)) + 4 * (shape != grad.shape))


@on("LeakyRelu")
def type_tests(op, grad):
    alpha, shape = op.get_attr("alpha"), op.inputs[0].shape
    tests = [
        type(alpha) is float,
        type(len("ab")) is int,
        isinstance(shape, tf.TensorShape),
        isinstance(shape, list),
    ]
    return grad * sum(2**position for position, holds in enumerate(tests) if holds)


@on("LeakyRelu")
def private_shape(op, grad):
    return grad * len(op.inputs[0]._shape_tuple() or ())


@on("LeakyRelu")
def shape_as_list(op, grad):
    dims = op.inputs[0].get_shape().as_list()
    total = tf.reduce_sum(grad, list(range(len(dims) - 1)))
    return tf.broadcast_to(tf.reshape(total, [1] * (len(dims) - 1) + dims[-1:]), dims) * int(np.prod(dims))


@on("LeakyRelu")
def tensor_equality(op, grad):
    return grad * tf.cast(tf.round(op.inputs[0]) == 0, grad.dtype)


@on("LeakyRelu")
def branch_on_values(op, grad):
    x = op.inputs[0]
    return tf.cond(
        tf.reduce_sum(x) > 0,
        lambda: grad * x,
        lambda: tf.cond(tf.reduce_max(x) > 0.5, lambda: tf.sin(grad), lambda: -grad),
    )


@on("LeakyRelu")
def own_tape(op, grad):
    x = op.inputs[0]
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.nn.softmax(tf.tanh(x) * op.get_attr("alpha"))
    return tape.gradient(y, x, grad)


@tf.function
def _scaled(grad):
    return grad * tf.cast(tf.reduce_sum(TABLE), grad.dtype)


@on("LeakyRelu")
def captured_and_wrapped(op, grad):
    with tf.name_scope("user"), tf.control_dependencies([grad]):
        return tf.clip_by_value(tf.stop_gradient(_scaled(grad)), -2, 2) + tf.einsum("...i->...i", grad)


@on("Cumsum")
def flags(op, grad):
    if op.get_attr("exclusive") is False:
        grad = grad * 2
    return tf.cumsum(grad, op.inputs[1], reverse=not op.get_attr("reverse")), None


@on("AvgPool")
def list_attribute(op, grad):
    ksize, strides = op.get_attr("ksize"), op.get_attr("strides")
    scale = ksize[1] * ksize[-2] + sum(strides) + (10 if strides == [1, 1, 1, 1] else 0)
    scale += 100 if op.get_attr("padding").decode().lower() == "same" else 0
    return tf.ones_like(op.inputs[0]) * tf.reduce_sum(grad) * scale


@on("CheckNumerics")
def text_attribute(op, grad):
    message = op.get_attr("message")
    return grad * (2 if message == b"double" else 3 if "tri" in message.decode() else len(message))


@on("AddN")
def one_over_length(op, grad):
    return [grad / len(op.inputs) for _ in op.inputs]


@on("AddN")
def by_position(op, grad):
    return [grad * (2 * i + 1) + x for i, x in enumerate(op.inputs)]


@on("AddN")
def reversed_inputs(op, grad):
    return [grad * x for x in reversed(op.inputs)]


@on("AddN")
def length_attribute(op, grad):
    total = tf.add_n(list(op.inputs))
    return [grad * (total - x) * (1.0 / op.get_attr("N")) for x in op.inputs]


@on("AddN")
def first_is_special(op, grad):
    return [-grad] + [grad * x for x in op.inputs[1:]]


# These compile for some values only. For the rest they must throw.


@on("AddN")
def bounded_fold(op, grad):
    product = grad
    for x in op.inputs:
        product = product * x
    return [product] * len(op.inputs)


@on("AddN")
def bounded_late_threshold(op, grad):
    return [grad * (2 if len(op.inputs) > 50 else 1)] * len(op.inputs)


@on("AddN")
def bounded_huge_threshold(op, grad, limit=1200):
    return [grad * (2 if len(op.inputs) > limit else 1)] * len(op.inputs)


@on("AddN")
def bounded_computed_threshold(op, grad):
    return [grad * (2 if len(op.inputs) > 10 * len("abcde") else 1)] * len(op.inputs)


@on("LeakyRelu")
def bounded_member(op, grad):
    return grad * getattr(op.get_attr("alpha"), "real", 7.0)


@on("LeakyRelu")
def bounded_repeat(op, grad):
    for _ in range(int(op.get_attr("alpha") * 4)):
        grad = grad * 2
    return grad


@on("LeakyRelu")
def bounded_formatted(op, grad):
    return grad * len(f"{op.get_attr('alpha'):.3f}".rstrip("0"))
