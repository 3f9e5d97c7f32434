"""How C# values become tensors. Arguments.cs has the same cases."""

import numpy as np
import pytest
import tensorflow as tf

from tests.scenarios import assert_close

X = tf.constant([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]])

VALUES = {
    "a tuple": lambda: tf.reshape(X, (3, 2)),
    "a tuple with a tensor": lambda: tf.reshape(X, (tf.shape(X)[1], -1)),
    "a tuple of tuples": lambda: tf.pad(X, ((0, 1), (1, 0))),
    "a long tuple": lambda: tf.size(tf.identity((1, 2, 3, 4, 5, 6, 7, 8, 9))),
    "a jagged array": lambda: tf.pad(X, [[0, 1], [1, 0]]),
    "a Shape": lambda: tf.ones(X.shape),
    "a scalar's Shape": lambda: tf.ones(tf.constant(1).shape),
    "an Axis": lambda: tf.reduce_sum(X, 1),
    "a List": lambda: tf.concat([X, X], 0),
    "a query": lambda: tf.add_n([X * i for i in range(1, 21)]),
    "a layer's result": lambda: tf.square(X),
    "a layer's result as a list": lambda: tf.stack([X]),
    "a layer's results": lambda: tf.stack([X, X]),
    "a variable's interface": lambda: tf.square(tf.Variable(X)),
    "bytes": lambda: tf.identity(np.array([1, 255], np.uint8)),
    "doubles": lambda: tf.identity([0.1, 0.2]),
    "longs": lambda: tf.identity([1, 2]),
    "mixed numbers": lambda: tf.identity([1, 2.5, True]),
    "a double beside float64": lambda: tf.multiply(0.1, tf.cast(X, tf.float64)),
    "an array beside a tensor": lambda: tf.maximum(np.array([2.5, 2.5, 2.5]), X),
    "no items": lambda: tf.size(tf.zeros([0, 3])),
}

MISTAKES = {
    "ragged": "tf.square(x: [[1], [1, 2]]) is rejected: x has rows of different lengths",
    "null": "tf.square needs x",
    "a null item": "x holds a null",
    "a date": "x is a DateTime, which cannot be converted",
    "a dictionary": "x is a KeyValuePair",
    "a fraction beside integers": "tf.maximum(x: int32[], y: 0.5) is rejected: y cannot be converted",
    "a large number beside int32": "y cannot be converted to int32",
    "a kernel's refusal": "tf.matmul(a: float32[2, 3], b: float32[2, 3],",
}


@pytest.mark.parametrize("name", VALUES)
def test_a_value_is_converted_as_pythons_equivalent(call, name):
    expected = VALUES[name]()
    assert_close(call("Arguments.Call", name), [expected.numpy(), expected.dtype.as_datatype_enum], 1e-15)


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_names_the_argument(call, name):
    said = call("Arguments.Call", name)
    assert said.startswith("Argument") and MISTAKES[name] in said, said


def test_a_result_does_not_follow_later_writes_to_an_array(call):
    assert call("Arguments.AfterAWrite") == [[1, 2]] * 3


def test_disposing_a_result_spares_the_constants_that_a_tape_holds(call):
    assert call("Arguments.AfterADispose") == [[3, 3, 3]] * 2


def test_a_list_of_vectors_is_spread_over_meshgrid(call):
    grids = tf.meshgrid(*(tf.range(i, i + 1 + i % 2) for i in range(7)), indexing="ij")
    assert call("Arguments.Grids") == [grid.numpy().tolist() for grid in grids]


def test_singular_values_alone_come_with_nulls(call):
    with tf.GradientTape() as tape:
        tape.watch(X)
        expected = tf.linalg.svd(X, compute_uv=False)
    values, gradient, *vectors = call("Arguments.SingularValues")
    np.testing.assert_allclose(values, expected, rtol=1e-5)
    np.testing.assert_allclose(gradient, tape.gradient(expected, X), atol=1e-5)
    assert vectors == [None, None]
