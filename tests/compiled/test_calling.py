import keras
import numpy as np
import pytest
import tensorflow as tf

from tests.keras_gate.kit import chain, noise
from tests.scenarios import assert_close


def test_a_new_shape_or_dtype_is_traced_once(call):
    assert call("Calling.Retraces", [2, 3, 2, 3, 2], False) == [[4, 9, 4, 9, 4], 2, ""]
    assert call("Calling.Retraces", [2, 2, 2, 2], True) == [[4] * 4, 2, ""]


def test_tracing_again_and_again_is_reported_once_and_the_oldest_trace_goes(call):
    sizes = [*range(1, 34), 33, 2, 1]
    results, runs, warnings = call("Calling.Retraces", sizes, False)
    assert results == [size**2 for size in sizes]
    assert runs == 34
    assert warnings.count("shapes of its arguments keep changing") == 1


def test_one_tensor_in_two_places_is_two_arguments(call):
    assert call("Calling.OneTensorTwice") == [-1, 3, 1]


def test_whatever_a_step_captures_takes_effect_when_it_changes(call):
    values = [1, 1, 2, 3, 4, 5, 6, 7, 8, 16]
    traces = [1, 0, 1, 1, 1, 1, 1, 1, 1, 1]  # the second change is to an unrelated variable
    assert call("Calling.Captures") == [[v, v, t] for v, t in zip(values, traces, strict=True)]


def test_a_learning_rate_that_is_set_later_counts(call):
    assert call("Calling.LearningRate") == [-1, -2, -3, -13]


@pytest.mark.parametrize(
    ("seed", "own_seed", "jit"),
    [(None, None, False), (1, None, False), (1, 5, False), (None, 5, False), (None, None, True)],
)
def test_random_ops_draw_afresh_in_each_call_on_each_thread_and_under_a_tape(call, seed, own_seed, jit):
    first, second = np.array(call("Calling.Random", seed, own_seed, jit))
    assert len(np.unique(first)) == first.size
    if seed is not None:
        np.testing.assert_array_equal(first[:5], second[:5])


def test_dropout_has_one_mask_in_a_call_and_another_in_the_next(call):
    calls = call("Calling.Dropout")
    assert all(output == gradient and set(output) == {0, 2} for output, gradient in calls)
    assert len({tuple(output) for output, _ in calls}) == 4


@pytest.mark.parametrize("bindings_tape", [False, True])
def test_it_is_differentiated_by_arguments_variables_and_captured_tensors(call, bindings_tape):
    expected = [[18 * x**2, 3 * x**3, 2 * x**3, 36 * x][: 3 if bindings_tape else 4] for x in (1, 2, 3)]
    assert call("Calling.Derivatives", bindings_tape) == [expected, 1]


def test_a_custom_gradient_inside_it_holds_for_a_tape_outside(call):
    assert call("Calling.CustomGradientFromOutside") == [-5] * 3


def test_threads_share_it_and_each_call_acts_once(call):
    assert call("Calling.Threads") == [0, 200, 200]


def test_a_call_that_fails_spoils_no_later_one(call):
    first, second, third, fourth = call("Calling.FailsOnce")
    assert [second, fourth] == [1, 2]
    assert "is not in [0, 2)" in first
    assert "is not in [0, 2)" in third


@pytest.mark.parametrize(
    ("kind", "error"),
    [
        ("dtypes", "ValueError: The branches of cond must be tensors of the same number and dtypes"),
        ("pred", "ValueError: pred must be a boolean scalar"),
        ("count", "ValueError: The body's results and loop_vars must be"),
        ("null", "ArgumentNullException"),
    ],
)
def test_a_mistake_is_named(call, kind, error):
    assert call("Calling.Mistake", kind).startswith(error)


@pytest.mark.parametrize("jit", [False, True])
def test_a_saved_model_fine_tunes_as_in_python(call, tmp_path, jit):
    first = [keras.layers.Dense(3, "gelu"), keras.layers.Flatten()] if jit else [keras.layers.SimpleRNN(3)]
    model = chain((5, 3), *first, keras.layers.BatchNormalization(), keras.layers.Dense(2))
    tf.saved_model.save(model, tmp_path)
    model.compile(keras.optimizers.Adam(0.01), "mse")
    expected = [model.train_on_batch(noise(i, 4, 5, 3), noise(i + 50, 4, 2)) for i in range(20)]
    losses, runs, warnings = call("Calling.FineTune", tmp_path, jit)
    assert (runs, warnings) == (3, "")  # the third checks the second
    assert_close(losses, expected, 1e-4)


def test_a_long_fit_of_recurrent_layers_follows_python(call):
    layers = keras.layers
    model = chain(
        (3,), layers.Embedding(6, 3, mask_zero=True), layers.GRU(2, return_sequences=True), layers.LSTM(2)
    )
    model.compile(keras.optimizers.Adam(0.01), "mse", run_eagerly=True)
    tokens = np.floor(np.abs(noise(0, 26, 3)) * 5)
    history = model.fit(tokens, noise(1, 26, 2), batch_size=4, epochs=4, verbose=0, shuffle=False)
    assert_close(call("Calling.LongFit"), history.history["loss"], 1e-4)
