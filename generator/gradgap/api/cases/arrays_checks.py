"""Clipping, counting and assertions."""

from math import inf

from gradgap.api.cases.builder import (
    Calls,
    Draw,
    Fn,
    cases,
    const,
    dt,
    each,
    fixed,
    sparse,
    static_shape,
    variable,
)


@cases("clip_by_value", "float32 float64 float16 int32")
def clip_by_value(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]), -1, 1)
    yield f(d.to("float64").x([2, 3]), 0.1, each(0.7, inf))
    yield f(d.x([2, 3]), d.x([3], (-1, -0.5)), d.x([], (0.5, 1)))
    yield f([1, 5, 9], 2, const(6))
    yield f(d.x([3]), d.x([2, 3]), 2).rejects("clip_value_min")
    yield f(d.x([]), 0, d.x([3])).rejects("clip_value_max")
    yield f([1, 5], 0.5, 2).rejects("clip_value_min")


@cases("clip_by_norm", "float32 float64")
def clip_by_norm(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]), each(0.1, 100))
    yield f(d.x([2, 3]), d.x([], (0.2, 0.4)), axes=each(1, [0], [-1, 0]))
    yield f(d.of([0, 0]), 1.0)
    yield f(d.x([3]), d.x([2, 3], (1, 2))).rejects("clip_norm")
    yield f([3, 4], 1).rejects("t")


@cases("linalg.global_norm", "float32 float64")
def global_norm(f: Fn, d: Draw) -> Calls:
    yield f([d.x([2, 3]), None, d.x([])])
    yield f(each([d.x([2]) for _ in range(12)], [variable(d.x([2])), [1.0, 2.0]], [None], []))
    yield f(d.x([2])).rejects("t_list")
    yield f([d.x([2]), d.to("float64").x([2])]).rejects("t_list")


@cases("clip_by_global_norm", "float32 float64")
def clip_by_global_norm(f: Fn, d: Draw) -> Calls:
    yield f([d.x([2, 3]), None, d.x([])], each(0.1, 100))
    yield f([d.x([2]) for _ in range(12)], d.x([], (0.5, 1)))
    yield f((d.x([2]), d.to("float64").x([2])), 1.0, use_norm=d.x([], (2, 3)))
    yield f([fixed(d.of([inf, 1])), fixed(d.x([2]))], 1.0)
    yield f(each([None], []), 1.0)
    yield f(d.x([2]), 1.0).rejects("t_list")


@cases("math.bincount", "int32 int64")
def bincount(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 4], (0, 5)))
    yield f([1, 1, 4], minlength=each(None, 8), maxlength=each(None, const(3)), dtype=dt.float32)
    yield f(d.x([2, 4], (0, 3)), weights=d.to("float64").x([2, 4]), axis=each(None, -1))
    yield f(d.x([2, 4], (0, 3)), axis=each(0, -1), binary_output=True)
    yield f(each(d.x([0]), [0.5, 2.0]))
    yield f([1, 2], [1, 1], binary_output=True).rejects("binary_output")
    yield f([[1, 2]], axis=1).rejects("axis")
    yield f([-1, 2]).rejects("arr")


@cases("math.confusion_matrix", "int32 int64")
def confusion_matrix(f: Fn, d: Draw) -> Calls:
    yield f(d.x([6], (0, 3)), d.x([6], (0, 2)))
    yield f(
        [1, 2, 2], [0, 2, 2], each(4, const(3)), weights=each(None, d.to("float32").x([3])), dtype=dt.float32
    )
    yield f([[1], [0]], [1.0, 1.0])
    yield f([1, 0], [[1], [1]], weights=[2, 3])
    yield f([-1, 0], [0, 0]).rejects("labels")
    yield f([0, 0], each([0, -1], [0, 2], [0, 1, 1]), 2).rejects("predictions")
    yield f([0, 0], [0, 1], weights=[1]).rejects("weights")


@cases("histogram_fixed_width histogram_fixed_width_bins", "float32 float64")
def histograms(f: Fn, d: Draw) -> Calls:
    yield f(d.x([3, 4]), d.of([-1, 1]), nbins=5)
    yield f([-1.0, 0.255, 7.0], [0.0, 1.0], nbins=each(100, const(3)))
    yield f([0.5], [0.0, 1.0], dtype=dt.int64)
    yield f([0.5], [0.0, 1.0], nbins=0).rejects("nbins")


@cases("math.is_non_decreasing math.is_strictly_increasing", "float32 int32")
def monotonic(f: Fn, d: Draw) -> Calls:
    yield f(d.of([[1, 2], [2, 5]]))
    yield f(each([1, 2, 4], [2, 1], 3, d.x([0])))
    yield f([True]).rejects("x")


@cases("edit_distance")
def edit_distance(f: Fn, d: Draw) -> Calls:
    hypothesis = sparse([[0, 0], [0, 1], [1, 0]], d.ints([3], 0, 2), [2, 3])
    truth = sparse([[0, 0], [1, 0], [1, 1], [1, 2]], d.ints([4], 0, 2), [2, 3])
    yield f(hypothesis, truth, normalize=each(True, False))
    yield f(hypothesis, sparse([[0, 0, 0]], const([1]), [2, 1, 1])).rejects("truth")


@cases("ensure_shape", "float32 int32")
def ensure_shape(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 13]), [None, 13])
    yield f(d.x([2, 3]), each((2, 3), [None, None], None, static_shape(None, 3)))
    yield f(1.5, [])
    yield f(d.x([2, 3]), each([None, 2], [None], [])).rejects("shape")


@cases("Assert")
def asserts(f: Fn, d: Draw) -> Calls:
    yield f(each(True, const(True)), ["x is", d.x([2])], summarize=each(None, 1))
    yield f(each(False, const(False)), [d.x([2])]).rejects("condition")


@cases("assert_equal assert_less assert_greater", "float32 int32")
def comparisons(f: Fn, d: Draw) -> Calls:
    holding = {"tf.assert_equal": 2, "tf.assert_less": 3, "tf.assert_greater": 1}[f.name]
    yield f(d.of([2, 2]), d.of(holding))
    yield f([2, 2], holding, message="two", summarize=1)
    yield f(d.of([2, 2]), d.of([holding, 3 if holding == 2 else 2]), message="two").rejects("x", "y")


@cases("assert_rank")
def assert_rank(f: Fn, d: Draw) -> Calls:
    yield f(each(d.x([2, 3]), [[1]], d.sparse([2, 3])), 2)
    yield f(d.x([]), const(0), message="a scalar")
    yield f(d.x([2, 3]), each(1, [2], 2.0)).rejects("rank")
