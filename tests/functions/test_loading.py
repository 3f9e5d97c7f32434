"""What TrainableModel offers and refuses, and what the binding's own loader gains."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from tests.functions.test_models import STEPS, loss_of, train
from tests.functions.wire import pack, pack_all, plain
from tests.functions.zoo import Module, noise, variable
from tests.models.agreement import TOLERANCE
from tests.scenarios import assert_close

X = noise(4, 3)
KERAS_3 = Path(sys.prefix, "keras3")


def export(folder, model, x=X, **options):
    model(tf.constant(x))
    tf.saved_model.save(model, str(folder), **options)
    return folder


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def dense(tmp_path):
    return export(tmp_path / "a modèl", Module(lambda self, x: x @ self.w, w=variable(3, 2)))


@pytest.mark.parametrize("how", ["plain", "recompute", "second order"])
def test_the_backward_pass_sees_the_mask_and_a_counter_moves_once(call, tmp_path, how):
    def noisy(self, x):
        for _ in tf.range(2):
            self.calls.assign_add(1.0)
            x = tf.nn.dropout(x, 0.3)
        return x * x

    ones = np.ones(200, np.float32)
    folder = export(tmp_path, model := Module(noisy, calls=tf.Variable(0.0, trainable=False)), ones)
    (output,), gradient, (calls,) = call("Loading.Gradient", folder, [pack(ones)], True, how)
    assert 50 < np.count_nonzero(output) < 150
    assert_close(gradient, 2 * np.array(output), 1e-5)
    assert calls == model.calls + 2


def test_keras_dropout_follows_the_mode(call, tmp_path):
    ones = np.ones((1, 200), np.float32)
    folder = export(tmp_path, tf.keras.Sequential([tf.keras.layers.Dropout(0.5)]), ones)
    (output,), gradient, _ = call("Loading.Gradient", folder, [pack(ones)], True, "plain")
    assert set(output[0]) == {0, 2} and gradient == output
    assert call("Loading.Gradient", folder, [pack(ones)], False, "plain")[:2] == [
        [ones.tolist()],
        ones.tolist(),
    ]


def test_a_convolution_of_any_batch_size_has_a_second_derivative(call, tmp_path):
    x, model = (
        tf.constant(noise(2, 4, 4, 2)),
        tf.keras.Sequential([tf.keras.layers.Conv2D(2, 2, activation="tanh")]),
    )
    export(tmp_path, model, x)
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(x)
        first = tape.gradient(model(x), x)
    found = call("Loading.Gradient", tmp_path, [pack(x)], False, "second order")[1]
    assert_close(found, tape.gradient(first, x).numpy(), TOLERANCE)


def test_an_input_that_is_watched_late_has_its_gradient(call, dense):
    assert_close(
        call("Loading.Gradient", dense, [pack(X)], False, "late watch")[1],
        np.ones((4, 2)) @ noise(3, 2).T / 2,
        1e-5,
    )


def test_an_op_without_a_gradient_is_named_and_the_model_still_runs(call, tmp_path):
    folder = export(tmp_path, Module(lambda _, x: tf.linalg.lu(x[:3])[0] + x[:3]))
    (output,), gradient, _ = call("Loading.Gradient", folder, [pack(X)], False, "plain")
    assert np.shape(output) == (3, 3)
    assert gradient.startswith("LookupError: No gradient defined for operation 'Lu' (op type: Lu)")


def test_a_custom_gradient_that_was_not_saved_is_an_error(call, tmp_path):
    model = Module(lambda _, x: tf.custom_gradient(lambda h: (h * h, lambda dy: dy))(x))
    folder = export(tmp_path, model, options=tf.saved_model.SaveOptions(experimental_custom_gradients=False))
    assert "is not in the file" in call("Loading.Gradient", folder, [pack(X)], False, "plain")[1]


def test_the_check_for_nan_names_an_op_inside_a_model(call, tmp_path):
    folder = export(tmp_path, Module(lambda self, x: tf.sqrt(self.w), w=tf.Variable([0.0])))
    found, unchecked = call("Loading.Numerics", folder, [pack(X)])
    assert "The gradient of Sqrt for its input 0" in found and unchecked == [["Infinity"]]


def test_signatures_go_by_name(call, tmp_path):
    model = Module(lambda self, x: x, w=tf.Variable(3.0))
    spec = tf.TensorSpec([None], tf.float32)
    score = tf.function(lambda z, a: {"sum": z + a, "scaled": model.w * z}, input_signature=[spec, spec])
    export(tmp_path, model, signatures={"score": score})
    inputs = {"z": pack(np.float32([2])), "a": pack(np.float32([10]))}
    assert call("Loading.Signature", tmp_path, "score", inputs) == [["scaled", "sum"], [[6], [12]], [2]]
    assert call("Loading.Signature", tmp_path, "serve", inputs) == (
        "KeyNotFoundException: The model has no signature 'serve'. It has score."
    )
    assert "takes a, z, and got z" in call("Loading.Signature", tmp_path, "score", {"z": inputs["z"]})


def test_the_trace_is_picked_by_mode_shape_and_defaults(call, tmp_path):
    model = tf.Module()
    model.f = tf.function(
        lambda x, scale=1, training=False: x * scale + (100 if training else 0) + len(x.shape)
    )
    model.g = tf.function(lambda x, training: tf.where(training, x, -x))
    model.h = tf.function(lambda x, training=False: x)
    one = np.float32(1)
    for x, options in ((one, {"scale": 5}), (one, {}), (one, {"training": True}), ([one], {})):
        model.f(tf.constant(x), **options)
    model.g(tf.constant(one), tf.constant(True))
    model.h(tf.constant(one))
    tf.saved_model.save(model, str(tmp_path))

    def run(function, x, training):
        return call("Loading.Call", tmp_path, function, [pack(x)], training)

    assert [run("f", one, False), run("f", one, True), run("f", [one], False)] == [[1], [101], [[2]]]
    assert [run("g", one, True), run("g", one, False)] == [[1], [-1]]
    assert "h was not saved with training=True" in run("h", one, True)
    assert "no function 'k'. It has f, g, h" in run("k", one, False)
    assert "has no __call__" in run(None, one, False)


def test_tables_and_assets_are_initialised_kept_apart_and_saved(call, tmp_path):
    (words := tmp_path / "words.txt").write_text("cat\ndog\n")
    line, number = tf.lookup.TextFileIndex.WHOLE_LINE, tf.lookup.TextFileIndex.LINE_NUMBER
    model = Module(
        lambda self, x: (self.fixed.lookup(x), self.seen.lookup(x)),
        fixed=tf.lookup.StaticHashTable(
            tf.lookup.TextFileInitializer(str(words), tf.string, line, tf.int64, number), -1
        ),
        seen=tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, 0),
    )
    model.seen.insert(["emu"], tf.constant([5], tf.int64))
    model.remember = tf.function(
        lambda x: [model.seen.insert(x[:1], tf.constant([7], tf.int64)), x][1],
        input_signature=[tf.TensorSpec([2], tf.string)],
    )
    folder = export(tmp_path / "model", model, ["dog", "emu"])
    words.unlink()
    changed, untouched = [[1, -1], [7, 5]], [[1, -1], [0, 5]]
    assert call("Loading.TwoCopies", folder, [pack(["dog", "emu"])]) == [changed, untouched, changed]
    assert_close(changed, plain(tf.saved_model.load(str(folder))(tf.constant(["dog", "emu"]))))
    (folder / "assets" / "words.txt").unlink()
    assert (
        "asset" in (error := call("Loading.Call", folder, None, [], False))
        and "words.txt is missing" in error
    )


@pytest.mark.parametrize(
    ("x", "words"),
    [
        ([np.float64(X)], "input 0 (x) must have the dtype TF_FLOAT, and has TF_DOUBLE"),
        ([X.T], "input 0 (x) must have the shape (4, 3), and has (3, 4)"),
        ([X, X], "it takes 1 (x), and got 2"),
    ],
)
def test_a_wrong_input_is_named(call, dense, x, words):
    assert call("Loading.Call", dense, None, pack_all(x), False) == (
        f"ArgumentException: __call__ cannot take these inputs: {words}."
    )


@pytest.mark.parametrize(
    "name", ["saved_model.pb", "variables/variables.index", "variables/variables.data-00000-of-00001"]
)
def test_a_missing_or_truncated_file_is_named(call, dense, name):
    whole = (dense / name).read_bytes()
    for size in (len(whole) - 1, len(whole) // 2, 0):
        (dense / name).write_bytes(whole[:size])
        error = call("Loading.Call", dense, None, [pack(X)], False)
        assert error.startswith("InvalidDataException") and Path(name).name in error and "truncated" in error
    (dense / name).unlink()
    error = call("Loading.Call", dense, None, [pack(X)], False)
    assert error.startswith("FileNotFoundException") and Path(name).name in error


def test_what_is_not_a_model_folder_is_refused(call, dense, tmp_path):
    assert call("Loading.Call", tmp_path / "none", None, [], False).startswith("DirectoryNotFoundException")
    assert "is a file" in call("Loading.Call", dense / "saved_model.pb", None, [], False)
    other = export(tmp_path / "other", Module(lambda self, x: self.w, w=variable(7)))
    shutil.copytree(other / "variables", dense / "variables", dirs_exist_ok=True)
    assert "is another model's" in call("Loading.Call", dense, None, [], False)


def test_an_op_that_the_native_library_lacks_is_named(call, dense):
    saved = SavedModel.FromString((dense / "saved_model.pb").read_bytes())
    for function in saved.meta_graphs[0].graph_def.library.function:
        for node in function.node_def:
            node.op = node.op.replace("MatMul", "MatMulV9")
    (dense / "saved_model.pb").write_bytes(saved.SerializeToString())
    assert "needs the op MatMulV9, which the native" in call("Loading.Call", dense, None, [pack(X)], False)


def test_saving_over_the_loaded_folder_keeps_other_files_and_leaves_nothing(call, dense):
    (dense / "tokenizer").mkdir()
    (dense / "tokenizer" / "vocab.txt").write_text("mine")
    assert call("Loading.Save", f"{dense}/", dense, 7) == "saved"
    assert (tf.saved_model.load(str(dense)).w.numpy() == 7).all()
    assert (dense / "tokenizer" / "vocab.txt").read_text() == "mine"
    assert list(dense.parent.iterdir()) == [dense]


def test_a_save_that_is_refused_changes_nothing(call, dense, tmp_path):
    (notes := tmp_path / "notes").mkdir()
    (notes / "todo.txt").write_text("mine")
    before = files(tmp_path)
    assert "is not a SavedModel, so it is not replaced" in call("Loading.Save", dense, notes, 7)
    assert files(tmp_path) == before


def test_a_save_that_was_killed_between_its_renames_is_undone(call, dense):
    before = files(dense)
    shutil.copytree(dense, dense.with_name(f".{dense.name}.gradgap-new"))
    dense.rename(dense.with_name(f".{dense.name}.gradgap-old"))
    assert np.shape(call("Loading.Call", dense, None, [pack(X)], False)) == (1, 4, 2)
    assert files(dense) == before and list(dense.parent.iterdir()) == [dense]


def test_a_folder_may_have_brackets_in_its_name(call, dense):
    folder = dense.rename(dense.with_name("model [v2] *"))
    assert call("Loading.Save", folder, folder, 1) == "saved"
    assert_close(call("Loading.Call", folder, None, [pack(X)], False), [X @ np.ones((3, 2))], 1e-5)


def test_keras_reads_back_what_was_saved(call, tmp_path):
    tf.keras.Sequential([tf.keras.layers.Dense(2, input_shape=[3])]).save(tmp_path / "model")
    assert call("Loading.Save", tmp_path / "model", tmp_path / "new" / "model", 7) == "saved"
    assert all(
        (each == 7).all() for each in tf.keras.models.load_model(tmp_path / "new" / "model").get_weights()
    )


@pytest.mark.skipif(not KERAS_3.is_dir(), reason="needs Keras 3, which `make install` puts beside Keras 2")
def test_an_export_of_keras_3_trains_as_in_python(call, tmp_path):
    script = (
        "import sys, keras; from keras import layers; keras.utils.set_random_seed(1);"
        "stack = [layers.Input([5, 3]), layers.LSTM(4), layers.LayerNormalization(), layers.Dense(2)];"
        "keras.Sequential(stack).export(sys.argv[1]); assert keras.__version__.startswith('3.')"
    )
    env = {**os.environ, "PYTHONPATH": str(KERAS_3), "KERAS_HOME": str(tmp_path)}
    subprocess.run(
        [sys.executable, "-c", script, tmp_path / "model"], env=env, check=True, capture_output=True
    )
    x, loaded = noise(4, 5, 3), tf.saved_model.load(str(tmp_path / "model"))
    expected = train(lambda: loaded.serve(x), loaded.trainable_variables)
    answer = call("Models.Train", tmp_path / "model", [pack(x)], True, STEPS, tmp_path / "ours")
    assert_close(answer, [*expected, plain([loaded.serve(x)])], TOLERANCE)
    read_back = tf.saved_model.load(str(tmp_path / "ours"))
    assert_close(answer[-1], plain([read_back.serve(x)]), TOLERANCE)


def looping(self, x):
    return tf.scan(lambda state, row: tf.tanh(state * self.w + row), x)


def normalising(self, x):
    y, mean, _ = tf.compat.v1.nn.fused_batch_norm(x[None, None], self.w, self.w)
    return y * x + mean * tf.cast(tf.argmax(x), tf.float32)


def normalising_with_true_gradient(self, x):
    """Python's gradient leaves out the mean that the op returns, and ours is corrected."""
    y = tf.compat.v1.nn.fused_batch_norm(x[None, None], self.w, self.w)[0]
    return y * x + tf.reduce_mean(x, 0) * tf.cast(tf.argmax(x), tf.float32)


def customised(self, x):
    return tf.custom_gradient(lambda h: (h * h, lambda dy: dy * 7))(x) * self.w


@pytest.mark.parametrize("function", [looping, normalising, customised])
def test_the_bindings_own_loader_gets_pythons_gradient(start, tmp_path, function):
    model, x = Module(function, w=variable(3)), tf.constant(X)
    export(tmp_path, model)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = normalising_with_true_gradient(model, x) if function is normalising else model(x)
        loss = loss_of(y)
    answer = start()("Loading.WithTheBindingsLoader", tmp_path, [pack(X)])
    assert_close(answer, plain([[y], tape.gradient(loss, x)]), TOLERANCE)
