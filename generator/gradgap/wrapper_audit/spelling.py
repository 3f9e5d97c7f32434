"""Writes a case as the call that a C# programmer would make of the binding's wrapper."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, islice, product
from typing import Any

from gradgap.api_gate.trial import At, Trial
from gradgap.csharp import syntax
from gradgap.model.api_case import DTypeName
from gradgap.wrapper_audit.arguments import Code, Named, written
from gradgap.wrapper_audit.overloads import Overload, Parameter

# Python's function for each of Tensor's operators, which converts its operands as Python's operator does.
OPERATORS = {
    "op_Addition": ("+", "tf.add"),
    "op_Subtraction": ("-", "tf.subtract"),
    "op_Multiply": ("*", "tf.multiply"),
    "op_Division": ("/", "tf.divide"),
    "op_Modulus": ("%", "tf.math.mod"),
    "op_GreaterThan": (">", "tf.greater"),
    "op_GreaterThanOrEqual": (">=", "tf.greater_equal"),
    "op_LessThan": ("<", "tf.less"),
    "op_LessThanOrEqual": ("<=", "tf.less_equal"),
}
# No case can pass a function. With this one, each of these computes what a tensor function does.
LOOPS = {"tf.map_fn": ("tf.square", "row => row * row"), "tf.scan": ("tf.cumsum", "(sum, row) => sum + row")}
_OPERANDS = (Parameter("left", "T", None), Parameter("right", "T", None))
_MOST_SPELLINGS = 16


@dataclass(frozen=True)
class Spelling:
    text: str
    variables: tuple[Named, ...]
    arguments: Mapping[Parameter, Code | None]  # None where the call leaves it out

    @property
    def given(self) -> dict[str, str]:
        return {
            each.name: f"{each.type} {each.dtype} {list(each.slot.array.shape)}" for each in self.variables
        }


def spellings(trial: Trial, signature: inspect.Signature, overloads: Sequence[Overload]) -> list[Spelling]:
    """Of the overload that fits best. They differ in the dtypes of their constants."""
    try:
        bound = signature.bind(*trial.args, **trial.kwargs).arguments
    except TypeError:
        return []
    variables: list[Named] = []
    values = {name: _named(name, value, trial, variables) for name, value in bound.items()}
    asked = values.get("dtype")
    peer = next((each.dtype for each in variables), asked.name if isinstance(asked, DTypeName) else "")
    if overloads[0].name.startswith("Tensor."):
        return _operation(OPERATORS[overloads[0].name.removeprefix("Tensor.")][0], values, variables, peer)
    if (name := overloads[0].name) in LOOPS:
        (x, *rest) = values.values()
        fits = not rest and isinstance(x, Named) and x.slot.array.ndim and x.slot.array.size
        return [Spelling(f"{name}({LOOPS[name][1]}, {x.name})", (x,), {})] if fits else []

    fitting = []
    for overload in overloads:
        if (matched := _matched(values, signature, overload)) is not None:
            ways = {each: written(value, each.type, peer) for each, value in matched.items()}
            if all(ways.values()):
                fitting.append((sum(codes[0].effort for codes in ways.values()), overload, ways))
    if not fitting:
        return []
    _, overload, ways = min(fitting, key=lambda each: each[0])
    choices = (dict(zip(ways, codes, strict=True)) for codes in product(*ways.values()))
    return [_call(overload, codes, variables) for codes in islice(choices, _MOST_SPELLINGS)]


def _named(
    name: str, value: Any, trial: Trial, variables: list[Named], numbers: Iterator[int] | None = None
) -> Any:
    """Gives each tensor a C# variable, in the order of the arguments."""
    if isinstance(value, list | tuple):
        numbers = numbers or count()
        return [_named(name, item, trial, variables, numbers) for item in value]
    if not isinstance(value, At):
        return value
    identifier = syntax.identifier(f"{name}{next(numbers) if numbers else ''}")
    variables.append(Named(identifier, value.index, trial.slots[value.index]))
    return variables[-1]


def _matched(
    values: Mapping[str, Any], signature: inspect.Signature, overload: Overload
) -> dict[Parameter, Any] | None:
    """By name, else by position. None if an argument has no place, or a required parameter no value."""
    by_name = {each.name: each for each in overload.parameters}
    by_position = dict(zip(signature.parameters, overload.parameters, strict=False))
    matched = {}
    for name, python in signature.parameters.items():
        place = by_name.get(name)
        if place is None and name in by_position and by_position[name].name not in signature.parameters:
            place = by_position[name]
        value = values.get(name, python.default)
        is_default = type(value) is type(python.default) and value == python.default
        if place is None:
            if not is_default and name != "name":
                return None
        elif place.default_text is None or (name in values and not (is_default and value is None)):
            matched[place] = value
    is_complete = all(each in matched for each in overload.parameters if each.default_text is None)
    return matched if is_complete else None


def _call(overload: Overload, codes: Mapping[Parameter, Code], variables: Sequence[Named]) -> Spelling:
    texts = [
        code.text if each.default_text is None else f"{syntax.identifier(each.name)}: {code.text}"
        for each in overload.parameters
        if (code := codes.get(each))
    ]
    arguments = {each: codes.get(each) for each in overload.parameters}
    return Spelling(f"{overload.name}({', '.join(texts)})", tuple(variables), arguments)


def _operation(sign: str, values: Mapping[str, Any], variables: Sequence[Named], peer: str) -> list[Spelling]:
    """Of a tensor with another, or with a number, which is written as a float and as a double."""
    found = {}
    for dtype in (peer, "float64"):
        operands = [code for value in values.values() for code in written(value, "T", dtype)]
        types = {code.type for code in operands}
        if len(operands) == 2 and "Tensor" in types and types <= {"Tensor", "Int32", "Single", "Double"}:
            text = f" {sign} ".join(code.text for code in operands)
            found[text] = Spelling(text, tuple(variables), dict(zip(_OPERANDS, operands, strict=True)))
    return list(found.values())
