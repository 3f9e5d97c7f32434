"""How to write the cases of `gradgap parity --api`: a case is one call, written as in Python.

    from gradgap.api.cases.builder import Calls, Draw, Fn, cases, const, dt, each

    @cases("reduce_sum reduce_mean", dtypes="float32 float64 int32")
    def reductions(f: Fn, d: Draw) -> Calls:
        yield f(d.x([2, 3, 4]), axis=1)                       # the first call is made in every dtype
        yield f(d.x([2, 3, 4]), axis=each(None, -1, [0, 2], const([1])), keepdims=each(True, False))
        yield f([[1, 2], [3, 4]])
        yield f(d.x([2, 3]), axis=2).rejects("axis")

`cases` takes any of a function's names, with or without "tf."; `f.name` is its first name, as "tf.abs".
The first dtype gets every call, and the others the first `rich` yields. A case is named after its module,
recipe, yield and dtype, so add yields at the end.

Arguments, by position or by Python's name:
    d.x(shape, within=(0.5, 2))   a tensor of the dtype under test. Any dtype works, "string" too
    d.to("int64").x(...)          ... of another dtype; also d.x(shape, dtype="uint8")
    d.of(values)                  given values in the dtype under test; d.array(shape) draws NumPy's doubles
    d.ints(shape, low, high)      int32, or `dtype=`; both ends included
    d.distinct, d.among, d.mask   no ties; given values; booleans. cases/draw.py has more
    const([0, 2]), const(0.5)     a tensor as tf.constant makes it; const(values, "int64")
    variable(x), ndarray(x)       the same values as a variable, or as an NDArray (NumPy's array in Python)
    fixed(x)                      not differentiated. Every other real or complex tensor is
    d.sparse(shape)               a sparse tensor; sparse(indices, values, dense_shape) for a given one
    dt.float32, d.dt              a dtype; the one under test
    static_shape(2, 3)            a TensorShape, which is the binding's Shape
    None, 1, 0.5, 1j, True, "SAME", and lists and tuples of any of all these, nested and mixed
    each(a, b, ...)               a case for each, crossed with the call's other `each`s; also inside lists

Marks, which chain:
    .rejects("axis")              Python raises. C# must throw ArgumentException, naming each given argument
    .not_compiled()               Python accepts it. C# must throw NotSupportedException: "not compiled"
    .random()                     results and gradients are compared as distributions, over many calls.
                                  .random(lambda y: y.sum(-1)) also compares that statistic of each call.
                                  A stateless function needs no mark, and is compared exactly
    .up_to(lambda s, u, v: (s, abs(u), abs(v)))    compares what this makes of the results, as NumPy arrays
    .differentiates(0)            only these results get a gradient, counted flat; none if none is given
    .wrong_derivative(reason, order=2)   from this order on, Python's derivative is wrong or missing, so
                                  ours is held to finite differences. Where Python raises, that is so without
                                  the mark, unless C# throws too
    .stands(reason, order=1)      Python's derivative is the one to give although finite differences
                                  disagree: a tie, a kink, a stop_gradient. Either mark fails the gate if
                                  no case of the function needs that reason

The gate does the rest, so write no case for it: gradients to second order on both tapes (None is null),
finite differences (an exactly symmetric matrix is kept so), a compiled step that is replayed
with other values, graphs with known and unknown sizes wherever tf.function can, and the same call with
variables, NDArrays or C# arrays, under each alias, and by position. Keep tensors small.

A recipe is run twice. `d.rng`, and all that gives tensors or arrays, then draws other values for the replay;
`d.integer(s)`, `d.number`, `d.choice`, `d.permutation`, `d.shape` and `d.coordinates` draw the same again.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gradgap.cases import draw
from gradgap.cases.builder import Input as Input
from gradgap.cases.builder import fixed as fixed
from gradgap.model.api_case import ApiCase, Array, DTypeName, Excuse, Marks, Sparse, StaticShape

_AS_CONSTANT = {"f": "float32", "i": "int32", "U": "string", "S": "string", "O": "string"}
_WORDS = ("", "a", "bc", "tensor", "Flow", "two words", "é")


def const(values: ArrayLike | Sequence[Any], dtype: str = "") -> Input:
    array = np.asarray(values)
    dtype = dtype or _AS_CONSTANT.get(array.dtype.kind, array.dtype.name)
    if dtype == "string":
        texts = [text if isinstance(text, bytes) else str(text).encode() for text in array.flat]
        return Input(np.array(texts, object).reshape(array.shape))
    if dtype == "bfloat16":
        import ml_dtypes  # noqa: F401 - teaches NumPy the name
    real = array if "complex" in dtype else array.real
    return Input(real.astype(dtype), watched="float" in dtype or "complex" in dtype)


def variable(tensor: Input) -> Input:
    return replace(tensor, is_variable=True)


def ndarray(tensor: Input) -> Array:
    return Array(tensor.array)


def sparse(indices: ArrayLike, values: Input, dense_shape: Sequence[int]) -> Sparse:
    positions = np.reshape(indices, (-1, len(dense_shape)))
    return Sparse(const(positions, "int64"), values, const(dense_shape, "int64"))


def static_shape(*sizes: int | None) -> StaticShape:
    return StaticShape(sizes)


class _DTypes:
    def __getattr__(self, name: str) -> DTypeName:
        return DTypeName(name)


dt = _DTypes()


@dataclass(frozen=True)
class _Each:
    options: tuple[Any, ...]


def each(*options: Any) -> Any:
    return _Each(options)


class Draw(draw.Draw):
    def __init__(self, key: str, dtype: str, seed: int, is_replay: bool = False) -> None:
        super().__init__(f"{key}/{is_replay}", dtype, seed)
        self.dt = DTypeName(dtype)
        self._layout = draw.Draw(key, dtype, seed)

    def to(self, dtype: str) -> "Draw":
        other = Draw("", dtype, 0)
        other.rng, other._layout = self.rng, self._layout
        return other

    def integer(self, low: int, high: int) -> int:
        return self._layout.integer(low, high)

    def integers(self, shape: draw.Shape, low: int, high: int) -> Any:
        return self._layout.integers(shape, low, high)

    def permutation(self, count: int) -> list[int]:
        return self._layout.permutation(count)

    def x(
        self, shape: draw.Shape | None = None, within: draw.Interval | None = None, dtype: str = ""
    ) -> Input:
        """Without an interval, integers are from 1 to 9, of both signs if they have one."""
        if dtype and dtype != self.dtype:
            return self.to(dtype).x(shape, within)
        shape = self.shape() if shape is None else shape
        if self.dtype == "bool":
            return self.mask(shape)
        if self.dtype == "string":
            return self.of(self.rng.choice(_WORDS, shape))
        if "int" not in self.dtype:
            return self.of(self.array(shape, within))
        if within:
            return self.ints(shape, int(np.ceil(within[0])), int(within[1]), self.dtype)
        signs = 1 if self.dtype.startswith("u") else np.sign(self._signed(shape, 1))
        return self.of(self.rng.integers(1, 10, shape) * signs)

    def ints(self, shape: draw.Shape, low: int, high: int, dtype: str = "int32") -> Input:
        return const(self.rng.integers(low, high + 1, shape), dtype)

    def of(self, values: ArrayLike | Sequence[Any], dtype: str = "") -> Input:
        return const(values, dtype or self.dtype)

    def const(self, values: ArrayLike) -> Input:
        return self.of(values)

    def distinct(self, shape: draw.Shape) -> Input:
        if "int" not in self.dtype:
            return super().distinct(shape)
        return self.of(self.rng.permutation(int(np.prod(shape))).reshape(shape))

    def sparse(
        self, shape: draw.Shape, count: int | None = None, within: draw.Interval | None = None
    ) -> Sparse:
        """In row-major order; two thirds are present unless counted."""
        indices = self.coordinates(shape, count)
        return sparse(indices, self.x([len(indices)], within), shape)


@dataclass(frozen=True, eq=False)
class Call:
    args: tuple[Any, ...]
    kwargs: Mapping[str, Any]
    marks: Marks = field(default_factory=Marks)

    def rejects(self, argument: str, *others: str) -> "Call":
        return self._marked(rejects=(argument, *others))

    def not_compiled(self) -> "Call":
        return self._marked(is_not_compiled=True)

    def random(self, statistic: Callable[..., ArrayLike] | None = None) -> "Call":
        return self._marked(is_random=True, statistic=statistic)

    def up_to(self, canonical: Callable[..., NDArray[Any] | Sequence[NDArray[Any]]]) -> "Call":
        return self._marked(canonical=canonical)

    def differentiates(self, *results: int) -> "Call":
        return self._marked(targets=results)

    def wrong_derivative(self, reason: str, order: int = 1) -> "Call":
        return self._marked(wrong=Excuse(reason, order))

    def stands(self, reason: str, order: int = 1) -> "Call":
        return self._marked(stands=Excuse(reason, order))

    def _marked(self, **marks: Any) -> "Call":
        return replace(self, marks=replace(self.marks, **marks))


@dataclass(frozen=True)
class Fn:
    name: str

    def __call__(self, /, *args: Any, **kwargs: Any) -> Call:
        return Call(args, kwargs)


Calls = Iterator[Call]
Recipe = Callable[[Fn, Draw], Calls]


@dataclass(frozen=True)
class Row:
    recipe: Recipe
    dtypes: tuple[str, ...]
    rich: int

    @property
    def name(self) -> str:
        return f"{self.recipe.__module__.rpartition('.')[2]}.{self.recipe.__name__}"

    def cases(self, function: str, seed: int) -> Iterator[ApiCase]:
        suffix = f"-seed{seed}" if seed else ""
        for dtype in self.dtypes:
            replays = dict(self._calls(function, dtype, seed, is_replay=True))
            for label, call in self._calls(function, dtype, seed, is_replay=False):
                replay = replays.get(label, call)
                name = f"{self.name}-{label}-{dtype}{suffix}"
                yield ApiCase(
                    function, name, call.args, call.kwargs, call.marks, (replay.args, replay.kwargs)
                )

    def _calls(self, function: str, dtype: str, seed: int, is_replay: bool) -> Iterator[tuple[str, Call]]:
        calls = self.recipe(Fn(function), Draw(f"{function}/{self.name}", dtype, seed, is_replay))
        for index, call in enumerate(islice(calls, None if dtype == self.dtypes[0] else self.rich), 1):
            crossed = _crossed((call.args, tuple(call.kwargs.values())))
            for option, (args, values) in enumerate(crossed, 1):
                label = f"{index}.{option}" if len(crossed) > 1 else str(index)
                yield label, Call(args, dict(zip(call.kwargs, values, strict=True)), call.marks)


ROWS: dict[str, list[Row]] = {}


def cases(
    names: str | Sequence[str], dtypes: str | Sequence[str] = "float32", *, rich: int = 1
) -> Callable[[Recipe], Recipe]:
    """Files a recipe under each function. Names and dtypes are lists, or separated by spaces."""

    def register(recipe: Recipe) -> Recipe:
        for name in _words(names):
            ROWS.setdefault(f"tf.{name.removeprefix('tf.')}", []).append(Row(recipe, _words(dtypes), rich))
        return recipe

    return register


def _words(words: str | Sequence[str]) -> tuple[str, ...]:
    return tuple(words.split() if isinstance(words, str) else words)


def _crossed(value: Any) -> list[Any]:
    if isinstance(value, _Each):
        return [crossed for option in value.options for crossed in _crossed(option)]
    if isinstance(value, list | tuple):
        return [type(value)(items) for items in product(*map(_crossed, value))]
    return [value]
