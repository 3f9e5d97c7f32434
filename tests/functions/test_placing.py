"""A model that was exported for another device runs here, as in Python."""

import pytest
import tensorflow as tf

from tests.functions.test_loading import X
from tests.functions.wire import pack
from tests.functions.zoo import Module, variable
from tests.scenarios import assert_close

DEVICES = ["/GPU:0", "/job:localhost/replica:0/task:0/device:GPU:3", "/CPU:1"]


def straight(self, x):
    with tf.device(self.place):
        hidden = tf.tanh(x @ self.w)
    with tf.device("/CPU:0"):
        return hidden * tf.reduce_sum(self.w)


def nested(self, x):
    with tf.device(self.place):
        for _ in tf.range(2):
            with tf.device(self.place):
                x = tf.function(straight)(self, x) if tf.reduce_sum(x) > -100 else -x
    return x


def exported(folder, model):
    model(tf.constant(X))
    options = tf.saved_model.SaveOptions(experimental_variable_policy="save_variable_devices")
    tf.saved_model.save(model, str(folder), options=options)
    return folder


def in_python(model):
    with tf.GradientTape() as tape:
        y = model(tf.constant(X))
    return [y.numpy(), tape.gradient(y, model.w).numpy()]


@pytest.fixture(scope="module", params=[(straight, DEVICES[0]), *((nested, each) for each in DEVICES)])
def placed(request, tmp_path_factory):
    function, place = request.param
    with tf.device(DEVICES[0]):
        model = Module(function, w=variable(3, 3), place=place)
    folder = exported(tmp_path_factory.mktemp("placed"), model)
    assert place.rpartition("/")[2].encode() in (folder / "saved_model.pb").read_bytes()
    return model, folder


@pytest.mark.parametrize("how", ["eager", "compiled", "compiled forward"])
def test_it_runs_trains_and_saves(call, placed, tmp_path, how):
    model, folder = placed
    answer = call("Placing.Use", folder, [pack(X)], how, tmp_path / "tuned")
    assert not isinstance(answer, str), answer
    results, untaped, devices, warnings = answer
    expected = in_python(model)
    assert_close([*results, untaped], [*expected, expected[0]], 1e-5)
    assert [device.rpartition("device:")[2] for device in devices] == ["CPU:0"] and warnings == ""
    # The copy keeps its devices, for a machine that has them.
    assert (tmp_path / "tuned" / "saved_model.pb").read_bytes() == (folder / "saved_model.pb").read_bytes()
    original, tuned = (tf.saved_model.load(str(each)).w.numpy() for each in (folder, tmp_path / "tuned"))
    assert_close(tuned, 2 * original, 1e-6)


def test_xla_compiles_it(call, tmp_path):
    exported(tmp_path / "model", model := Module(straight, w=variable(3, 3), place=DEVICES[0]))
    results, _, _, warnings = call("Placing.Use", tmp_path / "model", [pack(X)], "xla", tmp_path / "tuned")
    assert_close(results, in_python(model), 1e-5)
    assert warnings == ""


def test_a_session_runs_it(call, tmp_path):
    def without_variables(self, x):
        with tf.device(DEVICES[0]):
            return tf.tanh(x)

    exported(tmp_path, Module(without_variables))
    assert_close(call("Placing.InSession", tmp_path, [pack(X)]), tf.tanh(X).numpy(), 1e-6)
