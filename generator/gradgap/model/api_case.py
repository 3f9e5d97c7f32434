"""A case of the API's gate: one call of a public function."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Array:
    """NumPy's array in Python, and an NDArray in C#."""

    array: NDArray[Any]


@dataclass(frozen=True, eq=False)
class Sparse:
    indices: Any
    values: Any
    dense_shape: Any


@dataclass(frozen=True)
class DTypeName:
    name: str


@dataclass(frozen=True)
class StaticShape:
    sizes: tuple[int | None, ...]


@dataclass(frozen=True)
class Excuse:
    reason: str
    order: int  # the lowest that it is about


@dataclass(frozen=True)
class Marks:
    """api/cases/builder.py says what each means."""

    rejects: tuple[str, ...] = ()
    is_not_compiled: bool = False
    is_random: bool = False
    statistic: Callable[..., Any] | None = None
    canonical: Callable[..., Any] | None = None
    targets: tuple[int, ...] | None = None
    wrong: Excuse | None = None
    stands: Excuse | None = None


@dataclass(frozen=True, eq=False)
class ApiCase:
    op: str  # the function's first name, which baselines and reports treat as an op's
    name: str  # unique for the function, and stable: baselines refer to it
    args: tuple[Any, ...]
    kwargs: Mapping[str, Any]
    marks: Marks = field(default_factory=Marks)
    replay: tuple[tuple[Any, ...], Mapping[str, Any]] | None = None  # the same, with other values

    @property
    def gives_a_result(self) -> bool:
        return not (self.marks.rejects or self.marks.is_not_compiled)
