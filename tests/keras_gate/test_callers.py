"""What reads the call stack gives the same answers however the JIT compiles the callers."""

import re
import shutil

import keras
import numpy as np
import pytest
from keras import layers, losses, optimizers

from gradgap import paths
from gradgap.keras_gate.verdict import TOLERANCE
from tests.keras_gate.kit import chain, noise
from tests.scenarios import assert_close

# A method is compiled again after 30 calls, and with its profile after 30 more.
ROUNDS = 80


@pytest.fixture(params=["0", "1"], ids=["untiered", "tiered"])
def call(start, request):
    call = start(DOTNET_TieredCompilation=request.param, DOTNET_TC_CallCountingDelayMs="0")
    call("Behaviour.Repair")
    return call


def test_one_class_reads_the_stack_and_none_has_a_thread_static():
    sources = {path.name: path.read_text("utf-8") for path in (paths.RUNTIME / "Keras").rglob("*.cs")}
    assert [name for name, text in sources.items() if re.search("Stack(Trace|Frame)", text)] == ["Callers.cs"]
    assert [name for name, text in sources.items() if "ThreadStatic" in text] == []


@pytest.mark.parametrize("loss", ["derived", "halved"])
def test_fit_evaluate_and_predict(call, loss):
    x, y, weight = noise(1, 4, 3), noise(9, 4, 2), np.float32([1, 0, 2, 0.5])
    model = chain(3, layers.Dense(2, kernel_regularizer=keras.regularizers.L2(0.3)))
    scale = 0.5 if loss == "halved" else 1
    optimizer = optimizers.RMSprop(0.05, epsilon=0.1)
    model.compile(optimizer, "mse", loss_weights=scale, weighted_metrics=[], run_eagerly=True)
    # A round has four steps.
    tiled = [np.concatenate([each] * 4) for each in (x, y, weight)]
    history = model.fit(*tiled[:2], 4, sample_weight=tiled[2], shuffle=False, verbose=0).history
    evaluation = model.evaluate(x, y, sample_weight=weight, verbose=0)
    expected = [*history["loss"], evaluation, *model(x).numpy().ravel()]
    assert_close(call("Tiers.Train", loss, ROUNDS // 4), [expected], TOLERANCE)


def test_masked_scores(call):
    y, output = (
        noise(9, 2, 3, 2),
        chain(3, layers.Embedding(3, 2, mask_zero=True))(np.array([[1, 2, 0], [2, 0, 0]])),
    )
    errors = np.abs(y - output.numpy())
    weighted = losses.MeanSquaredError()(y, output, np.float32([[1], [3]]))
    expected = [errors[output._keras_mask.numpy()].mean(), errors.mean(), weighted]
    assert_close(call("Tiers.Score", ROUNDS), [expected], TOLERANCE)


def test_files_of_weights_their_order_and_a_nested_model(call, tmp_path):
    if not call("Files.HasHdf5"):
        pytest.skip("needs the native libhdf5 that HDF.PInvoke loads")
    loaded, early, late, nested = call("Tiers.Build", tmp_path, ROUNDS)
    assert (loaded, early) == ([[3, 4]], "")
    assert "Models.weights" in late and "must begin with keras.layers.InputLayer" in nested


def test_a_binding_whose_methods_have_other_names_is_refused(start, program, tmp_path):
    folder = shutil.copytree(program.parent, tmp_path / "program")
    dll = folder / "Tensorflow.Keras.dll"
    dll.write_bytes(dll.read_bytes().replace(b"\0run_predict_step\0", b"\0run_renamed_step\0"))
    call = start(folder / program.name)
    call("Behaviour.Repair")
    error = call("Tiers.Score", 1)
    assert error.startswith("NotSupportedException") and "Model has no method run_predict_step" in error
