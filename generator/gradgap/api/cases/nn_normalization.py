"""tf.nn: moments, and normalization by them or by a norm."""

from gradgap.api.cases.builder import Calls, Draw, Fn, cases, const, each

_POSITIVE = (0.5, 2.0)
_HOLDS_THE_MEAN = "Python holds the mean constant in the variance"


@cases("nn.moments", "float32 float64 float16")
def moments(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3, 4]), [0, 1]).wrong_derivative(_HOLDS_THE_MEAN, order=2)
    yield f(d.x([2, 1, 4]), axes=each(-1, [-1], (0, 2), None), keepdims=each(True, False)).wrong_derivative(
        _HOLDS_THE_MEAN, order=2
    )
    yield f(const([[1, 2], [5, 9]]), [0], shift=1)
    yield f(d.x([2, 3]), [2]).rejects("axes")


@cases("nn.weighted_moments", "float32 float64 float16")
def weighted_moments(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3, 4]), [0, 1], d.x([2, 3, 1], _POSITIVE))
    yield f(d.x([2, 3]), each(-1, None), d.x([3], _POSITIVE), keepdims=each(True, False))
    yield f(d.x([2, 3]), [1], frequency_weights=[[1, 2, 0], [0, 0, 0]])
    yield f(d.x([2, 3]), [2], 1.0).rejects("axes")
    yield f(d.x([2, 3]), [1], d.x([2])).rejects("frequency_weights")


@cases("nn.sufficient_statistics", "float32 float64 int32")
def sufficient_statistics(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3, 4]), [0, -1])
    yield f(d.x([2, 3]), each([0], [0, 0]), shift=d.x([3]), keepdims=each(True, False))
    yield f(d.x([2, 3]), [], 0.5)
    yield f(d.x([2, 3]), [2]).rejects("axes")


@cases("nn.normalize_moments", "float32 float64")
def normalize_moments(f: Fn, d: Draw) -> Calls:
    yield f(d.x([], _POSITIVE), d.x([3]), d.x([3]), each(None, d.x([3]), 0.1))
    yield f(4.0, d.x([3]), d.x([3]), None)
    yield f(4.0, d.x([3]), d.x([2]), None).rejects("variance_ss")


@cases("nn.batch_normalization", "float32 float64")
def batch_normalization(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]), d.x([3]), d.x([3], _POSITIVE), each(None, d.x([3])), each(None, d.x([3])), 0.001)
    yield f(
        d.x([2, 3, 2]),
        d.x([3, 1]),
        d.x([3, 1], _POSITIVE),
        offset=0.1,
        scale=2,
        variance_epsilon=d.x([], _POSITIVE),
    )
    yield f(d.x([2, 3], dtype="float16"), d.x([3]), d.x([3], _POSITIVE), d.x([3]), d.x([3]), 0.001)
    yield f(d.x([2, 3]), d.x([2]), d.x([2], _POSITIVE), None, None, 0.001).rejects("mean")


@cases("nn.batch_norm_with_global_normalization", "float32 float64")
def global_normalization(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 1, 2, 3]), d.x([3]), d.x([3], _POSITIVE), d.x([3]), d.x([3]), 0.001, each(True, False))
    yield f(d.x([2, 1, 2, 3]), d.x([2]), d.x([2], _POSITIVE), None, None, 0.001, False).rejects("mean")


@cases("nn.l2_normalize", "float32 float64 complex64")
def l2_normalize(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]), axis=-1)
    yield f(d.x([2, 3, 2]), each(None, [0, 2], const(1)))
    yield f(d.x([2, 3]), dim=0, epsilon=100)
    yield f([[0.0, 0.0], [3.0, 4.0]], 1)
    yield f(d.x([2, 3]), 2).rejects("axis")
    yield f(d.x([2, 3]), axis=0, dim=0).rejects("axis", "dim")


@cases("linalg.normalize", "float32 float64 complex64")
def normalize(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]))
    yield f(d.x([2, 3]), ord=each(1, 2, 3.5, float("inf")), axis=-1)
    yield f(d.x([2, 3, 2]), each("fro", 1), (1, 2))
    yield f(d.x([2, 3]), each(0, "nuclear", "fro")).rejects("ord")
