"""What Python's Keras fills in by itself either works, or says what to write."""

import pytest
from keras import layers, optimizers

from gradgap.keras_gate.verdict import TOLERANCE
from tests.keras_gate.kit import chain, noise
from tests.scenarios import assert_close

# The binding's arguments have reset_after false, and to its SimpleRNNCell no activation means none.
WITH_ONLY_UNITS = {
    "LSTM": lambda: layers.LSTM(2),
    "GRU": lambda: layers.GRU(2, reset_after=False),
    "SimpleRNN": lambda: layers.SimpleRNN(2),
    "LSTMCell": lambda: layers.LSTM(2),
    "GRUCell": lambda: layers.GRU(2, reset_after=False),
    "SimpleRNNCell": lambda: layers.SimpleRNN(2, activation=None),
    "stacked": lambda: layers.RNN([layers.GRUCell(3, reset_after=False), layers.LSTMCell(2)]),
}
KINDS = "Dense regularized Conv1D LayerNormalization BatchNormalization EinsumDense LSTM GRU Bidirectional"


@pytest.mark.parametrize("kind", WITH_ONLY_UNITS)
def test_a_recurrent_layer_with_only_its_units_trains(repaired, kind):
    model = chain((4, 3), WITH_ONLY_UNITS[kind]())
    model.compile(optimizers.SGD(0.3), "mse", run_eagerly=True)
    expected = model.fit(noise(1, 4, 4, 3), noise(9, 4, 2), epochs=3, verbose=0, shuffle=False).history[
        "loss"
    ]
    assert_close(repaired("Slips.OnlyUnits", kind), expected, TOLERANCE)


def test_the_bindings_own_simple_rnn_trains_with_only_its_units(repaired):
    first, second, third = repaired("Slips.OnlyUnits", "new SimpleRNN")
    assert first > second > third


@pytest.mark.parametrize("kind", ["LSTM", "GRU"])
@pytest.mark.parametrize(
    "how", [("OnlyUnits", "new "), ("OnlyUnits", "new RNN of "), ("CalledWithOnlyUnits", "")]
)
def test_the_bindings_own_fail_with_the_fix(start, how, kind):
    # The error leaves the binding in graph mode.
    call = start()
    call("Behaviour.Repair")
    assert f"Write keras.layers.{kind}(units)" in call(f"Slips.{how[0]}", how[1] + kind)
    assert "keras" not in call("Slips.OtherNullReference")


@pytest.mark.parametrize("our_tape", [False, True])
@pytest.mark.parametrize("stacked", [0, 1, 2])
@pytest.mark.parametrize("kind", KINDS.split())
def test_a_layer_that_its_model_does_not_list_is_named(repaired, kind, stacked, our_tape):
    warnings, names = repaired("Slips.Unstacked", kind, stacked, our_tape)
    if stacked == 2:
        assert warnings == ""
    else:
        first = warnings.splitlines()[0]
        assert f"records {', '.join(names[stacked:])}, but" in first and "StackLayers" in first


@pytest.mark.parametrize("how", ["in turn", "functional", "frozen", "copied"])
def test_a_model_that_is_left_alone_on_purpose_gets_no_warning(repaired, how):
    assert repaired("Slips.OnPurpose", how) == ""
