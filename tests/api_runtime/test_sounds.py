"""What the gate cannot see of the signal and CTC functions. Sounds.cs has the same cases."""

import pytest
import tensorflow as tf

signal = tf.signal

LAYERS = {
    "frame": lambda x: signal.frame(x, 10, 4),
    "frame to the end": lambda x: signal.frame(x, 10, 4, pad_end=True),
    "stft": lambda x: signal.stft(x, 10, 4),
    "stft and back": lambda x: signal.inverse_stft(signal.stft(x, 10, 4), 10, 4),
    "rfft": signal.rfft,
    "rfft and back": lambda x: signal.irfft(signal.rfft(x, [64])),
    "dct": lambda x: signal.dct(x, n=12, norm="ortho"),
    "mfccs": signal.mfccs_from_log_mel_spectrograms,
    "mdct and back": lambda x: signal.inverse_mdct(signal.mdct(x, 8)),
    "overlap_and_add": lambda x: signal.overlap_and_add(signal.frame(x, 10, 4), 3),
    "fftshift": lambda x: signal.fftshift(x, 1),
    "mel": lambda x: signal.linear_to_mel_weight_matrix(5, 9),
    "noise": lambda x: tf.random.normal(tf.shape(x)),
}


@pytest.mark.parametrize("name", LAYERS)
def test_the_next_layer_knows_the_sizes_when_only_the_batch_is_unknown(call, name):
    shape = LAYERS[name](tf.zeros((7, 50))).shape
    assert call("Sounds.StaticShape", name) == [-1 if size == 7 else size for size in shape]


def test_a_window_may_be_a_tensor(call):
    def window(length, dtype):
        return tf.constant([0.1, 1, 0.7, 0.3], dtype)

    spectra = signal.stft([1.0, -2, 3, 5, 0, 4], 4, 2, window_fn=window)
    expected = signal.inverse_stft(spectra, 4, 2, window_fn=window).numpy()
    assert call("Sounds.Windowed") == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    "complaint",
    [
        "logit_length must leave a step",
        "label_length must not exceed",
        "labels must be classes other than the blank",
        "blank_index must be one of the classes",
    ],
)
def test_dense_labels_that_have_no_likelihood_are_refused(call, complaint):
    reply = call("Sounds.WithoutAlignment", complaint)
    assert reply.startswith("ArgumentException") and complaint in reply, reply


def test_shards_of_other_sizes_than_python_assumes_are_refused(call):
    reply = call("Sounds.InUnevenShards")
    assert reply.startswith("ArgumentException") and "params must be shards" in reply, reply
