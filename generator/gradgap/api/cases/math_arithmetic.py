"""Elementwise arithmetic that is more than an op's wrapper, casts, sums of lists, and ranges."""

from math import inf, nan

from gradgap.api.cases.builder import Calls, Draw, Fn, Input, cases, const, dt, each, fixed, variable
from gradgap.cases.draw import POSITIVE, Interval

_DOMAINS: dict[str, Interval] = {
    **dict.fromkeys(("acos", "erfinv"), (-0.75, 0.75)),
    **dict.fromkeys(("ndtri", "erfcinv"), (0.2, 0.8)),
    **dict.fromkeys(("sqrt", "rsqrt", "pow", "xlog1py", "lbeta"), POSITIVE),
}


def _x(f: Fn, d: Draw, shape: list[int]) -> Input:
    return d.x(shape, _DOMAINS.get(f.name.rpartition(".")[2]))


@cases("abs sign math.conj math.real math.imag math.angle", "float32 complex128")
@cases("acos exp sqrt math.rsqrt sigmoid math.reciprocal_no_nan", "float32 complex128")
@cases("floor math.ceil round nn.softplus math.log_sigmoid", "float32 float16")
@cases("math.erfinv math.erfcinv math.ndtri math.bessel_i0 math.bessel_i1", "float64")
@cases("math.bessel_i0e math.bessel_i1e", "float64")
def unary(f: Fn, d: Draw) -> Calls:
    yield f(_x(f, d, [2, 3]))
    yield f(float(_x(f, d, []).array))
    first = {"softplus": "features", **dict.fromkeys(("real", "imag", "angle"), "input")}
    if f.name not in ("tf.math.imag", "tf.math.reciprocal_no_nan"):
        yield f(const(["text"])).rejects(first.get(f.name.rpartition(".")[2], "x"))


@cases("math.reciprocal_no_nan")
def of_zero(f: Fn, d: Draw) -> Calls:
    yield f(fixed(d.of([0, 2])))
    yield f(d.ints([2], 1, 3)).rejects("x")


@cases("abs sign round math.conj math.real math.imag", "int32")
def of_integers(f: Fn, d: Draw) -> Calls:
    yield f(each(d.x([4]), -3))


@cases("round floor sigmoid math.log_sigmoid")
def halves_and_extremes(f: Fn, d: Draw) -> Calls:
    yield f(fixed(d.of([0.5, 1.5, -2.5, -200, 200])))


@cases("add subtract multiply pow", "float32 int32")
@cases("divide truediv math.divide_no_nan", "float32 complex128 int32 uint8")
@cases("math.multiply_no_nan math.xdivy math.xlog1py math.floordiv", "float32")
@cases("equal not_equal", "float32 string")
def binary(f: Fn, d: Draw) -> Calls:
    yield f(_x(f, d, [2, 1, 3]), _x(f, d, [2, 1]))
    yield f(_x(f, d.to("float64"), [3]), 0.1)
    yield f([1.5, 0.75], 2)
    yield f(_x(f, d, [2]), _x(f, d.to("float64"), [2])).rejects("y")
    yield f(_x(f, d, [2]), _x(f, d, [3])).rejects("x", "y")


@cases("subtract multiply pow divide math.divide_no_nan math.floordiv math.xdivy equal", "float64")
def number_first(f: Fn, d: Draw) -> Calls:
    yield f(0.1, d.x([3]))


@cases("add truediv math.multiply_no_nan", "float64")
def number_first_keeps_its_dtype(f: Fn, d: Draw) -> Calls:
    yield f(0.1, d.x([3])).rejects("y")


@cases("divide truediv math.floordiv", "int32")
def integer_division(f: Fn, d: Draw) -> Calls:
    yield f(each(d.x([4]), -7), 2)
    yield f(d.x([4]), 0.5).rejects("y")


@cases("add", "string")
def joined(f: Fn, d: Draw) -> Calls:
    yield f(d.x([3]), "!")


@cases("math.divide_no_nan math.multiply_no_nan")
def masked_by_zero(f: Fn, d: Draw) -> Calls:
    yield f(fixed(d.of([1, inf, nan, 2])), fixed(d.of([0, 0, 0, 4])))


@cases("math.logical_xor", "bool")
def exclusive_or(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 2]), each(d.x([2]), True))
    yield f(d.x([2]), d.ints([2], 0, 1)).rejects("y")


@cases("complex", "float32 float64")
def from_parts(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 1]), d.x([3]))
    yield f(d.x([2]), 0.0)
    yield f(d.x([2], dtype="float64"), 0.0).rejects("imag")


@cases("scalar_mul", "float64 int32")
def scaled(f: Fn, d: Draw) -> Calls:
    yield f(d.x([]), d.x([2, 3]))
    yield f(0.1, d.x([3]))
    yield f(d.x([1]), d.x([3])).rejects("scalar")


@cases("math.lbeta", "float32 float64")
def log_beta(f: Fn, d: Draw) -> Calls:
    yield f(_x(f, d, [2, 3]))
    yield f([0.5, 2.0])
    yield f(_x(f, d, [])).rejects("x")


@cases("cast", "float32 int64 complex128")
def casts(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]), each(dt.float64, dt.int32, d.dt))
    yield f(d.x([3]), each(dt.float16, dt.bool, dt.complex64))
    yield f(each(0.1, 2**40, [1, 2], True), dt.float64)
    yield f(const(["1"]), dt.float32).rejects("x")


@cases("cast")
def sparse_cast(f: Fn, d: Draw) -> Calls:
    yield f(d.sparse([2, 3]), dt.float64)


@cases("abs negative sign sqrt square tanh math.erf math.bessel_i0e math.bessel_i1e")
@cases("identity stop_gradient")
def of_sparse(f: Fn, d: Draw) -> Calls:
    yield f(d.sparse([2, 3], within=POSITIVE))


@cases("saturate_cast", "float32 float64 int64 complex128")
def saturated(f: Fn, d: Draw) -> Calls:
    yield f(fixed(d.of([-3e9, -200, -1.5, 0, 100.7, 300, 7e4, 5e9])), each(dt.uint8, dt.int32, dt.float16))
    yield f(
        fixed(d.of([-3e9, -200, 300, 7e4, 5e9])), each(dt.int8, dt.uint16, dt.uint32, dt.int64, dt.bfloat16)
    )
    yield f(d.x([3]), each(dt.float64, dt.float16))
    yield f(const([200, 3], "uint8"), each(dt.int8, dt.float32))
    yield f(fixed(const([1e300 - 1e300j, 1j])), dt.complex64)
    yield f(d.mask([2]), dt.uint8).rejects("value")
    yield f(d.x([2]), dt.bool).rejects("dtype")


@cases("add_n math.accumulate_n", "float32 int32")
def sums(f: Fn, d: Draw) -> Calls:
    yield f([d.x([2, 3]) for _ in range(3)])
    yield f(each([d.x([2])], [d.x([]) for _ in range(9)], [variable(d.x([2])), [1.0, 2.0]], [1, 2]))
    yield f(each([], [d.x([2]), d.x([1])], [d.x([2]), d.x([2], dtype="float64")])).rejects("inputs")


@cases("math.accumulate_n")
def declared_sum(f: Fn, d: Draw) -> Calls:
    yield f([d.x([2, 3]), d.x([2, 3])], shape=[2, 3], tensor_dtype=d.dt)
    yield f([d.x([2, 3])], shape=[3, 2]).rejects("shape")
    yield f([d.x([2, 3])], tensor_dtype=dt.int32).rejects("tensor_dtype")


@cases("math.polyval", "float32 float64 int32")
def polynomials(f: Fn, d: Draw) -> Calls:
    yield f([d.x([]), d.x([3]), d.x([])], d.x([2, 3]))
    yield f(each([], [2.0], [d.number(-1, 1) for _ in range(14)]), d.x([3], (-1, 1)))
    yield f([1.0] * 34, d.x([2])).not_compiled()
    yield f(d.x([3]), d.x([2])).rejects("coeffs")
    yield f([1.0, 2.0], d.x([2], dtype="float64")).rejects("x")


@cases("range")
def ranges(f: Fn, d: Draw) -> Calls:
    yield f(each(5, 0, 2.5, const(4), const(3, "int64")))
    yield f(3, each(18, const(9, "int64"), 7.5), each(3, 0.75))
    yield f(5, -1, -2)
    yield f(2**40, 2**40 + 3)
    yield f(each(4, const(4)), dtype=each(dt.float32, dt.int64))
    yield f(0.1, 0.75, 0.1, dtype=dt.float64)
    yield f(0, fixed(const(1, "float64")), 0.3)
    yield f(fixed(const(3.7)), dtype=dt.int32)
    yield f(0, 5, each(0, -1)).rejects("delta")
    yield f(each(-1, [3, 4], const(3, "uint8"))).rejects("start")
    yield f(2.5, dtype=dt.int32).rejects("start")


@cases("linspace", "float32 float64 int32")
def evenly_spaced(f: Fn, d: Draw) -> Calls:
    yield f(d.x([]), d.x([]), 5)
    yield f(0.0, 1, each(0, 1, 2, const(4), const(3, "int64")))
    yield f(d.x([2, 1]), d.x([3]), 4, axis=each(0, 1, -1))
    yield f(d.x([], dtype="float64"), 0.1, 3)
    yield f(0, 10, 4)
    yield f(0, 1.5, 4).rejects("stop")
    yield f(0.0, 1.0, each(-1, 2.0)).rejects("num")
    yield f(0.0, 1.0, 3, axis=1).rejects("axis")
