"""Seeded shapes, attribute values and tensors for one op and dtype."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gradgap.cases.builder import Input, const

T = TypeVar("T")
Shape = list[int]
Interval = tuple[float, float]

POSITIVE: Interval = (0.5, 2.0)
_REAL_OF = {"complex64": "float32", "complex128": "float64"}


class Draw:
    """Tensors are watched and of the dtype under test, unless a method says otherwise."""

    def __init__(self, key: str, dtype: str, seed: int) -> None:
        self.rng = np.random.default_rng([zlib.crc32(f"{key}/{dtype}".encode()), seed])
        self.dtype = dtype
        self.is_complex = dtype in _REAL_OF
        self.real_dtype = _REAL_OF.get(dtype, dtype)
        self.complex_dtype = "complex128" if self.real_dtype == "float64" else "complex64"

    def integer(self, low: int, high: int) -> int:
        """Both ends included."""
        return int(self.rng.integers(low, high + 1))

    def integers(self, shape: Shape, low: int, high: int) -> Any:
        """Nested lists; both ends included."""
        return self.rng.integers(low, high + 1, shape).tolist()

    def number(self, low: float, high: float) -> float:
        """An odd multiple of 1/64: exact in float32, and never a round default."""
        return (2 * self.integer(math.ceil(low * 32), math.floor(high * 32) - 1) + 1) / 64

    def choice(self, options: Sequence[T]) -> T:
        return options[self.integer(0, len(options) - 1)]

    def permutation(self, count: int) -> list[int]:
        return [int(index) for index in self.rng.permutation(count)]

    def shape(self, rank: int | None = None) -> Shape:
        """No dimension is 1. Up to rank 3 all differ, so that a mixed-up axis shows."""
        rank = self.integer(2, 4) if rank is None else rank
        if rank > 3:
            return [self.integer(2, 3) for _ in range(rank)]
        return [2 + index for index in self.permutation(3 if rank == 3 else 4)[:rank]]

    def array(self, shape: Shape, within: Interval | None = None) -> NDArray[Any]:
        """Double precision. Without an interval: both signs, away from zero."""
        values = self.rng.uniform(*within, shape) if within else self._signed(shape, 1.5)
        return np.asarray(values + 1j * self._signed(shape, 0.75) if self.is_complex else values)

    def x(self, shape: Shape | None = None, within: Interval | None = None, dtype: str = "") -> Input:
        return self.of(self.array(self.shape() if shape is None else shape, within), dtype)

    def of(self, values: ArrayLike | Sequence[Any], dtype: str = "") -> Input:
        dtype = dtype or self.dtype
        array = np.asarray(values)
        return Input((array if dtype in _REAL_OF else array.real).astype(dtype), watched=True)

    def const(self, values: ArrayLike) -> Input:
        """Not watched."""
        return const(values, self.dtype)

    def variable(self, shape: Shape) -> Input:
        return replace(self.x(shape), is_variable=True)

    def distinct(self, shape: Shape) -> Input:
        """Evenly spread over [-2, 2], so that no two tie, even in float16."""
        return self.of(self.rng.permutation(np.linspace(-2, 2, math.prod(shape))).reshape(shape))

    def among(self, shape: Shape, values: Sequence[float]) -> Input:
        """The given values about equally often, for ties and special points."""
        return self.of(self.rng.permutation(np.resize(values, math.prod(shape))).reshape(shape))

    def mask(self, shape: Shape) -> Input:
        """Booleans, half of them true; not watched."""
        return const(self.rng.permutation(math.prod(shape)).reshape(shape) % 2 == 0, "bool")

    def coordinates(self, shape: Shape, count: int | None = None) -> list[list[int]]:
        """Distinct positions in row-major order; two thirds of all unless counted."""
        size = math.prod(shape)
        flat = sorted(self.permutation(size)[: -(-2 * size // 3) if count is None else count])
        return [[int(i) for i in np.unravel_index(position, shape)] for position in flat]

    def _signed(self, shape: Shape, high: float) -> NDArray[Any]:
        # Half of each sign: even a short vector reaches both sides of a kink.
        signs = 1 - 2 * (self.rng.permutation(math.prod(shape)).reshape(shape) % 2)
        return np.asarray(self.rng.uniform(0.25, high, shape) * signs)
