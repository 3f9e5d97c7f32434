"""Reductions, scans and segments."""

from math import inf

from gradgap.api.cases.builder import Call, Calls, Draw, Fn, Input, cases, const, dt, each, fixed
from gradgap.cases.draw import POSITIVE

_TIE = "at a tie Python shares the gradient"
_BY_ZERO = "Python's gradient divides by a factor that is zero"
_EMPTY = "Python's gradient divides by the size of an empty segment"
_NO_CONJUGATE = "Python's gradient for complex inputs lacks a conjugate"
_WRONG_FROM_ORDER = {"tf.math.cumprod": 1, "tf.math.reduce_euclidean_norm": 1, "tf.reduce_prod": 2}


def _marked(f: Fn, d: Draw, call: Call) -> Call:
    order = d.is_complex and _WRONG_FROM_ORDER.get(f.name)
    return call.wrong_derivative(_NO_CONJUGATE, order) if order else call


def _x(f: Fn, d: Draw, shape: list[int]) -> Input:
    return d.distinct(shape) if f.name.endswith(("max", "min")) else d.x(shape)


@cases("reduce_sum reduce_mean reduce_prod", "float32 int32 complex128")
@cases("reduce_max reduce_min", "float32 uint8")
@cases("reduce_all reduce_any", "bool")
@cases("reduce_logsumexp", "float32 float64")
@cases("math.reduce_variance math.reduce_std math.reduce_euclidean_norm", "float32 complex128")
@cases("math.count_nonzero", "float32 bool string")
def reductions(f: Fn, d: Draw) -> Calls:
    yield _marked(f, d, f(_x(f, d, [2, 3, 2]), axis=1))
    yield f(_x(f, d, [2, 3]), keepdims=each(True, False))
    yield f(_x(f, d, [2, 3, 2]), axis=[0, -1], keepdims=True)
    yield f(_x(f, d, [2, 3]), axis=const([-1]))
    yield f(_x(f, d, [2, 3]), axis=2).rejects("axis")


@cases("reduce_sum reduce_mean reduce_max reduce_logsumexp")
def reduced_edges(f: Fn, d: Draw) -> Calls:
    yield f(each(d.x([]), [[1.0, 2], [3, 5]]))
    yield f(d.x([2, 3]), axis=[])
    yield f(fixed(d.x([0, 2])), axis=0)
    yield f(d.x([2, 3]), axis=each([1, -1], 1.0)).rejects("axis")


@cases("reduce_sum reduce_mean")
def of_a_list_of_tensors(f: Fn, d: Draw) -> Calls:
    yield f([d.x([2]), d.x([2])], axis=each(None, 0))


@cases("reduce_sum reduce_max reduce_logsumexp", "bool")
@cases("reduce_all math.reduce_variance math.reduce_std", "int32")
def wrong_dtype(f: Fn, d: Draw) -> Calls:
    yield f(d.x([3])).rejects("input_tensor")


@cases("reduce_max reduce_min")
def ties(f: Fn, d: Draw) -> Calls:
    yield f(d.of([1, 2, 2, 2, 1, 1])).stands(_TIE)


@cases("reduce_logsumexp")
def without_overflow(f: Fn, d: Draw) -> Calls:
    yield f(fixed(d.of([[1000, 1000], [-inf, -inf], [inf, 0]])), axis=1)


@cases("math.count_nonzero", "int32")
def counted(f: Fn, d: Draw) -> Calls:
    yield f(d.ints([3, 4], 0, 1), axis=0, dtype=each(dt.int32, dt.float32))


@cases("argmax argmin", "float32 int64")
def positions(f: Fn, d: Draw) -> Calls:
    yield f(d.distinct([3, 4]))
    yield f(d.distinct([2, 3, 4]), axis=each(-1, const(1, "int64")), output_type=dt.int32)
    yield f(each([1, 3, 3, 1], d.mask([4])))
    yield f(d.x([2, 3]), axis=2).rejects("axis")
    yield f(d.x([0])).rejects("input")
    yield f(d.x([2]), output_type=dt.float32).rejects("output_type")


@cases("cumsum math.cumprod", "float32 int32 complex128")
@cases("math.cumulative_logsumexp", "float32 float64")
def scans(f: Fn, d: Draw) -> Calls:
    yield _marked(f, d, f(d.x([3, 2])))
    yield f(d.x([2, 3]), axis=const(-1), reverse=True)
    # The first item is then minus infinity for cumulative_logsumexp, which has no slope.
    x = fixed(d.x([2, 3])) if f.name.endswith("logsumexp") else d.x([2, 3])
    yield f(x, axis=1, exclusive=True, reverse=each(True, False))
    yield f(d.x([2, 3]), axis=2).rejects("axis")


@cases("math.cumprod")
def with_a_zero(f: Fn, d: Draw) -> Calls:
    yield f(d.of([2, 0, 3, 0.5])).wrong_derivative(_BY_ZERO)


@cases("math.segment_sum math.segment_prod math.segment_mean", "float64")
@cases("math.segment_max math.segment_min", "float32 int32")
def sorted_segments(f: Fn, d: Draw) -> Calls:
    with_a_gap = f(_x(f, d, [5, 2]), const([0, 0, 2, 2, 3]))
    yield with_a_gap if f.name.endswith(("sum", "prod")) else with_a_gap.wrong_derivative(_EMPTY, 2)
    yield f(_x(f, d, [3]), [0, 1, 1])
    yield f(_x(f, d, [3]), each([1, 0, 1], [0, 1])).rejects("segment_ids")


@cases("math.unsorted_segment_sum math.unsorted_segment_max math.unsorted_segment_min", "float32 int32")
@cases("math.unsorted_segment_mean", "float32 float64 int32")
@cases("math.unsorted_segment_prod math.unsorted_segment_sqrt_n", "float32 float64")
def unsorted_segments(f: Fn, d: Draw) -> Calls:
    yield f(_x(f, d, [5, 2]), const([2, 0, 2, -1, 1]), 3)
    yield f(_x(f, d, [2, 2, 2]), const([[0, 1], [1, 1]], "int64"), const(2, "int64"))
    yield f([1.0, 2.0, 3.0], [0, 2, 0], 4)
    yield f(_x(f, d, [3]), each([0, 1, 2], [0, 1]), 2).rejects("segment_ids")


@cases("sparse.segment_sum sparse.segment_mean sparse.segment_sqrt_n", "float32")
def gathered_segments(f: Fn, d: Draw) -> Calls:
    yield f(d.x([4, 2]), const([3, 0, 3]), const([0, 0, 2]))
    yield f(d.x([4, 2], POSITIVE), [1, 2], [1, 1], num_segments=each(3, const(4)))
    yield f(d.x([4, 2]), [1, 2, 1], [0, 0, 1], sparse_gradient=True)
    yield f(d.x([4, 2]), [4], [0]).rejects("indices")
