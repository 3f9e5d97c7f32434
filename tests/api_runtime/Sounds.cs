using System;
using System.Collections.Generic;
using Tensorflow;
using tf = GradGap.TF;

/// <summary>What the gate cannot see of the signal and CTC functions. test_sounds.py has Python's equivalents.</summary>
static class Sounds
{
    static readonly Dictionary<string, Func<Tensor, Tensor>> Layers = new()
    {
        ["frame"] = x => tf.signal.frame(x, 10, 4),
        ["frame to the end"] = x => tf.signal.frame(x, 10, 4, pad_end: true),
        ["stft"] = x => tf.signal.stft(x, 10, 4),
        ["stft and back"] = x => tf.signal.inverse_stft(tf.signal.stft(x, 10, 4), 10, 4),
        ["rfft"] = x => tf.signal.rfft(x),
        ["rfft and back"] = x => tf.signal.irfft(tf.signal.rfft(x, new[] { 64 })),
        ["dct"] = x => tf.signal.dct(x, n: 12, norm: "ortho"),
        ["mfccs"] = x => tf.signal.mfccs_from_log_mel_spectrograms(x),
        ["mdct and back"] = x => tf.signal.inverse_mdct(tf.signal.mdct(x, 8)),
        ["overlap_and_add"] = x => tf.signal.overlap_and_add(tf.signal.frame(x, 10, 4), 3),
        ["fftshift"] = x => tf.signal.fftshift(x, 1),
        ["mel"] = x => tf.signal.linear_to_mel_weight_matrix(5, 9),
        ["noise"] = x => tf.random.normal(tf.shape(x)),
    };

    public static object StaticShape(string name)
    {
        var graph = new Graph().as_default();
        try
        {
            return Layers[name](Binding.tf.placeholder(tf.float32, (-1, 50))).shape.dims;
        }
        finally
        {
            graph.Exit();
        }
    }

    public static object Windowed()
    {
        var (signal, window) = (new[] { 1.0, -2, 3, 5, 0, 4 }, new[] { 0.1, 1, 0.7, 0.3 });
        var spectra = tf.signal.stft(signal, 4, 2, window_fn: window);
        return tf.signal.inverse_stft(spectra, 4, 2, window_fn: tf.constant(window)).ToArray<float>();
    }

    static readonly Dictionary<string, Func<Tensor>> Unaligned = new()
    {
        ["logit_length must leave a step"] = () => Loss(new[,] { { 1, 1 } }, 2, 2),
        ["label_length must not exceed"] = () => Loss(new[,] { { 1, 2 } }, 3, 4),
        ["labels must be classes other than the blank"] = () => Loss(new[,] { { 0, 2 } }, 2, 4),
        ["blank_index must be one of the classes"] = () => Loss(new[,] { { 1, 2 } }, 2, 4, blank: 3),
    };

    static Tensor Loss(int[,] labels, int count, int steps, long blank = 0)
        => tf.nn.ctc_loss(labels, tf.zeros((4, 1, 3)), new[] { count }, new[] { steps }, blank_index: blank);

    public static object WithoutAlignment(string complaint) => Unaligned[complaint]().ToArray<float>();

    public static object InUnevenShards() => tf.nn.embedding_lookup(new[] { tf.zeros((1, 2)), tf.zeros((3, 2)) }, 0).ToArray<float>();
}
