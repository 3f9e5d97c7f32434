"""How close the two sides must be."""

from dataclasses import dataclass

_BY_DTYPE = {
    "bfloat16": 4e-2,
    "float16": 5e-3,
    "float32": 1e-5,
    "float64": 1e-9,
    "complex64": 1e-5,
    "complex128": 1e-9,
}


@dataclass(frozen=True)
class Wider:
    rtol: float
    atol: float
    reason: str


# By op and dtype.
WIDER: dict[tuple[str, str], Wider] = {}


def tolerance(op: str, dtype: str) -> tuple[float, float]:
    """(rtol, atol). Integers and booleans must be equal."""
    if wider := WIDER.get((op, dtype)):
        return wider.rtol, wider.atol
    bound = _BY_DTYPE.get(dtype, 0.0)
    return bound, bound
