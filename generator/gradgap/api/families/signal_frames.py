"""tf.signal's windows, its frames, and the transforms that run frame by frame."""

from typing import Any

from gradgap.api.families.signal_transforms import with_length
from gradgap.api.table import absent, equivalent, function, rule, shared
from gradgap.compiler.signature import DTYPE, FLOAT, NONE, TENSOR, TEXT, Sight, choice
from gradgap.sources.tf_private import tf

absent(
    'it returns a function; give tf.signal.inverse_stft the window_fn "inverse_hann_window" instead',
    "tf.signal.inverse_stft_window_fn",
)

function(
    *("tf.signal.hann_window", "tf.signal.hamming_window", "tf.signal.vorbis_window"),
    *("tf.signal.kaiser_bessel_derived_window", "tf.signal.overlap_and_add"),
    sees=Sight.RANKS,
)


@rule(
    "tf.signal.linear_to_mel_weight_matrix",
    "Python's message for crossed edges formats their values",
    num_spectrogram_bins=TENSOR,
    sample_rate=FLOAT | TENSOR,
    lower_edge_hertz=FLOAT,
    upper_edge_hertz=FLOAT,
    sees=Sight.RANKS,
)
def linear_to_mel_weight_matrix(**arguments: Any) -> Any:
    if arguments["lower_edge_hertz"] >= arguments["upper_edge_hertz"]:
        raise ValueError("lower_edge_hertz must be less than upper_edge_hertz")
    return tf.signal.linear_to_mel_weight_matrix(**arguments)


@rule("tf.signal.kaiser_window", "Python reads the length, as its formula fails for one", sees=Sight.RANKS)
def kaiser_window(window_length: Any, beta: Any, dtype: Any) -> Any:
    length = tf.convert_to_tensor(window_length, tf.int32)
    return tf.where(tf.equal(length, 1), tf.constant(1, dtype), tf.signal.kaiser_window(length, beta, dtype))


def _scalar(name: str, value: Any) -> Any:
    tensor = tf.convert_to_tensor(value)
    if tensor.shape.rank != 0 or tensor.dtype not in (tf.int32, tf.int64):
        raise ValueError(f"{name} must be an integer")
    return tf.raw_ops.Cast(x=tensor, DstT=tf.int32)


def _count(limit: Any) -> Any:
    return tf.raw_ops.Range(start=0, limit=limit, delta=1)


@rule(
    "tf.signal.frame",
    "Python finds a greatest common divisor, in a loop, only to gather larger pieces",
    pad_value=TENSOR,
    sees=Sight.RANKS,
)
def frame(signal: Any, frame_length: Any, frame_step: Any, pad_end: bool, pad_value: Any, axis: Any) -> Any:
    signal = tf.convert_to_tensor(signal)
    rank = signal.shape.rank
    if not -rank <= axis < rank:
        raise ValueError("axis must be one of signal's")
    length, step = _scalar("frame_length", frame_length), _scalar("frame_step", frame_step)
    axis %= rank
    size = tf.shape(signal)[axis]
    if pad_end:
        frames = (size + step - 1) // step
        lacking = tf.maximum((frames - 1) * step + length - size, 0)
        paddings = tf.raw_ops.Pad(input=[[0, lacking]], paddings=[[axis, rank - 1 - axis], [0, 0]])
        filler = tf.convert_to_tensor(pad_value, signal.dtype)
        signal = tf.raw_ops.PadV2(input=signal, paddings=paddings, constant_values=filler)
    else:
        frames = tf.maximum((size - length) // step + 1, 0)
    places = tf.expand_dims(_count(frames) * step, 1) + _count(length)
    return tf.raw_ops.GatherV2(params=signal, indices=places, axis=axis)


@equivalent("ops.signal.spectral_ops._enclosing_power_of_two")
def _power_of_two(value: Any) -> Any:
    """For a tensor Python takes logarithms in float32, which may round up."""
    powers = tf.constant([2**exponent for exponent in range(31)])
    return tf.gather(powers, tf.reduce_sum(tf.cast(powers < tf.cast(value, tf.int32), tf.int32)))


_WINDOWS = ("hann_window", "hamming_window", "vorbis_window", "kaiser_window", "kaiser_bessel_derived_window")
_WINDOW = NONE | TEXT | TENSOR
_TAKES_A_FUNCTION = "Python takes the window as a function, and C# as its name or as a tensor"


@shared(window_fn=choice(*_WINDOWS) | TENSOR, dtype=DTYPE, sees=Sight.RANKS)
def window(window_fn: Any, length: Any, dtype: Any) -> Any:
    if isinstance(window_fn, str):
        return getattr(tf.signal, window_fn)(length, dtype=dtype)
    return tf.convert_to_tensor(window_fn, dtype)


def _as_function(window_fn: Any) -> Any:
    return None if window_fn is None else lambda length, dtype: window(window_fn, length, dtype)


@rule("tf.signal.stft", _TAKES_A_FUNCTION, window_fn=NONE | choice(*_WINDOWS) | TENSOR, sees=Sight.RANKS)
def stft(window_fn: Any, **others: Any) -> Any:
    return tf.signal.stft(window_fn=_as_function(window_fn), **others)


@shared(window_fn=TEXT | TENSOR, dtype=DTYPE, sees=Sight.RANKS)
def synthesis_window(window_fn: Any, length: Any, step: Any, dtype: Any) -> Any:
    """A name such as "inverse_hann_window" stands for what tf.signal.inverse_stft_window_fn makes."""
    for name in ("hann_window", "hamming_window"):
        if isinstance(window_fn, str) and window_fn == f"inverse_{name}":
            return tf.signal.inverse_stft_window_fn(step, _as_function(name))(length, dtype)
    return window(window_fn, length, dtype)


@rule("tf.signal.inverse_stft", _TAKES_A_FUNCTION, window_fn=_WINDOW, sees=Sight.RANKS)
def inverse_stft(stfts: Any, frame_length: Any, frame_step: Any, fft_length: Any, window_fn: Any) -> Any:
    if stfts.shape.rank < 2:
        raise ValueError("stfts must have a rank of at least 2")
    length = _scalar("frame_length", frame_length)
    frames = tf.signal.irfft(stfts, [_power_of_two(length) if fft_length is None else fft_length])
    frames = with_length(frames, length)
    if window_fn is not None:
        frames *= synthesis_window(window_fn, length, frame_step, frames.dtype)
    return tf.signal.overlap_and_add(frames, frame_step)


@rule("tf.signal.mdct", _TAKES_A_FUNCTION, window_fn=_WINDOW, norm=choice("ortho"), sees=Sight.RANKS)
def mdct(window_fn: Any, **others: Any) -> Any:
    tf.debugging.Assert(tf.equal(others["frame_length"] % 4, 0), ["frame_length must be a multiple of 4"])
    return tf.signal.mdct(window_fn=_as_function(window_fn), **others)


@rule("tf.signal.inverse_mdct", _TAKES_A_FUNCTION, window_fn=_WINDOW, norm=choice("ortho"), sees=Sight.SIZES)
def inverse_mdct(window_fn: Any, **others: Any) -> Any:
    return tf.signal.inverse_mdct(window_fn=_as_function(window_fn), **others)
