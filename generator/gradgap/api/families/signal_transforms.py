"""tf.signal's Fourier and cosine transforms."""

import math
from collections.abc import Callable
from typing import Any

from gradgap.api.table import absent, function, rule, shared
from gradgap.compiler.signature import INT, TENSOR, Sight, choice
from gradgap.sources.tf_private import private_member, tf

_ND = ("fftnd", "ifftnd", "rfftnd", "irfftnd")
absent(
    "TensorFlow has no CPU kernel for it; see tf.signal.fft, fft2d and fft3d",
    *(f"{module}.{name}" for module in ("tf", "tf.signal") for name in _ND),
)
function("tf.signal.mfccs_from_log_mel_spectrograms")


def _padded(x: Any, sizes: list[Any]) -> Any:
    """With zeros after each of its last axes that is shorter. A graph can infer the new sizes."""
    shape = tf.shape(x)
    lacking = [[0, tf.maximum(size - shape[axis], 0)] for axis, size in enumerate(sizes, -len(sizes))]
    return tf.raw_ops.Pad(
        input=x, paddings=tf.raw_ops.Pad(input=lacking, paddings=[[x.shape.rank - len(sizes), 0], [0, 0]])
    )


def _real_transform(op: str, rank: int) -> Callable[..., Any]:
    is_inverse = op.startswith("I")
    single, double = (tf.complex64, tf.complex128) if is_inverse else (tf.float32, tf.float64)
    results = (tf.float32, tf.float64) if is_inverse else (tf.complex64, tf.complex128)

    def transform(input_tensor: Any, fft_length: Any) -> Any:
        x = tf.convert_to_tensor(input_tensor, dtype_hint=single)
        if x.dtype not in (single, double):
            raise ValueError(f"input_tensor must be {single.name} or {double.name}")
        if x.shape.rank < rank:
            raise ValueError(f"input_tensor must have a rank of at least {rank}")
        result = {"Treal" if is_inverse else "Tcomplex": results[x.dtype != single]}
        if fft_length is None:
            *outer, last = (tf.shape(x)[axis] for axis in range(-rank, 0))
            lengths = tf.stack([*outer, tf.maximum(2 * (last - 1), 0) if is_inverse else last])
        else:
            lengths = tf.convert_to_tensor(fft_length, tf.int32)
            if not lengths.shape.is_compatible_with([rank]):
                raise ValueError(f"fft_length must be a list of length {rank}")
            *outer, last = (lengths[axis] for axis in range(rank))
            x = _padded(x, [*outer, last // 2 + 1 if is_inverse else last])
        return getattr(tf.raw_ops, op)(input=x, fft_length=lengths, **result)

    return transform


for _rank, _suffix in enumerate(("", "2D", "3D"), 1):
    for _op in (f"RFFT{_suffix}", f"IRFFT{_suffix}"):
        rule(f"tf.signal.{_op.lower()}", "Python pads by walking static shapes", sees=Sight.RANKS)(
            _real_transform(_op, _rank)
        )


def _shifted(x: Any, axes: Any, sign: int) -> Any:
    rank = tf.rank(x)
    axes = tf.raw_ops.Range(start=0, limit=rank, delta=1) if axes is None else tf.convert_to_tensor(axes)
    halves = tf.gather(tf.shape(x), tf.where(axes < 0, axes + rank, axes)) // 2
    return tf.roll(x, halves if sign > 0 else -halves, axes)


_LISTS_AXES = "Python lists the axes one by one"


@rule("tf.signal.fftshift", _LISTS_AXES, sees=Sight.NOTHING)
def fftshift(x: Any, axes: Any) -> Any:
    return _shifted(x, axes, 1)


@rule("tf.signal.ifftshift", _LISTS_AXES, sees=Sight.NOTHING)
def ifftshift(x: Any, axes: Any) -> Any:
    return _shifted(x, axes, -1)


@shared(length=TENSOR, sees=Sight.RANKS)
def with_length(x: Any, length: Any) -> Any:
    """Cut, or padded with zeros, along the last axis."""
    length = tf.convert_to_tensor(length, tf.int32)
    return _padded(tf.convert_to_tensor(x), [length])[..., :length]


@shared(type=choice(1, 2, 3, 4), norm=choice("ortho"), sees=Sight.RANKS)
def cosine_transform(input: Any, type: int, norm: str | None = None) -> Any:
    transform = private_member("ops.signal.dct_ops._dct_internal")
    x = tf.convert_to_tensor(input)
    if type != 4:
        return transform(x, type, norm=norm)
    size = tf.shape(x)[-1]
    odd_terms = transform(with_length(x, 2 * size), 2)[..., 1::2]
    return odd_terms * (math.sqrt(0.5) * tf.math.rsqrt(tf.cast(size, x.dtype))) if norm else odd_terms


def _checked_cosine_transform(input: Any, type: Any, n: Any, axis: Any, norm: str | None) -> Any:
    x = tf.convert_to_tensor(input)
    if axis != -1:
        raise ValueError("axis must be -1")
    if n is not None and n < 1:
        raise ValueError("n must be positive")
    if type == 1:
        if norm:
            raise ValueError("norm must be null for type 1")
        tf.debugging.Assert(tf.shape(x)[-1] > 1, ["input must have a last size of at least 2 for type 1"])
    return cosine_transform(x if n is None else with_length(x, n), type, norm)


_PADS_BY_RANK = "Python pads with a list as long as the rank"
_COSINE: dict[str, Any] = {"n": INT, "norm": choice("ortho"), "sees": Sight.RANKS}
rule("tf.signal.dct", _PADS_BY_RANK, **_COSINE)(_checked_cosine_transform)


@rule("tf.signal.idct", _PADS_BY_RANK, **_COSINE)
def idct(input: Any, type: Any, n: Any, axis: Any, norm: str | None) -> Any:
    return tf.signal.dct(input, 3 if type == 2 else 2 if type == 3 else type, n, axis, norm)
