"""Arithmetic, casts, ranges and reductions."""

from functools import cache
from operator import attrgetter
from typing import Any

import numpy as np

from gradgap.api.table import absent, equivalent, function, rule, shared
from gradgap.compiler.public.dtypes import DTypeSymbol
from gradgap.compiler.signature import BOOL, DTYPE, FLOAT, INT, INTS, SPARSE, TENSOR, TENSORS, Sight
from gradgap.compiler.trace.constants import convert, shared_dtype
from gradgap.compiler.trace.paths import Unsupported
from gradgap.model.op_def import FLOATS
from gradgap.sources.tf_private import tf

_RANGE_DTYPES = (tf.float64, tf.float32, tf.int64, tf.int32)  # widest first
_INTEGERS = tuple(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))
_SPARSE_TOO = (
    "abs",
    "negative",
    "sign",
    "sqrt",
    "square",
    "tanh",
    "math.erf",
    "math.bessel_i0e",
    "math.bessel_i1e",
)
_HORNER_STEPS, _HORNER_ROUNDS = 4, 8

function("tf.cumsum", "tf.math.cumprod", "tf.math.cumulative_logsumexp", axis=TENSOR)
function("tf.math.count_nonzero", keepdims=BOOL, sees=Sight.NOTHING)
function("tf.linspace", axis=INT, sees=Sight.NOTHING)
absent("the native library that the bindings load has no kernel for SobolSample", "tf.math.sobol_sample")
function("tf.math.unsorted_segment_mean", "tf.math.unsorted_segment_sqrt_n", sees=Sight.NOTHING)
function("tf.math.angle", sees=Sight.NOTHING)
function("tf.cast", x=SPARSE, sees=Sight.NOTHING)


def _sparse_overload(name: str) -> None:
    function(f"tf.{name}")

    @rule(f"tf.{name}", "Python finds the sparse version by dispatch", x=SPARSE, sees=Sight.NOTHING)
    def _on_values(x: Any) -> Any:
        return tf.SparseTensor(x.indices, attrgetter(name)(tf)(x.values), x.dense_shape)


def _skipping_empty_segments(name: str) -> None:
    @rule(
        f"tf.math.{name}",
        "Python's gradient divides by the size of an empty segment",
        corrects="at second order when a segment is empty",
    )
    def _reduced(data: Any, segment_ids: Any) -> Any:
        result = getattr(tf.math, name)(data, segment_ids)
        sizes = tf.math.segment_sum(tf.ones_like(segment_ids, tf.int32), segment_ids)
        return tf.raw_ops.Select(condition=sizes > 0, x=result, y=tf.stop_gradient(result))


for _name in _SPARSE_TOO:
    _sparse_overload(_name)
for _name in ("segment_max", "segment_mean", "segment_min"):
    _skipping_empty_segments(_name)


def _is_among(dtype: Any, names: list[str]) -> bool:
    return dtype.is_among(names) if isinstance(dtype, DTypeSymbol) else dtype.name in names


@equivalent("ops.math_ops._ReductionDims")
def _reduction_axes(x: Any, axis: Any) -> Any:
    """Python lists all axes with NumPy, which would fork for each rank."""
    if axis is not None:
        return axis
    x = tf.convert_to_tensor(x)
    if x.shape.is_fully_defined():
        return convert(list(range(x.shape.rank)), tf.int32)
    return tf.raw_ops.Range(start=0, limit=tf.raw_ops.Rank(input=x), delta=1)


@rule("tf.math.divide_no_nan", "Python asks which operand is a tensor")
def _divide_no_nan(x: Any, y: Any) -> Any:
    dtype = shared_dtype([x, y])
    return tf.math.divide_no_nan(convert(x, dtype), convert(y, dtype))


@rule("tf.add_n", "Python looks at each item of the list", inputs=TENSORS)
def _add_n(inputs: Any) -> Any:
    if not inputs:
        raise ValueError("inputs must hold at least one tensor")
    return inputs[0] if len(inputs) == 1 else tf.raw_ops.AddN(inputs=inputs)


@rule(
    "tf.math.accumulate_n",
    "Python looks at each item of the list",
    inputs=TENSORS,
    shape=INTS,
    tensor_dtype=DTYPE,
    sees=Sight.RANKS,
)
def _accumulate_n(inputs: Any, shape: Any, tensor_dtype: Any) -> Any:
    total = tf.add_n(inputs)
    if tensor_dtype is not None and total.dtype != tensor_dtype:
        raise TypeError("tensor_dtype must be the dtype of the inputs")
    if shape is not None and not total.shape.is_compatible_with(shape):
        raise ValueError("shape must be the shape of the inputs")
    return total


@shared(coeffs=TENSORS)
def horner(value: Any, coeffs: Any, x: Any) -> Any:
    for index in range(_HORNER_STEPS):
        if len(coeffs) <= index:
            break
        value = coeffs[index] + value * x
    return value


@rule("tf.math.polyval", "Python loops over the coefficients", coeffs=TENSORS)
def _polyval(coeffs: Any, x: Any) -> Any:
    x, most = tf.convert_to_tensor(x), 1 + _HORNER_STEPS * _HORNER_ROUNDS
    if len(coeffs) > most:
        raise Unsupported(f"it was not compiled for more than {most} coefficients")
    if not coeffs:
        return tf.zeros_like(x)
    value = coeffs[0]
    for start in range(1, most, _HORNER_STEPS):
        value = horner(value, coeffs[start:], x)
    return value


@shared(bound=INT | FLOAT | TENSOR)
def range_bound(bound: Any, dtype: Any) -> Any:
    """A number must fit the dtype, and a tensor is cast to it."""
    if not tf.is_tensor(bound):
        return tf.convert_to_tensor(bound, dtype)
    bound = tf.convert_to_tensor(bound, dtype_hint=dtype)
    return bound if bound.dtype == dtype else tf.cast(bound, dtype)


@rule("tf.range", "Python asks of each bound whether it is a tensor, and sorts dtypes", delta=TENSOR)
def _range(start: Any, limit: Any, delta: Any, dtype: Any) -> Any:
    bounds = [0, start, delta] if limit is None else [start, limit, delta]
    if dtype is None:
        bounds = [tf.convert_to_tensor(each) for each in bounds]
        return inferred_range(*bounds)
    start, limit, delta = (range_bound(each, dtype) for each in bounds)
    return tf.raw_ops.Range(start=start, limit=limit, delta=delta)


@shared()
def inferred_range(start: Any, limit: Any, delta: Any) -> Any:
    bounds = {"start": start, "limit": limit, "delta": delta}
    for name, bound in bounds.items():
        if not _is_among(bound.dtype, [each.name for each in _RANGE_DTYPES]):
            raise TypeError(f"{name} must be int32, int64, float32 or float64, unless dtype is given")
    widest = next(
        (each for each in _RANGE_DTYPES[:-1] if any(bound.dtype == each for bound in bounds.values())),
        tf.int32,
    )
    return tf.raw_ops.Range(**{name: tf.cast(bound, widest) for name, bound in bounds.items()})


def _extremes(dtype: Any) -> tuple[int, int]:
    return (
        (int(dtype.min), int(dtype.max))
        if dtype.is_integer
        else (int(float(dtype.min)), int(float(dtype.max)))
    )


def _nearest_within(limit: int, dtype: Any) -> int | float:
    """The value of the dtype that is nearest to the limit, on the side of zero."""
    if dtype.is_integer:
        return limit
    kind = dtype.as_numpy_dtype
    nearest = kind(float(limit))
    return float(np.nextafter(nearest, kind(0)) if abs(float(nearest)) > abs(limit) else nearest)


@cache
def _sources_by_limits(target: str, sources: tuple[str, ...]) -> dict[tuple[int | float, ...], list[str]]:
    """The dtypes that can overflow the target, by the limits to clip them to."""
    groups: dict[tuple[int | float, ...], list[str]] = {}
    low, high = _extremes(tf.as_dtype(target))
    for name in sources:
        least, most = _extremes(source := tf.as_dtype(name))
        if least < low or most > high:
            limits = tuple(_nearest_within(each, source) for each in (max(least, low), min(most, high)))
            groups.setdefault(limits, []).append(name)
    return groups


def _clipped(value: Any, dtype: Any, sources: tuple[str, ...]) -> Any:
    value = tf.convert_to_tensor(value)
    target = next((each for each in (*FLOATS, *_INTEGERS) if dtype == tf.as_dtype(each)), "float64")
    for (low, high), names in _sources_by_limits(target, sources).items():
        if _is_among(value.dtype, names):
            return tf.raw_ops.ClipByValue(t=value, clip_value_min=low, clip_value_max=high)
    return value


@shared()
def integers_within(value: Any, dtype: Any) -> Any:
    return _clipped(value, dtype, _INTEGERS)


@shared()
def floats_within(value: Any, dtype: Any) -> Any:
    return _clipped(value, dtype, tuple(FLOATS))


@rule("tf.saturate_cast", "Python works out the limits with NumPy, which would fork for each pair of dtypes")
def _saturate_cast(value: Any, dtype: Any) -> Any:
    value = tf.convert_to_tensor(value)
    if not value.dtype.is_numeric:
        raise TypeError("value must be numeric")
    if not dtype.is_numeric:
        raise TypeError("dtype must be numeric")
    if value.dtype.is_quantized or dtype.is_quantized:
        raise Unsupported("it was not compiled for a quantized dtype")
    if value.dtype.is_complex and dtype.is_complex:
        parts = [floats_within(part(value), dtype.real_dtype) for part in (tf.math.real, tf.math.imag)]
        return tf.cast(tf.complex(*parts), dtype)
    within = integers_within if value.dtype.is_integer else floats_within
    return tf.cast(within(tf.math.real(value), dtype.real_dtype), dtype)
