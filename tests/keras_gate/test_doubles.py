"""Every optimizer, on variables of each floating-point dtype."""

import numpy as np
import pytest
import tensorflow as tf
from keras import optimizers

from tests.scenarios import assert_close

OURS = {
    "SGD": lambda: optimizers.SGD(0.1),
    "SGD momentum": lambda: optimizers.SGD(0.1, 0.5),
    "SGD nesterov": lambda: optimizers.SGD(0.1, 0.5, nesterov=True, clipvalue=1.5),
    "Adam": lambda: optimizers.Adam(0.1),
    "Adam amsgrad": lambda: optimizers.Adam(0.1, beta_2=0.5, amsgrad=True, clipnorm=1),
    "AdamW": lambda: optimizers.AdamW(0.1, 0.5),
    "RMSprop": lambda: optimizers.RMSprop(0.1),
    "RMSprop centered": lambda: optimizers.RMSprop(0.1, momentum=0.5, centered=True),
}
ALL = OURS | {f"new {name}": OURS[name] for name in ("SGD", "SGD momentum", "Adam", "AdamW", "RMSprop")}
# The options are floats in C#, so 1 - 0.999f is off in its fifth digit.
TOLERANCES = {"TF_DOUBLE": 1e-5, "TF_FLOAT": 1e-5, "TF_HALF": 4e-3}


@pytest.mark.parametrize("dtypes", [["TF_DOUBLE"], ["TF_FLOAT", "TF_DOUBLE"], ["TF_HALF"]], ids="+".join)
@pytest.mark.parametrize("name", ALL)
def test_it_descends_as_in_python(repaired, name, dtypes):
    weight, optimizer = tf.Variable(np.array([1.0, 2])), ALL[name]()
    for _ in range(3):
        optimizer.apply_gradients([(2 * weight, weight)])
    values = repaired("Doubles.Descend", name, dtypes)
    assert isinstance(values, list), values
    for dtype, value in zip(dtypes, values, strict=True):
        assert_close(value, weight.numpy(), TOLERANCES[dtype])


@pytest.mark.parametrize("name", ["Adam", "new Adam"])
def test_adams_first_step_is_its_learning_rate(repaired, name):
    assert_close(repaired("Doubles.Step", name, "TF_DOUBLE", "TF_DOUBLE"), [0.9, 1.9], 1e-6)


@pytest.mark.parametrize("name", ["SGD", "SGD momentum", "Adam", "RMSprop", "new SGD", "new Adam"])
def test_it_takes_the_sparse_gradient_of_a_float64_table(repaired, name):
    table, optimizer = tf.Variable(np.arange(1.0, 7).reshape(3, 2)), ALL[name]()
    for _ in range(2):
        optimizer.apply_gradients([(2 * table * [[1], [0], [1]], table)])
    assert_close(repaired("Doubles.Rows", name), table.numpy(), 1e-5)


@pytest.mark.parametrize("dtypes", [("TF_DOUBLE", "TF_FLOAT"), ("TF_FLOAT", "TF_DOUBLE")], ids="+".join)
@pytest.mark.parametrize("name", [name for name in ALL if name != "new RMSprop"])
def test_a_gradient_of_another_dtype_is_an_error(repaired, name, dtypes):
    error = repaired("Doubles.Step", name, *dtypes)
    assert error.startswith("ValueError: The gradient of") and "float32" in error and "float64" in error


def test_a_whole_number_is_not_trained(repaired):
    assert "takes floating-point variables" in repaired("Doubles.Step", "Adam", "TF_INT32", "TF_INT32")
