"""Runs a gradient function and its compiled program on one sample."""

import os
import warnings
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from typing import Any

import numpy as np

from gradgap.cases import tolerance
from gradgap.compiler import ir
from gradgap.compiler.interpret import Call, Refused, interpret
from gradgap.compiler.ir import Program
from gradgap.compiler.library import Library
from gradgap.compiler.trace.users_code import is_raised_by_user, place_of
from gradgap.crosscheck.calls import forward_call, python_gradients
from gradgap.crosscheck.results import Outcome, Trial
from gradgap.model.case import Case
from gradgap.sources.tf_private import tf

_SHOWN = 6  # elements of a tensor
_SHOWN_TENSORS = 5


def compare(function: Callable[..., Any], library: Library, case: Case, in_graph: bool) -> Trial:
    """`library` has the one gradient that was compiled from `function`."""
    (gradient,) = library.gradients
    assert gradient.op_def is not None
    with (
        open(os.devnull, "w", encoding="utf-8") as nowhere,
        redirect_stdout(nowhere),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore")
        try:
            call = replace(forward_call(gradient.op_def, case), is_eager=not in_graph)
        except Exception as error:
            return Trial(Outcome.NO_CALL, detail=_said(error))
        expected = _attempt(lambda: python_gradients(function, call))
        program = gradient.program
        actual = _attempt(lambda: interpret(program, call, library)) if program else Refused()
        outcome, detail = _judge(call, expected, actual)
    if program and isinstance(expected, list) and isinstance(actual, list) and _is_random(program):
        outcome = Outcome.RANDOM if list(map(_kind, expected)) == list(map(_kind, actual)) else outcome
    return Trial(outcome, "" if outcome is Outcome.AGREES else _describe(call), detail)


def _attempt(run: Callable[[], list[Any]]) -> list[Any] | Exception:
    try:
        return run()
    except Exception as error:
        return error


def _judge(call: Call, expected: list[Any] | Exception, actual: list[Any] | Exception) -> tuple[Outcome, str]:
    if any(isinstance(each, MemoryError | tf.errors.ResourceExhaustedError) for each in (expected, actual)):
        return Outcome.NO_CALL, "it needs too much memory"
    if isinstance(expected, Exception):
        if isinstance(actual, Exception):
            return Outcome.BOTH_RAISE, _said(expected)
        if is_raised_by_user(expected):
            return (
                Outcome.DIFFERS,
                f"Python raises {_said(expected)}, and the compiled code gives {_all(actual)}",
            )
        # A graph refuses much that eager mode allows.
        return Outcome.ONLY_PYTHON_RAISES if call.is_eager else Outcome.BOTH_RAISE, _said(expected)
    if isinstance(actual, Refused):
        return Outcome.THROWS, str(actual)
    if isinstance(actual, tf.errors.NotFoundError | tf.errors.UnimplementedError):  # no kernel
        return Outcome.THROWS, _said(actual)
    if isinstance(actual, Exception):
        return (
            Outcome.DIFFERS,
            f"Python gives {_all(expected)}, and the compiled code fails with {_said(actual)}",
        )
    for position, pair in enumerate(zip(expected, actual, strict=True)):
        if (start := _first_difference(*pair)) is not None:
            python, compiled = (_show(each, start) for each in pair)
            return (
                Outcome.DIFFERS,
                f"Python's gradient of input {position} is {python}, and the compiled one is {compiled}",
            )
    present = [each for each in expected if each is not None]
    is_telling = not present or any(
        _is_numeric(each) and np.isfinite(_numbers(each)).any() for each in present
    )
    return (
        (Outcome.AGREES, "")
        if is_telling
        else (Outcome.NO_CALL, "the gradient has no finite number to compare")
    )


def _is_numeric(tensor: Any) -> bool:
    return bool(tensor.dtype.is_numeric or tensor.dtype.is_bool)


def _numbers(tensor: Any) -> Any:
    return np.ravel(tensor.numpy()).astype(complex if tensor.dtype.is_complex else float)


def _kind(tensor: Any) -> Any:
    return None if tensor is None else (tensor.dtype, tensor.shape.as_list())


def _first_difference(expected: Any, actual: Any) -> int | None:
    if _kind(expected) != _kind(actual):
        return 0
    if expected is None or not _is_numeric(expected):
        return None
    wanted, got = _numbers(expected), _numbers(actual)
    rtol, atol = tolerance("", expected.dtype.name)
    scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=1)
    wrong = np.flatnonzero(~np.isclose(got, wanted, rtol, atol * scale, equal_nan=True))
    return int(wrong[0]) if wrong.size else None


def _is_random(program: Program) -> bool:
    ops = (node.tag for node in ir.walk(*program.roots) if node.kind is ir.Kind.OP)
    return any(op.serial and "seed" in op.attrs for op in ops)


def _said(error: Exception) -> str:
    text = " ".join(str(error).split())
    text = text.rpartition("}} ")[2].partition(" [Op:")[0].rstrip(".")  # without the node and the device
    return f"{type(error).__name__}: {text[:200]}{place_of(error)}"


def _show(tensor: Any, start: int = 0) -> str:
    if tensor is None:
        return "None"
    kind = f"{tensor.dtype.name}{tensor.shape.as_list()}"
    if not _is_numeric(tensor):
        return kind
    numbers = _numbers(tensor)
    start = start if start >= _SHOWN else 0
    digits = 12 if tensor.dtype.real_dtype == tf.float64 else 7
    items = [f"{number:.{digits}g}" for number in numbers[start : start + _SHOWN]]
    items = [f"from element {start}:"] * (start > 0) + items + ["..."] * (start + _SHOWN < numbers.size)
    return f"{kind} ({' '.join(items)})"


def _all(tensors: Sequence[Any]) -> str:
    more = [f"{len(tensors) - _SHOWN_TENSORS} more"] * (len(tensors) > _SHOWN_TENSORS)
    return " and ".join([*map(_show, tensors[:_SHOWN_TENSORS]), *more])


def _describe(call: Call) -> str:
    attrs = [f"{attr.name} = {call.attrs[attr.name]!r}" for attr in call.op_def.explicit_attrs]
    parts = [f"inputs = {_all(call.inputs)}", *attrs, f"grad = {_all(call.grads)}"]
    return ", ".join(parts) + ("" if call.is_eager else ", in a graph")
