"""The branches, loops and gradients of `GradGap.TF`, against Python's. Flows.cs has the same cases."""

from functools import cache

import numpy as np
import pytest
import tensorflow as tf
from tensorflow import cos, sin
from tensorflow import reduce_sum as total

from tests.scenarios import assert_close

# Their sums are 1.5, -1.3 and 0.4, so they take different branches.
INPUTS = [
    [0.5, -0.3, 0.8, 0.2, -0.6, 0.9],
    [-0.5, 0.3, -0.8, 0.4, 0.2, -0.9],
    [0.1, 0.7, -0.4, 0.3, -0.5, 0.2],
]


@tf.custom_gradient
def with_own_gradient(x):
    return sin(x), lambda grad: grad * x * x


CASES = {
    "constant": lambda x: sin(x) * tf.constant([1.0, 2.0]) * tf.convert_to_tensor([x[0][1], 3]),
    "cond": lambda x: tf.cond(total(x) > 0, lambda: sin(x) * x, lambda: x * x * x),
    "cond of tuples": lambda x: tf.multiply(
        *tf.cond(total(x) > 0, lambda: (sin(x), x), lambda: (x * x, cos(x)))
    ),
    "case": lambda x: tf.case(
        [(total(x) > 9, lambda: x * x), (total(x) > 0, lambda: sin(x))], lambda: cos(x)
    ),
    "switch_case": lambda x: tf.switch_case(
        tf.cast(total(x), tf.int32), [lambda: x * x, lambda: sin(x)], lambda: cos(x)
    ),
    "while_loop": lambda x: tf.while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, sin(y) * x), (0, x))[1],
    "while_loop until": lambda x: tf.while_loop(
        lambda y: total(y * y) < 50, lambda y: [y * (1.5 + x * x)], [x], maximum_iterations=3
    )[0],
    "while_loop of arrays": lambda x: tf.while_loop(lambda i, y: i < 2, lambda i, y: [i + 1, y * x], [0, x])[
        1
    ],
    "map_fn": lambda x: tf.map_fn(lambda row: sin(row) * total(row), x),
    "map_fn of pairs": lambda x: tf.map_fn(lambda rows: (rows[0] * rows[1], total(rows[1])), (x, sin(x)))[0],
    "scan": lambda x: tf.scan(lambda state, row: sin(state) * row, x),
    "scan in reverse": lambda x: tf.scan(
        lambda state, rows: sin(state) * rows[0] + rows[1], (x, x * x), tf.constant([1.0, 2.0]), reverse=True
    ),
    "scan of two states": lambda x: tf.scan(
        lambda state, row: (state[1] * total(row), sin(state[0])), x, (1.0, 2.0)
    )[0],
    "foldl": lambda x: tf.foldl(lambda state, row: sin(state) * row, x) * x,
    "foldr": lambda x: tf.foldr(lambda state, row: sin(state) * total(row), x, 0.5) * x,
    # Python heeds back_prop=False only in a graph, and says to write this instead.
    "no back_prop": lambda x: tf.stop_gradient(tf.map_fn(sin, x)) * x,
    "custom_gradient": with_own_gradient,
    "recompute_grad": lambda x: sin(x) * x,
    "function": lambda x: sin(x) * x,
}


@cache
def in_python(name):
    results = []
    for each in INPUTS:
        x = tf.constant(each, shape=(3, 2))
        with tf.GradientTape() as outer:
            outer.watch(x)
            with tf.GradientTape() as inner:
                inner.watch(x)
                y = CASES[name](x)
                size = total(y * y)
            first = inner.gradient(size, x)
            size = total(first * first)
        results.append([tf.convert_to_tensor(each).numpy() for each in (y, first, outer.gradient(size, x))])
    return results


@pytest.mark.parametrize("mode", ["eager", "binding's tape", "compiled", "layer", "graph"])
@pytest.mark.parametrize("name", CASES)
def test_it_has_pythons_value_and_two_derivatives(call, name, mode):
    reply = call("Flows.Run", name, mode, INPUTS)
    if mode == "graph" and name.startswith("while_loop"):
        assert reply.startswith("NotSupportedException") and "cannot run in a graph" in reply
        return
    assert not isinstance(reply, str), reply
    results, runs, warnings = reply
    assert_close(results, in_python(name), 1e-5)
    assert (runs, warnings) == (int(mode == "compiled"), "")


@pytest.mark.parametrize("name", ["while_loop", "map_fn"])
def test_a_function_of_the_bindings_refuses_to_run_a_loop(call, name):
    reply = call("Flows.InTheBindingsFunction", name)
    assert isinstance(reply, str) and "Call it eagerly or in tf.function" in reply, reply


def test_only_the_branch_that_is_taken_has_its_effects(call):
    assert call("Flows.OnlyOneBranchActs") == [5, -10, [1, ""]]


def test_a_graph_runs_only_the_branch_that_is_taken(call):
    assert call("Flows.OnlyOneBranchActsInAGraph") == [5, -10]


def test_no_rows_give_pythons_shapes(call):
    none = np.zeros((0, 2), "float32")
    results = [
        tf.map_fn(sin, none),
        tf.scan(tf.add, none, tf.constant([1.0, 2.0])),
        tf.foldl(tf.add, none, 3.0),
    ]
    assert call("Flows.OfNoRows") == [list(np.shape(each)) for each in results]
