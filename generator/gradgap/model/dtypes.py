"""TensorFlow's dtypes, as its C API names and numbers them."""

from typing import NamedTuple


class DType(NamedTuple):
    c_name: str
    number: int


_IN_ORDER = (
    *("float32", "float64", "int32", "uint8", "int16", "int8", "string", "complex64", "int64", "bool"),
    *("qint8", "quint8", "qint32", "bfloat16", "qint16", "quint16", "uint16", "complex128", "float16"),
    *("resource", "variant", "uint32", "uint64"),
)
_C_NAMES = {"float16": "half", "float32": "float", "float64": "double"}

DTYPES = {
    name: DType(f"TF_{_C_NAMES.get(name, name).upper()}", number) for number, name in enumerate(_IN_ORDER, 1)
}
