"""tf.signal."""

from typing import Any

from gradgap.api.cases.builder import Calls, Draw, Fn, cases, const, dt, each

_REALS, _COMPLEXES = "float32 float64", "complex64 complex128"


class _Named(str):
    """A window: its name to C#, and its function to Python. An inverse one is for a step of two."""

    def __call__(self, length: Any, dtype: Any) -> Any:
        from gradgap.sources.tf_private import tf

        forward = getattr(tf.signal, self.removeprefix("inverse_"))
        made = tf.signal.inverse_stft_window_fn(2, forward) if self.startswith("inverse_") else forward
        return made(length, dtype=dtype)


_WINDOWS = each(*(_Named(f"{kind}_window") for kind in ("hann", "hamming", "vorbis", "kaiser")))


def _rank(f: Fn) -> int:
    return int(f.name[-2]) if f.name.endswith("d") else 1


@cases("signal.fft signal.ifft signal.fft2d signal.ifft2d signal.fft3d signal.ifft3d", _COMPLEXES)
def complex_transforms(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3, 2, 4][-_rank(f) - 1 :]))
    yield f(d.x([3, 2, 3][: _rank(f)]))
    yield f(d.x([2] * (_rank(f) - 1))).rejects("input")
    yield f(d.to("float32").x([2, 2, 2])).rejects("input")


@cases("signal.rfft signal.rfft2d signal.rfft3d", _REALS, rich=2)
def real_transforms(f: Fn, d: Draw) -> Calls:
    rank = _rank(f)
    yield f(d.x([2, 2, 3, 4][-rank - 1 :]))
    yield f(d.x([2, 3, 5][-rank:]), each([3, 2, 8][-rank:], const([2, 4, 3][-rank:])))
    yield f(d.x([0, 2, 2, 4]))
    yield f(d.x([2] * (rank - 1))).rejects("input_tensor")
    yield f(d.to("int32").x([2, 2, 2])).rejects("input_tensor")
    yield f(d.x([2, 2, 2, 2]), [2] * (rank + 1)).rejects("fft_length")


@cases("signal.irfft signal.irfft2d signal.irfft3d", _COMPLEXES, rich=2)
def inverse_real_transforms(f: Fn, d: Draw) -> Calls:
    rank = _rank(f)
    yield f(d.x([2, 2, 3, 3][-rank - 1 :]))
    yield f(d.x([2, 3, 3][-rank:]), each([3, 2, 7][-rank:], const([2, 4, 2][-rank:])))
    yield f(d.x([2] * (rank - 1))).rejects("input_tensor")
    yield f(d.to("float32").x([2, 2, 2])).rejects("input_tensor")


@cases("signal.fftshift signal.ifftshift", "float32 complex64 int32")
def shifts(f: Fn, d: Draw) -> Calls:
    yield f(d.x([3, 4]))
    yield f(d.x([3, 2, 5]), each(0, -1, const([0, -1]), [2]))
    yield f([1, 2, 3])
    yield f(d.x([3]), 1).rejects("axes")


@cases("signal.dct signal.idct", _REALS)
def cosine_transforms(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 5]), each(1, 2, 3, 4))
    yield f(d.x([4]), each(2, 3, 4), norm="ortho")
    yield f(d.x([2, 1, 4]), each(1, 2, 4), n=each(3, 6))
    yield f(d.x([4]), 5).rejects("type")
    yield f(d.x([4]), n=0).rejects("n")
    yield f(d.x([4]), axis=0).rejects("axis")
    yield f(d.x([4]), each(1, 2), norm="forward").rejects("norm")
    yield f(d.x([4]), 1, norm="ortho").rejects("norm")
    yield f(d.x([2, 1]), 1).rejects("input")


@cases("signal.mfccs_from_log_mel_spectrograms", _REALS)
def mfccs(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3, 5]))
    yield f([0.5, 1.0, -2.0])
    yield f(d.x([2, 0])).rejects("log_mel_spectrograms")


@cases(
    """signal.hann_window signal.hamming_window signal.vorbis_window signal.kaiser_window
    signal.kaiser_bessel_derived_window""",
    "float32 float64 float16",
)
def windows(f: Fn, d: Draw) -> Calls:
    yield f(10, dtype=d.dt)
    yield f(each(1, 2, 7, const(1), const(4)))
    yield f(4, dtype=dt.int32).rejects("dtype")
    yield f(each([4], 2.5)).rejects("window_length")


@cases("signal.hann_window signal.hamming_window")
def symmetric_windows(f: Fn, d: Draw) -> Calls:
    yield f(each(0, 1, 6, 7), periodic=False)


@cases("signal.kaiser_window signal.kaiser_bessel_derived_window", _REALS)
def kaiser_windows(f: Fn, d: Draw) -> Calls:
    yield f(6, each(0.3, 4, d.x([], (1, 3))), d.dt)


@cases("signal.frame", "float32 int32 complex64")
def frame(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 9]), 4, 2)
    yield f(d.x([7]), each(3, 9), each(1, 4), pad_end=each(True, False))
    yield f(d.x([2, 5, 3]), 2, 2, True, each(0.5, d.x([])), axis=each(1, -3))
    yield f(d.x([2, 6]), const(3), const(2))
    yield f([1, 2, 3, 4], 2, 1)
    yield f(d.x([]), 1, 1).rejects("signal")
    yield f(d.x([4]), [2], 1).rejects("frame_length")
    yield f(d.x([4]), 2, each(0, 1.5)).rejects("frame_step")
    yield f(d.x([4]), 2, 1, axis=1).rejects("axis")


@cases("signal.overlap_and_add", "float32 float64 int32")
def overlap_and_add(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3, 4]), 2)
    yield f(d.x([3, 4]), each(1, 4, 6, const(3)))
    yield f(d.x([4]), 2).rejects("signal")
    yield f(d.x([2, 4]), each(1.5, [2])).rejects("frame_step")


@cases("signal.linear_to_mel_weight_matrix", _REALS)
def mel(f: Fn, d: Draw) -> Calls:
    yield f(4, 9, 16000, 80.1, 7600, d.dt)
    yield f()
    yield f(3, each(9, const(17)), each(8000.5, const(8000)))
    yield f(0).rejects("num_mel_bins")
    yield f(lower_edge_hertz=each(-1.0, 3900.0)).rejects("lower_edge_hertz")
    yield f(sample_rate=each(0, 4000)).rejects("sample_rate")
    yield f(dtype=dt.int32).rejects("dtype")


@cases("signal.stft", _REALS)
def stft(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 13]), 6, 3)
    yield f(d.x([11]), 4, 3, each(None, 3, 7), pad_end=each(True, False))
    yield f(d.x([2, 1, 9]), const(4), const(2), window_fn=None)
    yield f(d.x([2, 3]), 4, 2)
    yield f(d.x([]), 4, 2).rejects("signals")
    yield f(d.to("int32").x([8]), 4, 2).rejects("signals")
    yield f(d.x([8]), 4, 2, window_fn="square").rejects("window_fn")
    yield f(d.x([8]), 4, 2, window_fn=_WINDOWS)


@cases("signal.inverse_stft", _COMPLEXES)
def inverse_stft(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3, 5]), 6, 3)
    yield f(d.x([3, 3]), 4, 2, each(None, 3, 7))
    yield f(d.x([2, 3]), const(4), const(4), window_fn=None)
    yield f(d.x([3]), 4, 2).rejects("stfts")
    yield f(
        d.x([2, 5]), 5, 2, window_fn=each(_Named("inverse_hann_window"), _Named("inverse_hamming_window"))
    )
    yield f(d.x([2, 3]), 4, 2, window_fn=_Named("hamming_window"))


@cases("signal.mdct", _REALS)
def mdct(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 14]), 8)
    yield f(d.x([9]), const(4), pad_end=each(True, False), norm="ortho")
    yield f(d.x([8]), 4, window_fn=None)
    yield f(d.x([12]), 6).rejects("frame_length")
    yield f(d.x([8]), 4, norm="forward").rejects("norm")
    yield f(d.x([8]), 4, _Named("kaiser_bessel_derived_window"))


@cases("signal.inverse_mdct", _REALS)
def inverse_mdct(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3, 4]))
    yield f(d.x([3, 2]), window_fn=None, norm=each(None, "ortho"))
    yield f(d.x([4])).rejects("mdcts")
    yield f(d.x([3, 2]), _Named("kaiser_bessel_derived_window"))
