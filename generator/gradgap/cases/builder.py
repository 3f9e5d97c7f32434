"""Nested calls of raw ops, flattened into a case's steps."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gradgap.model.case import Case, Function, Ref, Step


@dataclass(frozen=True, eq=False)
class Input:
    array: NDArray[Any]
    watched: bool = False
    is_variable: bool = False


@dataclass(frozen=True, eq=False)
class Call:
    op: str
    args: tuple["Value | tuple[Value, ...]", ...]
    attrs: Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Output:
    """One output of a call; calling an op gives its first."""

    call: Call
    index: int = 0
    in_setup: bool = False
    watched: bool = False

    def out(self, index: int) -> "Output":
        return Output(self.call, index)

    def outs(self, count: int) -> list["Output"]:
        return [self.out(index) for index in range(count)]


Value = Input | Output


@dataclass(frozen=True)
class Op:
    """Takes inputs by position and attributes by name.

    A tuple is a list input. Python's ints, bools and lists of them become int32 or bool constants.
    """

    name: str

    def __call__(self, /, *args: Any, **attrs: Any) -> Output:
        values = tuple(tuple(map(_value, arg)) if isinstance(arg, tuple) else _value(arg) for arg in args)
        return Output(Call(self.name, values, attrs))


class _RawOps:
    def __getattr__(self, name: str) -> Op:
        return Op(name)


raw = _RawOps()


@dataclass(frozen=True)
class Program:
    """Targets with options. Most scenarios need none, and give just the targets."""

    targets: Output | Sequence[Output]
    unconnected: Sequence[Input] = ()  # sources that no step reads
    zero_if_unconnected: bool = False
    expects_error: bool = False
    calls: int = 1
    eager_refusal: str = ""


def const(values: ArrayLike, dtype: str) -> Input:
    return Input(np.asarray(values, dtype))


def i64(values: ArrayLike) -> Input:
    return const(values, "int64")


def fixed(value: Input) -> Input:
    """The same values, not watched."""
    return replace(value, watched=False)


def precomputed(output: Output, *, watched: bool = False) -> Output:
    """Computed before the tape starts, for an input that must be consistent with another."""
    return replace(output, in_setup=True, watched=watched)


def _value(arg: Any) -> Value:
    if isinstance(arg, Input | Output):
        return arg
    return const(arg, "bool" if np.asarray(arg).dtype == np.bool_ else "int32")


class _Flat:
    """All that some values are computed from, numbered."""

    def __init__(self, roots: Sequence[Value]) -> None:
        self.values = values = _operands_first(roots)
        self.inputs = {value: f"x{i}" for i, value in enumerate(v for v in values if isinstance(v, Input))}
        self.setup = _calls(_operands_first([v for v in values if isinstance(v, Output) and v.in_setup]))
        self._calls = {call: i for i, call in enumerate(dict.fromkeys([*self.setup, *_calls(values)]))}
        self.steps = tuple(map(self._step, self._calls))

    def ref(self, value: Value) -> Ref:
        return self.inputs[value] if isinstance(value, Input) else f"{self._calls[value.call]}:{value.index}"

    def _step(self, call: Call) -> Step:
        refs = (tuple(map(self.ref, arg)) if isinstance(arg, tuple) else self.ref(arg) for arg in call.args)
        return Step(call.op, tuple(refs), call.attrs)


def function(body: Callable[..., Sequence[Value]], arity: int | None = None) -> Function:
    """A function attribute. Any input that `body` closes over becomes a constant in it."""
    count = len(inspect.signature(body).parameters) if arity is None else arity
    parameters = [Input(np.empty(0)) for _ in range(count)]
    results = body(*parameters)
    flat = _Flat([*parameters, *results])
    constants = {label: value.array for value, label in flat.inputs.items() if value not in parameters}
    return Function(tuple(map(flat.ref, parameters)), constants, flat.steps, tuple(map(flat.ref, results)))


def build_case(op: str, name: str, program: Program) -> Case:
    targets = [program.targets] if isinstance(program.targets, Output) else list(program.targets)
    flat = _Flat([*targets, *program.unconnected])
    return Case(
        op=op,
        name=name,
        inputs={label: value.array for value, label in flat.inputs.items()},
        steps=flat.steps,
        sources=tuple(dict.fromkeys(flat.ref(value) for value in flat.values if value.watched)),
        targets=tuple(map(flat.ref, targets)),
        setup=len(flat.setup),
        variables=frozenset(label for value, label in flat.inputs.items() if value.is_variable),
        zero_if_unconnected=program.zero_if_unconnected,
        expects_error=program.expects_error,
        calls=program.calls,
        eager_refusal=program.eager_refusal,
    )


def _operands_first(roots: Sequence[Value]) -> list[Value]:
    seen: dict[Value, None] = {}

    def visit(value: Value) -> None:
        if value in seen:
            return
        if isinstance(value, Output):
            for arg in value.call.args:
                for operand in arg if isinstance(arg, tuple) else (arg,):
                    visit(operand)
        seen[value] = None

    for root in roots:
        visit(root)
    return list(seen)


def _calls(values: Sequence[Value]) -> list[Call]:
    return list(dict.fromkeys(value.call for value in values if isinstance(value, Output)))
