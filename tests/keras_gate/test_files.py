"""Files of weights, files from before Training.Repair(), and Python's. The gate saves its own cases."""

import json
import tarfile
from pathlib import Path

import keras
import pytest
from keras import layers

from gradgap.keras_gate.verdict import TOLERANCE
from tests.keras_gate.kit import chain, noise
from tests.scenarios import assert_close


@pytest.fixture(scope="module")
def stock(start):
    return start()


def load(call, name, path):
    answer = call("Files.Load", name, path)
    assert not isinstance(answer, str), answer
    return answer[0], *answer[1]


@pytest.mark.parametrize(
    "name", ["plain", "recurrent", "new-bias", "bidirectional", "stacked", "attention", "heads", "adapted"]
)
def test_weights_come_back_from_the_file_as_it_is_now(repaired, h5, name):
    for shift in (0, 0.1):
        saved = repaired("Files.Save", name, h5, shift)
        assert list(load(repaired, name, h5)) == ["", *saved]


@pytest.mark.parametrize("name", ["plain", "recurrent", "new-bias", "attention"])
@pytest.mark.parametrize("whole", [False, True])
def test_files_from_before_still_load(stock, repaired, request, tmp_path, name, whole):
    path = tmp_path / "model" if whole else request.getfixturevalue("h5")
    saved = stock("Files.Save", name, path, 0)
    assert not isinstance(saved, str), saved
    if whole and name == "recurrent":
        assert "The layer lstm has 3 weights, and" in repaired("Files.Load", name, path), "the file has none"
        return
    warnings, output, weights = load(repaired, name, path)
    assert (warnings, weights[: len(saved[1])]) == ("", saved[1])
    if name == "recurrent":
        assert output != saved[0], "the first time step counts now"
    else:
        assert_close(output, saved[0], TOLERANCE)


@pytest.mark.parametrize("name", ["old-bias", "old-lstm-bias"])
def test_a_bias_that_the_binding_made_despite_use_bias_is_kept(stock, repaired, h5, tmp_path, name):
    before, saved = stock("Files.Save", name, h5, 0)
    warnings, output, weights = load(repaired, name, h5)
    assert "despite use_bias: false" in warnings and weights == saved
    if name == "old-bias":
        assert_close(output, before, TOLERANCE)
    assert repaired("Files.LoadAndSave", name, h5, tmp_path / "model") == [output, weights]
    assert list(load(repaired, name, tmp_path / "model")) == ["", output, weights]


def test_the_first_load_of_a_process_reads_an_old_file_too(stock, start, h5):
    before, _ = stock("Files.Save", "new-bias", h5, 0)
    fresh = start()
    fresh("Behaviour.Repair")
    assert_close(load(fresh, "new-bias", h5)[1], before, TOLERANCE)


def test_a_missing_file_is_an_error(repaired, h5):
    assert repaired("Files.Load", "plain", h5).startswith("FileNotFoundException: load_weights finds no file")


def test_an_old_file_has_no_bidirectional_weights_and_the_load_says_so(stock, repaired, h5):
    _, saved = stock("Files.Save", "bidirectional", h5, 0)
    warnings, _, weights = load(repaired, "bidirectional", h5)
    assert "has no weights for bidirectional" in warnings
    assert (len(weights), weights[6:]) == (9, saved)


def test_pythons_recurrent_model_loads(repaired, tmp_path):
    model = chain(
        (4, 3), layers.Conv1D(3, 2, padding="causal", activation="gelu"), layers.Bidirectional(layers.GRU(2))
    )
    model.save(tmp_path, save_traces=False)
    warnings, output, _ = load(repaired, "", tmp_path)
    assert warnings == ""
    assert_close(output, model(noise(1, 2, 4, 3)).numpy(), TOLERANCE)


def test_a_model_that_cannot_come_back_corrected_is_refused(repaired, tmp_path):
    chain((4, 3), layers.SimpleRNN(2, kernel_constraint=keras.constraints.NonNeg())).save(
        tmp_path, save_traces=False
    )
    error = repaired("Files.Load", "", tmp_path)
    assert "with a corrected SimpleRNN: SimpleRNN has no option kernel_constraint" in error


@pytest.mark.parametrize("suffix", [".h5", ""])
def test_what_a_release_saved_still_loads(repaired, request, tmp_path, suffix):
    """The archive has what Files.Save wrote and answered with the libraries of that commit."""
    if suffix:
        request.getfixturevalue("h5")
    with tarfile.open(Path(__file__).with_name("saved_by_cbdabaf.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    states = json.loads((tmp_path / "states.json").read_text())
    for name in ("plain", "bidirectional", "stacked", "attention", "heads", "adapted"):
        warnings, output, weights = load(repaired, name, tmp_path / (name + suffix))
        assert (warnings, weights) == ("", states[name + suffix][1])
        assert_close(output, states[name + suffix][0], TOLERANCE)
