"""The elementwise functions that are an op's own wrapper."""

from functools import cache
from math import inf, nan

from gradgap.api.cases.builder import (
    Call,
    Calls,
    Draw,
    Fn,
    Input,
    cases,
    const,
    each,
    fixed,
    ndarray,
    variable,
)
from gradgap.cases.draw import POSITIVE, Interval
from gradgap.model.op_def import OpDef
from gradgap.sources.records import load_tensorflow

_OTHER_OP = {"negative": "Neg", "mod": "FloorMod"}
_DOMAINS: dict[str, Interval] = {
    **dict.fromkeys(("Asin", "Atanh", "Tan"), (-0.75, 0.75)),
    **dict.fromkeys(("Log", "Log1p", "Lgamma", "Digamma", "Igamma", "Igammac", "Xlogy"), POSITIVE),
    "Acosh": (1.25, 3.0),
}
_CORNER = "the slope changes there, and Python picks one"
_NO_CONJUGATE = "Python's gradient for complex inputs lacks a conjugate"


@cache
def _op(function: str) -> OpDef:
    name = function.rpartition(".")[2]
    wanted = _OTHER_OP.get(name, name).replace("_", "").lower()
    op_defs = load_tensorflow().op_defs
    return op_defs[next(op for op in op_defs if op.lower() == wanted)]


def _x(f: Fn, d: Draw, shape: list[int]) -> Input:
    return d.x(shape, _DOMAINS.get(_op(f.name).name))


def _refused(f: Fn) -> Input:
    """Of a dtype that the op's definition does not allow."""
    allowed = next(attr.allowed for attr in _op(f.name).attrs if attr.type == "type")
    return const([1, 1], next(dtype for dtype in ("int32", "complex64", "bool") if dtype not in allowed))


@cases(
    "sin cos tan sinh cosh tanh asinh acosh atanh math.log math.log1p math.expm1",
    "float32 float16 complex128",
)
@cases("asin atan math.digamma math.rint", "float32 float64")
@cases("math.erf math.erfc math.lgamma nn.elu nn.selu nn.softsign", "float32 float16 float64")
@cases("math.is_finite math.is_inf math.is_nan", "float32 float16")
@cases("negative square", "float32 bfloat16 complex64 int32")
@cases("math.reciprocal", "float32 float64 complex64")
@cases("nn.relu", "float32 float16 int32 uint8")
def unary(f: Fn, d: Draw) -> Calls:
    yield f(_x(f, d, d.shape()))
    yield f(float(_x(f, d, []).array), name="named")
    yield f([_x(f, d, []), float(_x(f, d, []).array)])
    yield f(_x(f, d, [0, 2]))
    yield f(_refused(f)).rejects(_op(f.name).inputs[0].name)


@cases("square negative nn.relu")
def lists(f: Fn, d: Draw) -> Calls:
    yield f(each(-3, 2**40, [[1, -2], [3, 4]], [1, -2.5], (0.5, -1.5), []))
    yield f(each([d.x([2]), [1, -2]], [variable(d.x([])), d.x([])], ndarray(d.x([2], dtype="float64"))))
    yield f(each(None, "text", [[1.0], [2.0, 3.0]])).rejects(_op(f.name).inputs[0].name)
    yield f([d.x([]), d.x([], dtype="float64")]).rejects(_op(f.name).inputs[0].name)


@cases("math.is_finite math.is_inf math.is_nan math.rint tanh math.log")
def special_values(f: Fn, d: Draw) -> Calls:
    yield f(d.of([inf, -inf, nan, 0.5, 1.5, 2.5]))
    yield f([inf, nan, 1.0])


@cases("nn.relu nn.selu")
def corner(f: Fn, d: Draw) -> Calls:
    yield f(d.among([6], [0, -1, 0.5])).stands(_CORNER)


def _operands(f: Fn, d: Draw, first: list[int], second: list[int]) -> Call:
    call = f(_x(f, d, first), _x(f, d, second))
    is_wrong = d.is_complex and _op(f.name).name in ("SquaredDifference", "Xlogy")
    return call.wrong_derivative(_NO_CONJUGATE) if is_wrong else call


@cases("greater greater_equal less less_equal", "float32 int64 uint8")
@cases("maximum minimum math.mod", "float32 float16 int32")
@cases("truncatediv truncatemod", "float32 int32")
@cases("realdiv math.squared_difference math.xlogy", "float32 float16 complex128")
@cases("atan2 math.igamma math.igammac math.nextafter", "float32 float64")
def binary(f: Fn, d: Draw) -> Calls:
    names = [arg.name for arg in _op(f.name).inputs]
    yield _operands(f, d, [2, 1, 3], [4, 1])
    yield _operands(f, d, [3], [3])
    yield f(_x(f, d, [3]), 2)
    yield f(0.7, _x(f, d.to("float64"), [3]))
    yield f([1.5, 0.75], 2.0)
    yield f(_x(f, d, [2]), _x(f, d.to("float64"), [2])).rejects(names[1])
    yield f(_x(f, d, [2]), _x(f, d, [3])).rejects(*names)


@cases("maximum less")
def mixed_operands(f: Fn, d: Draw) -> Calls:
    yield f(const([2**41, 4], "int64"), each(3, [[1], [5]], 2**40))
    yield f(d.x([2], dtype="float16"), 0.1)
    yield f(each(1, 1.5), variable(d.x([2])))
    yield f(d.x([2]), ndarray(d.x([2], dtype="float64")))
    yield f(d.x([0, 1]), d.x([2]))
    yield f(d.x([2], dtype="int64"), 0.5).rejects("y")
    yield f(d.x([2]), each(None, d.ints([2], 1, 3))).rejects("y")


@cases("maximum minimum")
def ties(f: Fn, d: Draw) -> Calls:
    yield f(d.of([1, 2, 3]), d.of([1, 1, 3])).stands(_CORNER)


@cases("math.mod truncatediv truncatemod", "int32")
def by_zero(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2]), d.of([1, 0])).rejects("y")


@cases("math.xlogy")
def xlogy_at_zero(f: Fn, d: Draw) -> Calls:
    yield f(d.of([0, 2]), d.x([2], POSITIVE)).wrong_derivative("Python's gradient for x is 0 where x is")
    yield f(fixed(d.of([0, 2])), fixed(d.of([0, 1])))


@cases("logical_and logical_or", "bool")
def logical(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 1, 3]), d.x([4, 1]))
    yield f(each(d.x([2]), [True, False]), each(True, False))
    yield f(d.x([2]), d.ints([2], 0, 1)).rejects("y")


@cases("logical_not", "bool")
def logical_not(f: Fn, d: Draw) -> Calls:
    yield f(each(d.x([2, 3]), True, [[True], [False]]))
    yield f(d.ints([2], 0, 1)).rejects("x")


@cases("math.polygamma math.zeta", "float32 float64")
def of_an_order(f: Fn, d: Draw) -> Calls:
    yield f(fixed(d.of([[2], [3]])), d.x([3], POSITIVE))
    yield f(2, d.x([3], POSITIVE))
    yield f(d.ints([3], 2, 3), d.x([3], POSITIVE)).rejects(_op(f.name).inputs[0].name)


@cases("math.betainc", "float32 float64")
def betainc(f: Fn, d: Draw) -> Calls:
    yield f(d.x([3], POSITIVE), d.x([3], POSITIVE), d.x([3], (0.2, 0.8)))
    yield f(2, 0.5, d.x([2, 3], (0.2, 0.8)))
    yield f(d.x([2], POSITIVE), d.x([3], POSITIVE), 0.5).rejects("a", "b")
