"""Arithmetic, casts, ranges and reductions."""

from functools import cache
from typing import Any

import numpy as np

from gradgap.api.table import equivalent, function, rule, shared
from gradgap.compiler.public.dtypes import DTypeSymbol
from gradgap.compiler.signature import BOOL, DTYPE, FLOAT, INT, INTS, SPARSE, TENSOR, TENSORS, Sight
from gradgap.compiler.trace.constants import convert, shared_dtype
from gradgap.compiler.trace.paths import Unsupported
from gradgap.model.op_def import FLOATS
from gradgap.sources.tf_private import tf

_RANGE_DTYPES = (tf.float64, tf.float32, tf.int64, tf.int32)  # widest first
_REAL_DTYPES = (*FLOATS, *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)))
_HORNER_STEPS, _HORNER_ROUNDS = 4, 8

function("tf.cumsum", "tf.math.cumprod", "tf.math.cumulative_logsumexp", axis=TENSOR)
function("tf.math.count_nonzero", keepdims=BOOL, sees=Sight.NOTHING)
function("tf.linspace", axis=INT, sees=Sight.NOTHING)
function("tf.math.sobol_sample", skip=TENSOR)
function("tf.math.unsorted_segment_mean", "tf.math.unsorted_segment_sqrt_n", sees=Sight.NOTHING)
function("tf.math.angle", sees=Sight.NOTHING)
function("tf.abs", "tf.sign", "tf.sqrt")
function("tf.cast", x=SPARSE, sees=Sight.NOTHING)


def _on_sparse_values(name: str) -> None:
    @rule(f"tf.{name}", "Python finds the sparse version by dispatch", x=SPARSE, sees=Sight.NOTHING)
    def _sparse(x: Any) -> Any:
        return tf.SparseTensor(x.indices, getattr(tf, name)(x.values), x.dense_shape)


for _name in ("abs", "sign", "sqrt"):
    _on_sparse_values(_name)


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
        raise Unsupported(f"it has more than {most} coefficients")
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
    if dtype.is_integer or limit == 0:
        return limit
    kind = dtype.as_numpy_dtype
    nearest = kind(float(limit))
    return float(np.nextafter(nearest, kind(0)) if abs(float(nearest)) > abs(limit) else nearest)


@cache
def _sources_by_limits(target: str) -> dict[tuple[int | float, ...], list[str]]:
    """The dtypes that can overflow the target, by the limits to clip them to."""
    groups: dict[tuple[int | float, ...], list[str]] = {}
    low, high = _extremes(tf.as_dtype(target))
    for name in _REAL_DTYPES:
        least, most = _extremes(source := tf.as_dtype(name))
        if least < low or most > high:
            limits = tuple(_nearest_within(each, source) for each in (max(least, low), min(most, high)))
            groups.setdefault(limits, []).append(name)
    return groups


@shared()
def clipped_to_fit(value: Any, dtype: Any) -> Any:
    value = tf.convert_to_tensor(value)
    for target in _REAL_DTYPES:
        if groups := dtype == tf.as_dtype(target) and _sources_by_limits(target):
            for (low, high), sources in groups.items():
                if _is_among(value.dtype, sources):
                    return tf.raw_ops.ClipByValue(t=value, clip_value_min=low, clip_value_max=high)
            break
    return value


@rule("tf.saturate_cast", "Python works out the limits with NumPy, which would fork for each pair of dtypes")
def _saturate_cast(value: Any, dtype: Any) -> Any:
    value = tf.convert_to_tensor(value)
    if not value.dtype.is_numeric:
        raise TypeError("value must be numeric")
    if not dtype.is_numeric:
        raise TypeError("dtype must be numeric")
    if value.dtype.is_quantized or dtype.is_quantized:
        raise Unsupported("it casts a quantized dtype")
    if value.dtype.is_complex and dtype.is_complex:
        parts = [clipped_to_fit(part(value), dtype.real_dtype) for part in (tf.math.real, tf.math.imag)]
        return tf.cast(tf.complex(*parts), dtype)
    return tf.cast(clipped_to_fit(tf.math.real(value), dtype.real_dtype), dtype)
