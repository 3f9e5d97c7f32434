"""What the table of cases cannot say."""

import shutil

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers, optimizers

from gradgap.keras_gate.verdict import TOLERANCE
from tests.keras_gate.kit import chain, noise
from tests.scenarios import assert_close

OPTIMIZERS = {
    "SGD": lambda: optimizers.SGD(0.1, 0.5),
    "Adam": lambda: optimizers.Adam(0.1),
    "AdamW": lambda: optimizers.AdamW(0.1, 0.5),
    "RMSprop": lambda: optimizers.RMSprop(0.1, clipnorm=1),
}


def test_a_second_call_changes_nothing(repaired):
    assert repaired("Behaviour.StateAfterRepair") == [[], "GradGap.Keras", True]


def test_on_an_unknown_keras_it_changes_nothing_and_says_so(start, program, tmp_path):
    folder = shutil.copytree(program.parent, tmp_path / "program")
    dll = folder / "Tensorflow.Keras.dll"
    # The row of the assembly's table: SHA-1, and then the four numbers of its version.
    row = bytes.fromhex("04800000 0000 0f00 0000 0000")
    assert dll.read_bytes().count(row) == 1
    dll.write_bytes(dll.read_bytes().replace(row, bytes.fromhex("04800000 0000 1000 0000 0000")))
    message, owner, has_gradients = start(folder / program.name)("Behaviour.StateAfterRepair")
    assert "this is 0.16.0. Nothing was changed" in message
    assert (owner, has_gradients) == ("Tensorflow.Keras", False)


@pytest.mark.parametrize("our_tape", [False, True])
@pytest.mark.parametrize("name", OPTIMIZERS)
def test_a_null_gradient_is_skipped_with_one_warning(repaired, name, our_tape):
    used, optimizer = tf.Variable(2.0), OPTIMIZERS[name]()
    for _ in range(2):
        optimizer.apply_gradients([(2 * used, used)])
    warnings, *values = repaired("Behaviour.NullGradients", name, False, our_tape)
    assert_close(values, [3, used.numpy()], TOLERANCE)
    (warning,) = warnings.splitlines()
    assert "rounded:0 has no gradient" in warning and "stopped at Round" in warning


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_when_all_gradients_are_null_it_throws_with_each_reason(repaired, name):
    error = repaired("Behaviour.NullGradients", name, True, False)
    assert error.startswith("ValueError: No gradients provided for any variable.")
    assert "rounded:0 is stopped at Round" in error and "used:0 is not watched: it was not read" in error


@pytest.mark.parametrize(
    "option",
    [
        "initializer",
        "padding",
        "data_format",
        "reduction",
        "dropout",
        "merge_mode",
        "weights",
        "groups",
        "dilation_rate",
        "sparse",
        "clipnorm",
        "Labels",
        "shape",
    ],
)
def test_a_mistake_or_an_option_that_cannot_be_honoured_is_named(repaired, option):
    kind, _, message = repaired("Behaviour.Refused", option).partition(": ")
    assert kind in ("ValueError", "NotSupportedException") and option in message


@pytest.mark.parametrize("scenario", ["Dropped", "DroppedSteps"])
def test_dropout_has_its_rate_and_shares_its_mask(repaired, scenario):
    values = np.reshape(repaired(f"Behaviour.{scenario}"), (4000, 3))
    assert np.unique(values) == pytest.approx([0, 4 / 3])
    assert (values == values[:, :1]).all()
    assert np.mean(values == 0) == pytest.approx(0.25, abs=0.05)  # seven standard errors


@pytest.mark.parametrize("how", ["subclassed", "derived", "wrapping", "dataset"])
def test_regularizers_and_weights_act_in_fit_however_it_is_written_and_not_outside(repaired, how):
    x, y = noise(1, 4, 3), noise(9, 4, 2)
    model = chain(3, layers.Dense(2, kernel_regularizer=keras.regularizers.L2(0.3)))
    model.compile(optimizers.SGD(0.1), "mse", run_eagerly=True)
    expected = model.fit(x, y, epochs=3, verbose=0, sample_weight=np.float32([1, 0, 2, 0.5])).history["loss"]
    warnings, losses, *rest = repaired("Behaviour.Regularizes", how)
    assert_close(rest, [model.weights[0].numpy(), np.mean((y - model(x)) ** 2)], TOLERANCE)
    assert (warnings, losses) == ("", pytest.approx(expected, rel=TOLERANCE))


@pytest.mark.parametrize(
    "slip", ["StackLayers", "training: training", "training: true", "Models.weights", "drops the mask", ""]
)
def test_what_python_does_by_itself_gets_one_warning(repaired, slip):
    warnings = repaired("Behaviour.Slip", slip).splitlines()
    assert [slip in each for each in warnings] == ([True] if slip else []), warnings


def test_a_masked_recurrent_model_runs_in_a_graph(repaired):
    model = chain(3, layers.Embedding(3, 2, mask_zero=True), layers.Bidirectional(layers.LSTM(2)))
    assert_close(repaired("Behaviour.InAGraph"), [model(np.array([[1, 2, 0]])).numpy()] * 2, TOLERANCE)
