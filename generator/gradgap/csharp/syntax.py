"""C# names, types and literals. Whatever text comes in, it leaves as text."""

import math
import re
from typing import Any
from xml.sax.saxutils import escape

from gradgap.compiler import ir
from gradgap.compiler.lower.naming import snake_case as snake_case
from gradgap.model.dtypes import DTYPES

_KEYWORDS = frozenset(
    """abstract as base bool break byte case catch char checked class const continue decimal default delegate
    do double else enum event explicit extern false finally fixed float for foreach goto if implicit in int
    interface internal is lock long namespace new null object operator out override params private protected
    public readonly ref return sbyte sealed short sizeof stackalloc static string struct switch this throw
    true try typeof uint ulong unchecked unsafe ushort using virtual void volatile while
    and or not var await""".split()  # noqa: SIM905
)

_TYPES = {
    "int": "long",
    "float": "double",
    "complex": "System.Numerics.Complex",
    "bool": "bool",
    "string": "string",
    "type": "TF_DataType",
    "shape": "TensorShapeProto",
    ir.TENSOR: "Tensor",
    ir.ARGUMENT: "Argument",
}


def type_name(type_: str) -> str:
    return f"{type_name(ir.element_type(type_))}[]" if type_.startswith("list(") else _TYPES[type_]


def identifier(name: str) -> str:
    name = re.sub(r"[^A-Za-z0-9_]", "_", name)
    if not name or name[0].isdigit():
        return f"_{name}"
    return f"@{name}" if name in _KEYWORDS else name


def pascal_case(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in name.split("_"))


def string(text: str) -> str:
    def escaped(match: re.Match[str]) -> str:
        code = ord(match[0])
        if match[0] in '"\\':
            return "\\" + match[0]
        return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"

    return '"' + re.sub(r'["\\]|[^ -~]', escaped, text) + '"'


def string_parts(text: str) -> list[str]:
    """Literals that make the text when they are joined, each short enough for a line."""
    return [string(part) for part in re.findall(r"(?s).{1,100}\Z|.{1,90} |.{1,90}", text)] or ['""']


def long_string(text: str) -> str:
    return " + ".join(string_parts(text))


def doc_text(text: str) -> str:
    """For an XML comment, which any kind of line break would end."""
    return escape(" ".join("".join(char if char.isprintable() else " " for char in text).split()))


def literal(value: Any, type_: str) -> str:
    if value is None:
        return "UnknownShape" if type_ == "shape" else "null"
    if type_ == "type":
        return DTYPES[value].c_name
    if isinstance(value, str):
        return string(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, complex):
        return f"new {_TYPES['complex']}({literal(value.real, 'float')}, {literal(value.imag, 'float')})"
    if isinstance(value, float) and not math.isfinite(value):
        sign = "Positive" if value > 0 else "Negative"
        return "double.NaN" if math.isnan(value) else f"double.{sign}Infinity"
    if isinstance(value, int) and 2**31 <= value < 2**32:
        return f"{value}L"  # it would be a uint
    return repr(value) if abs(value) < 2**63 else repr(float(value))
