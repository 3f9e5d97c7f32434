"""Branches and loops, whose attributes are functions."""

from collections.abc import Callable, Sequence
from typing import Any

from gradgap.cases.builder import Op, Output, Value, const, fixed, function, raw
from gradgap.cases.draw import Draw
from gradgap.cases.rows import ALL, Scenarios, row

Body = Callable[..., Sequence[Value]]


def _branch(op: Op, index: Value, arguments: tuple[Value, ...], dtypes: list[str], *bodies: Body) -> Output:
    """Runs the body with that index, as an If or as a Case."""
    functions = [function(body) for body in bodies]
    if op.name.endswith("Case"):
        return op(index, arguments, Tout=dtypes, branches=functions)
    first, second = functions
    return op(raw.Equal(index, 0), arguments, Tout=dtypes, then_branch=first, else_branch=second)


def _loop(op: Op, state: tuple[Any, ...], cond: Callable[..., Value], body: Body, **attrs: Any) -> Output:
    return op(state, cond=function(lambda *values: [cond(*values)], len(state)), body=function(body), **attrs)


def _repeat(op: Op, trips: Any, state: tuple[Value, ...], turn: Body, **attrs: Any) -> list[Output]:
    """A counted loop, laid out as Python's: a counter and its limit come first."""
    body = function(lambda i, limit, *values: [raw.AddV2(i, 1), limit, *turn(*values)], len(state) + 2)
    cond = function(lambda i, limit, *_: [raw.Less(i, limit)], len(state) + 2)
    return op((0, trips, *state), cond=cond, body=body, **attrs).outs(len(state) + 2)[2:]


def _index(value: int) -> Value:
    return const(value, "int32")


def _read(d: Draw, variable: Value) -> Output:
    return raw.ReadVariableOp(variable, dtype=d.dtype)


def _wave(x: Value, w: Value) -> Output:
    return raw.Sin(raw.Mul(x, w))


@row("If StatelessIf Case StatelessCase", ALL, graph="python")
def branches(op: Op, d: Draw) -> Scenarios:
    shape, one, two = d.shape(2), [d.dtype], [d.dtype] * 2
    x, w = d.x(shape, (0.25, 1)), d.x(shape[1:], (0.25, 1))

    def either(index: int, dtypes: list[str], *bodies: Body) -> Output:
        return _branch(op, _index(index), (x, w), dtypes, *bodies)

    plain: list[Body] = [lambda a, b: [_wave(a, b)], lambda a, b: [raw.Square(raw.Sub(a, b))]]
    yield "first", either(0, one, *plain)
    yield "second", either(1, one, *plain)
    yield "input-of-the-other-branch", either(1, one, plain[0], lambda a, b: [raw.Exp(a)])
    yield "input-of-no-branch", either(0, one, lambda a, b: [raw.Exp(a)], lambda a, b: [raw.Neg(a)])
    yield "constant-branch", either(1, one, plain[0], lambda a, b: [d.const(d.array(shape).real)])
    yield "other-shape", either(1, one, plain[0], lambda a, b: [raw.Sum(raw.Mul(a, b), 0)])
    pairs: list[Body] = [lambda a, b: [_wave(a, b), raw.Square(b)], lambda a, b: [a, b]]
    yield "two-outputs", either(0, two, *pairs).outs(2)
    yield "unused-output", either(0, two, *pairs).out(1)
    yield "passed-through", either(1, two, *pairs).outs(2)
    counted: list[Body] = [lambda a, b: [raw.Size(a), _wave(a, b)], lambda a, b: [raw.Rank(b), a]]
    yield "integer-output", either(0, ["int32", d.dtype], *counted).out(1)
    yield "same-input-twice", _branch(op, _index(0), (x, x), one, *plain)
    chosen = raw.ArgMax(raw.Mul(d.distinct([2]), d.const(2)), 0, output_type="int32")
    yield "chosen-by-data", _branch(op, chosen, (x, w), one, *plain)
    # The branch that is not taken would give NaN.
    yield "untaken-nan", either(0, one, plain[0], lambda a, b: [raw.Sqrt(raw.Neg(raw.Mul(a, b)))])
    if op.name.endswith("Case"):
        three = [*plain, lambda a, b: [raw.RealDiv(a, b)]]
        yield "third", either(2, one, *three)
        yield "index-too-large", either(7, one, *three)
        yield "index-negative", either(-1, one, *three)


@row("If StatelessIf Case StatelessCase", ("float64",), graph="python")
def nested_in_branch(op: Op, d: Draw) -> Scenarios:
    x, w, one = d.x([2, 3]), d.x([3]), [d.dtype]

    def looping(a: Value, b: Value) -> list[Value]:
        return [_repeat(raw.StatelessWhile, 2, (a, b), lambda h, k: [_wave(h, k), k])[0]]

    def branching(a: Value, b: Value) -> list[Value]:
        inner: list[Body] = [lambda h, k: [h], lambda h, k: [_wave(h, k)]]
        return [raw.Mul(a, _branch(raw.StatelessIf, _index(1), (a, b), one, *inner))]

    def calling(a: Value, b: Value) -> list[Value]:
        return [raw.PartitionedCall((a, b), Tout=one, f=function(branching))]

    yield "nested-loop", _branch(op, _index(0), (x, w), one, looping, branching)
    yield "nested-branch", _branch(op, _index(1), (x, w), one, looping, branching)
    yield "nested-call", _branch(op, _index(0), (x, w), one, calling, looping)


@row("If Case", ("float32", "float64"), graph="python")
def variable_in_branch(op: Op, d: Draw) -> Scenarios:
    arguments = (d.x([2, 3]), d.variable([3]))
    bodies: list[Body] = [lambda a, v: [_wave(a, _read(d, v))], lambda a, v: [raw.Square(a)]]
    yield "variable", _branch(op, _index(0), arguments, [d.dtype], *bodies)
    yield "variable-of-the-other-branch", _branch(op, _index(1), arguments, [d.dtype], *bodies)


@row("While StatelessWhile", ALL, graph="python")
def loops(op: Op, d: Draw) -> Scenarios:
    shape = d.shape(2)
    x, y, w = d.x(shape, (0.25, 1)), d.x(shape, (0.25, 1)), d.x(shape[1:], (0.25, 1))

    def turn(h: Value, k: Value) -> list[Value]:
        return [raw.Mul(raw.Sin(h), k) if d.is_complex else _wave(h, k), k]

    yield "captured", _repeat(op, d.integer(2, 3), (x, w), turn)[0]
    yield "zero-trips", _repeat(op, 0, (x, w), turn)[0]
    yield "one-trip", _repeat(op, 1, (x, w), turn)[0]
    yield "captured-only", _repeat(op, 3, (fixed(x), w), turn)[0]
    swapped = _repeat(op, 3, (x, y), lambda a, b: [raw.Tanh(b), raw.Mul(a, b)])
    yield "two-variables", swapped
    yield "unused-output", swapped[0]
    yield "overwritten", _repeat(op, 2, (x, y), lambda a, b: [raw.Square(b), raw.Sin(b)])[0]
    yield "many-trips", _repeat(op, 40, (x, w), lambda h, k: [raw.AddV2(_wave(h, d.const(0.5)), k), k])[0]

    limit = d.const(d.integer(20, 60))
    grown = _loop(
        op,
        (x, d.x([], (1.5, 2))),
        lambda h, _: raw.Less(raw.Max(h, [0, 1]), limit),
        lambda h, k: [raw.Mul(h, k), k],
    )
    yield "trips-from-data", raw.Log(grown)

    shapes = [[], [], [None, shape[1]], shape[1:]]
    longer = _repeat(op, 2, (x, w), lambda h, k: [raw.ConcatV2((h, _wave(h, k)), 0), k], output_shapes=shapes)
    yield "growing-shape", longer[0]


@row("While StatelessWhile", ("float64",), graph="python")
def list_in_loop(op: Op, d: Draw) -> Scenarios:
    def turn(i: Value, h: Value, inputs: Value, outputs: Value) -> list[Value]:
        h = _wave(h, raw.TensorListGetItem(inputs, i, [2], element_dtype=d.dtype))
        return [raw.AddV2(i, 1), h, inputs, raw.TensorListSetItem(outputs, i, h)]

    inputs = raw.TensorListFromTensor(d.x([3, 2]), [2])
    state = (0, d.x([2]), inputs, raw.TensorListReserve([2], 3, element_dtype=d.dtype))
    final = _loop(op, state, lambda i, *_: raw.Less(i, 3), turn)
    yield "tensor-lists", raw.TensorListStack(final.out(3), [2], element_dtype=d.dtype)
    yield "unused-list", final.out(1)


@row("While StatelessWhile", ("float64",), graph="python")
def nested_in_loop(op: Op, d: Draw) -> Scenarios:
    state, one = (d.x([2, 3]), d.x([3])), [d.dtype]

    def triangle(i: Value, h: Value, k: Value) -> list[Value]:
        """The inner loop runs i times, so not at all at first."""
        inner = _repeat(raw.StatelessWhile, i, (h, k), lambda a, b: [_wave(a, b), b])[0]
        return [raw.AddV2(i, 1), raw.AddV2(inner, h), k]

    def by_turns(i: Value, h: Value, k: Value) -> list[Value]:
        bodies: list[Body] = [lambda a, b: [_wave(a, b)], lambda a, b: [raw.Tanh(a)]]
        return [raw.AddV2(i, 1), _branch(raw.StatelessIf, raw.FloorMod(i, 2), (h, k), one, *bodies), k]

    def calling(i: Value, h: Value, k: Value) -> list[Value]:
        called = raw.PartitionedCall((h, k), Tout=one, f=function(lambda a, b: [_wave(a, b)]))
        return [raw.AddV2(i, 1), called, k]

    for name, body in {"nested-loop": triangle, "nested-branch": by_turns, "nested-call": calling}.items():
        yield name, _loop(op, (0, *state), lambda i, *_: raw.Less(i, 3), body).out(1)


@row("While", ("float32", "float64"), graph="python")
def variable_in_loop(op: Op, d: Draw) -> Scenarios:
    state = (d.x([2, 3]), d.variable([3]))
    for name, trips in {"variable": 3, "variable-zero-trips": 0}.items():
        yield name, _repeat(op, trips, state, lambda h, v: [_wave(h, _read(d, v)), v])[0]
