"""`GradGap.TF` on sparse gradients, between the layers of a functional model, and in a data set's map."""

import numpy as np
import pytest
import tensorflow as tf

CLIPS = {
    "value": lambda g: tf.clip_by_value(g, -1, 5),
    "norm": lambda g: tf.clip_by_norm(g, 2),
    "norm of rows": lambda g: tf.clip_by_norm(g, 2, axes=[1]),
    "global norm": lambda g: tf.clip_by_global_norm([None, g, tf.ones([2])], 2)[0][1],
    "the norm alone": lambda g: tf.linalg.global_norm([g]),
}
BETWEEN = {
    "many ops": lambda x, h: tf.nn.gelu(h) + tf.math.reduce_std(h, 1, keepdims=True),
    "a list": lambda x, h: tf.math.l2_normalize(tf.concat([h, x, h], 1), 1),
    "one of several results": lambda x, h: tf.split(h, 2, axis=1)[1],
    "both results": lambda x, h: tf.multiply(*tf.nn.moments(h, [1], keepdims=True)),
    "the batch's size": lambda x, h: h + tf.random.stateless_normal(tf.shape(h), (1, 2)),
    "after an operator": lambda x, h: tf.einsum("bi,bj->bi", h * x, x),
    "an array that changes later": lambda x, h: tf.reduce_max(tf.reshape(h, [-1, 2, 2]), 1),
}


def noise(seed, shape, scale=1):
    return (np.sin(seed + np.arange(np.prod(shape)) ** 2) * scale).astype("float32").reshape(shape)


@pytest.mark.parametrize("name", CLIPS)
def test_clipping_takes_the_slices_of_a_sparse_gradient(call, name):
    table = tf.Variable(tf.reshape(tf.range(8.0), (4, 2)))
    with tf.GradientTape() as tape:
        loss = tf.square(tf.nn.embedding_lookup(table, [1, 3, 1]))
    wanted = CLIPS[name](tape.gradient(loss, table))
    reply = call("Contexts.Clip", name)
    assert not isinstance(reply, str), reply
    assert reply[0] == isinstance(wanted, tf.IndexedSlices)
    np.testing.assert_allclose(reply[1:], [tf.convert_to_tensor(wanted)] * 2, rtol=1e-5)


@pytest.mark.parametrize("name", BETWEEN)
def test_a_call_on_a_models_tensors_is_a_layer(call, name):
    x = tf.keras.Input(4)
    model = tf.keras.Model(x, tf.keras.layers.Dense(1)(BETWEEN[name](x, tf.keras.layers.Dense(4)(x))))
    model.set_weights([noise(i + 2, each.shape, 0.3) for i, each in enumerate(model.weights)])
    model.compile(tf.keras.optimizers.SGD(0.1), "mse", run_eagerly=True)
    history = model.fit(noise(0, (5, 4)), noise(1, (5, 1)), batch_size=3, epochs=2, verbose=0, shuffle=False)
    reply = call("Contexts.Functional", name)
    assert not isinstance(reply, str), reply
    np.testing.assert_allclose(reply[0], history.history["loss"], rtol=1e-4)
    np.testing.assert_allclose(reply[1:], [model(noise(9, (2, 4)))] * 2, atol=1e-5)


def test_a_rejected_call_leaves_the_models_graph(call):
    error, is_eager = call("Contexts.Rejected")
    assert error.startswith("ArgumentException: tf.matmul(a: float32[?, 4]")
    assert is_eager


def test_a_map_runs_only_the_branch_that_is_taken(call):
    assert call("Contexts.Map", "branch") == [0, -1, 50, 60]
    assert call("Contexts.Map", "nested") == [7, 7, 4, 10]


def test_a_map_runs_its_assertions(call):
    assert "requires x < y" in call("Contexts.Map", "assertion")


def test_a_map_takes_a_large_array(call):
    assert call("Contexts.Map", "array") == [300, 600, 900, 1200]


def test_a_function_of_the_bindings_refuses_to_differentiate_a_branch(start):
    """In a process of its own, as the binding stays in the function's graph after an error."""
    assert "Call it eagerly or in tf.function" in start()("Contexts.BranchInTheBindingsFunction")


@pytest.mark.parametrize("convolves", [False, True])
def test_a_step_reads_a_fixed_size_beside_one_that_varies(call, convolves):
    assert call("Contexts.Masked", convolves) == [[[1, 5], [3], []], ""]
