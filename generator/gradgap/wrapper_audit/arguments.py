"""Writes one of Python's arguments as C# of a parameter's type."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from gradgap.api_gate.trial import Form, Slot
from gradgap.csharp import syntax
from gradgap.model.api_case import DTypeName, StaticShape
from gradgap.model.dtypes import DTYPES

_ELEMENTS = {"bool": "bool", "int32": "int", "int64": "long", "float32": "float", "float64": "double"}
_NUMBERS = {"Boolean": "bool", "Int32": "int32", "Int64": "int64", "Single": "float32", "Double": "float64"}
_ANYTHING = ("T", "Object")
_NULLABLE = ("Tensor", "Axis", "Shape", "String", "Object")


@dataclass(frozen=True)
class Code:
    text: str
    type: str  # of the expression, as the analyzer names it
    effort: int = 0  # a programmer prefers the overload that needs the least
    constant: str = ""  # as the analyzer reads it
    dtype: str = ""  # of a tensor
    length: int | None = None  # of an array of numbers


@dataclass(frozen=True)
class Named:
    """A tensor, a variable or an NDArray, which the call finds in a C# variable."""

    name: str
    index: int  # among the trial's slots
    slot: Slot

    @property
    def type(self) -> str:
        return {Form.NDARRAY: "NDArray", Form.VARIABLE: "ResourceVariable"}.get(self.slot.form, "Tensor")

    @property
    def dtype(self) -> str:
        return self.slot.array.dtype.name.replace("object", "string")


def written(value: Any, type_: str, peer: str) -> list[Code]:
    """The ways to write it, if any. `peer` is the dtype of the call's first tensor, or its own."""
    if value is None:
        return [Code("null", "null", constant="null")] * (type_ in _NULLABLE or type_.endswith("]"))
    if isinstance(value, Named):
        takes = {"NDArray": ("NDArray",), "ResourceVariable": ("IVariableV1",)}.get(value.type, ())
        if type_ not in (*takes, "Tensor", *_ANYTHING):
            return []
        return [Code(value.name, value.type, type_ in _ANYTHING, dtype=value.dtype)]
    if isinstance(value, DTypeName):
        name = DTYPES[value.name].c_name
        return [Code(f"TF_DataType.{name}", "TF_DataType", constant=name)] * (type_ == "TF_DataType")
    if isinstance(value, StaticShape):
        return written([-1 if size is None else size for size in value.sizes], "Shape", peer) * (
            type_ == "Shape"
        )
    if isinstance(value, str):
        return [Code(syntax.string(value), "String", constant=value)] * (type_ in ("String", *_ANYTHING))
    if isinstance(value, list | tuple) and any(isinstance(item, Named) for item in value):
        return _with_tensors(value, type_)
    numbers = _numbers(value)
    return [] if numbers is None else _from_numbers(numbers, type_, peer)


def _with_tensors(items: list[Any] | tuple[Any, ...], type_: str) -> list[Code]:
    if all(isinstance(item, Named) for item in items) and type_ in ("Tensor[]", "Tensors", "T[]", *_ANYTHING):
        array = f"new Tensor[] {{ {', '.join(item.name for item in items)} }}"
        return [Code(array, "Array", type_ in _ANYTHING, dtype=items[0].dtype)]
    if type_ == "Object[]" and all(isinstance(item, Named) or type(item) is int for item in items):
        texts = (item.name if isinstance(item, Named) else str(item) for item in items)
        return [Code(f"new object[] {{ {', '.join(texts)} }}", "Array")]
    return []


def _numbers(value: Any) -> np.ndarray[Any, Any] | None:
    """None for anything but a number or a rectangular list of them."""
    try:
        array = np.array(value)
    except ValueError:
        return None
    return array.astype(int) if array.size == 0 else array if array.dtype.kind in "bif" else None


def _from_numbers(numbers: np.ndarray[Any, Any], type_: str, peer: str) -> list[Code]:
    wide = "float64" if peer == "float64" else "float32"
    natural = next(each for each in ("bool", "int32", "int64", wide) if _holds(each, numbers))
    element, _, commas = type_.removesuffix("]").partition("[")
    rank = len(commas) + 1 if type_.endswith("]") else 0
    if type_ == "Tensor":
        # The programmer picks the constant's dtype, and cannot blame the wrapper for a wrong pick.
        dtypes = dict.fromkeys([natural, *[peer] * (peer in _ELEMENTS), "int64", "float32"])
        fitting = (each for each in dtypes if _holds(each, numbers))
        constants = [Code(f"tf.constant({_literal(numbers, d).text})", "Tensor", 4, dtype=d) for d in fitting]
        if peer not in ("", "string", *_ELEMENTS) and ("int" not in peer or _holds(peer, numbers)):
            cast = f"tf.cast({constants[0].text}, TF_DataType.{DTYPES[peer].c_name})"
            constants.append(Code(cast, "Tensor", 4, dtype=peer))
        return constants
    if type_ in (*_ANYTHING, "NDArray") or (type_ == "T[]" and numbers.ndim == 1):
        # An empty list has no element type to write.
        return [_literal(numbers, natural, effort=2)] * bool(numbers.size)
    if type_ == "Axis" and natural == "int32" and numbers.ndim <= 1:
        return [_literal(numbers, natural, effort=1)]
    if type_ == "Shape" and natural == "int32" and numbers.ndim == 1:
        return [Code(f"new Shape({', '.join(map(str, numbers)) or 'new int[0]'})", "Shape", 1)]
    if element in _NUMBERS and rank == numbers.ndim and _holds(_NUMBERS[element], numbers):
        return [_literal(numbers, _NUMBERS[element])]
    return []


def _holds(dtype: str, numbers: np.ndarray[Any, Any]) -> bool:
    if dtype == "bool" or numbers.dtype.kind == "b":
        return dtype == str(numbers.dtype)
    return "float" in dtype or (numbers.dtype.kind == "i" and bool((numbers.astype(dtype) == numbers).all()))


def _literal(numbers: np.ndarray[Any, Any], dtype: str, effort: int = 0) -> Code:
    def nested(value: Any) -> str:
        return f"{{ {', '.join(map(nested, value))} }}" if isinstance(value, list) else _scalar(value, dtype)

    if numbers.ndim == 0:
        name = next(name for name, each in _NUMBERS.items() if each == dtype)
        return Code(nested(numbers.item()), name, effort, str(numbers.item()).lower().removesuffix(".0"))
    if numbers.size == 0:
        return Code(f"new {_ELEMENTS[dtype]}[{', '.join(map(str, numbers.shape))}]", "Array", effort)
    return Code(
        f"new[{',' * (numbers.ndim - 1)}] {nested(numbers.tolist())}", "Array", effort, length=len(numbers)
    )


def _scalar(value: float, dtype: str) -> str:
    if "float" not in dtype:
        return str(value).lower() + "L" * (dtype == "int64")
    if not math.isfinite(value):
        return syntax.literal(value, "float").replace("double", _ELEMENTS[dtype])
    return repr(float(value)) if dtype == "float64" else f"{repr(float(value)).removesuffix('.0')}f"
