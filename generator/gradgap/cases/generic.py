"""Cases guessed from a signature, for an op with no row: same-shaped inputs and simple attributes."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from gradgap.cases.builder import Input, Op, Output, const
from gradgap.cases.draw import POSITIVE, Draw, Shape
from gradgap.cases.rows import ALL, WIDE, Row, Scenarios
from gradgap.model.op_def import INEXACT, Arg, Attr, OpDef

_DISCRETE = ("int32", "int64", "bool", "int16", "int8", "uint8", "uint16", "uint32", "uint64")


class _UnguessableError(Exception):
    """The signature needs something that has no simple value, such as a resource or a function."""


def generic_row(op_def: OpDef) -> Row:
    def guessed(op: Op, d: Draw) -> Scenarios:
        side = d.integer(2, 4)
        try:
            required = _required_attrs(op_def, d)
            yield "matrix", _call(op_def, d, [side, side], required)
            yield "vector", _call(op_def, d, d.shape(1), required)
            for name, changed in _other_attrs(op_def, d):
                yield name, _call(op_def, d, [side, side], {**required, **changed})
        except _UnguessableError:
            return

    allowed = [attr.allowed for attr in op_def.attrs if "type" in attr.type and _takes_floats(attr)]
    # An op that allows any type seldom has kernels for more than the usual two.
    dtypes = tuple(dtype for dtype in ALL if any(dtype in (types or WIDE) for types in allowed))
    # Whether Python can differentiate it twice cannot be told from a signature.
    return Row(guessed, dtypes or ("float32",), rich=1, twice="no")


def _takes_floats(attr: Attr) -> bool:
    return attr.default not in _DISCRETE and (not attr.allowed or any(t in ALL for t in attr.allowed))


def _dtype(attr: Attr, d: Draw) -> str:
    usable = (d.dtype, *ALL, *_DISCRETE) if _takes_floats(attr) else (attr.default, *_DISCRETE)
    for dtype in usable:
        if dtype and (not attr.allowed or dtype in attr.allowed):
            return str(dtype)
    raise _UnguessableError


def _required_attrs(op_def: OpDef, d: Draw) -> dict[str, Any]:
    """Values for the attributes with no default, and for those that follow from the inputs."""
    explicit = op_def.explicit_attrs
    return {a.name: _simple(a, d) for a in op_def.attrs if not a.has_default or a not in explicit}


def _simple(attr: Attr, d: Draw) -> Any:
    if attr.type.startswith("list("):
        item = Attr(attr.name, attr.type[5:-1], allowed=attr.allowed)
        return [_simple(item, d) for _ in range(max(attr.minimum or 0, 2))]
    match attr.type:
        case "type":
            return _dtype(attr, d)
        case "int":
            return max(attr.minimum or 0, 2)
        case "float":
            return d.number(0.25, 1.5)
        case "bool":
            return False
        case "string":
            return attr.allowed[0] if attr.allowed else ""
        case "shape":
            return None
    raise _UnguessableError


def _other_attrs(op_def: OpDef, d: Draw) -> Iterator[tuple[str, dict[str, Any]]]:
    for attr in op_def.explicit_attrs:
        if attr.type == "bool":
            yield attr.name, {attr.name: not attr.default}
        elif attr.type == "float":
            yield attr.name, {attr.name: d.number(0.25, 1.5)}
        elif attr.type == "string":
            yield from ((f"{attr.name}-{value}", {attr.name: value}) for value in attr.allowed)


def _call(op_def: OpDef, d: Draw, shape: Shape, attrs: Mapping[str, Any]) -> list[Output]:
    known = {attr.name: attr.default for attr in op_def.attrs} | dict(attrs)
    inputs = [tuple(_input(d, shape, dtype) for dtype in _dtypes(arg, known)) for arg in op_def.inputs]
    args = [group if arg.length_attr else group[0] for arg, group in zip(op_def.inputs, inputs, strict=True)]
    explicit = {attr.name: attrs[attr.name] for attr in op_def.explicit_attrs if attr.name in attrs}
    result = Op(op_def.name)(*args, **explicit)
    outputs = [dtype for arg in op_def.outputs for dtype in _dtypes(arg, known)]
    targets = [result.out(index) for index, dtype in enumerate(outputs) if dtype in INEXACT]
    if not targets or not any(value.watched for group in inputs for value in group):
        raise _UnguessableError
    return targets


def _dtypes(arg: Arg, attrs: Mapping[str, Any]) -> list[str]:
    if arg.is_ref:
        raise _UnguessableError
    if arg.type_list_attr:
        return list(attrs[arg.type_list_attr])
    count: int = attrs[arg.number_attr] if arg.number_attr else 1
    return [arg.dtype or attrs[arg.type_attr]] * count


def _input(d: Draw, shape: Shape, dtype: str) -> Input:
    if dtype in ALL:
        return d.x(shape, POSITIVE, dtype)  # inside the domain of most functions
    if dtype in _DISCRETE:
        return const(np.asarray(d.integers(shape, 0, 1)), dtype)  # valid as indices too
    raise _UnguessableError
