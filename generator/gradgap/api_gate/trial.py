"""A case in the form that both sides run: its tensors taken out of its arguments, and what came of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gradgap.cases.builder import Input
from gradgap.model.api_case import ApiCase, Array, DTypeName, Sparse, StaticShape
from gradgap.parity.outcome import Gradient

_LONGEST_ARGUMENT = 70


class Form(StrEnum):
    TENSOR = "tensor"
    VARIABLE = "variable"
    NDARRAY = "ndarray"
    ARRAY = "array"  # a number or a C# array, and Python's list


@dataclass(frozen=True, eq=False)
class Slot:
    array: NDArray[Any]
    form: Form
    is_watched: bool = False
    is_in_sparse: bool = False
    is_input: bool = True  # of a step or a graph, in which it is otherwise a constant


@dataclass(frozen=True)
class At:
    """Stands for a slot among the arguments."""

    index: int


@dataclass(frozen=True, eq=False)
class Trial:
    function: str
    key: str  # seeds what is drawn for it
    args: tuple[Any, ...]
    kwargs: Mapping[str, Any]
    slots: tuple[Slot, ...]
    chosen_targets: tuple[int, ...] | None = None
    # Known once Python has made the call.
    targets: tuple[int, ...] = ()
    incoming: tuple[NDArray[Any], ...] = ()  # one for each target
    weights: tuple[Gradient, ...] = ()  # at second order, one for each first-order gradient

    @property
    def sources(self) -> list[int]:
        return [index for index, slot in enumerate(self.slots) if slot.is_watched]

    def with_slots(self, change: Callable[[Slot], Slot]) -> "Trial":
        return replace(self, slots=tuple(map(change, self.slots)))

    def source_names(self, order: int) -> list[str]:
        incoming = [f"incoming gradient {index}" for index in range(len(self.targets))] if order == 2 else []
        return [*(f"x{index}" for index in self.sources), *incoming]

    def __str__(self) -> str:
        def show(value: Any) -> str:
            text = repr(rebuilt(value, self._shown))
            return text if len(text) <= _LONGEST_ARGUMENT else f"{text[:_LONGEST_ARGUMENT]}..."

        named = (f"{name}={show(value)}" for name, value in self.kwargs.items())
        return f"{self.function}({', '.join([*map(show, self.args), *named])})"

    def _shown(self, value: Any) -> Any:
        if isinstance(value, At):
            slot = self.slots[value.index]
            dtype = "string" if slot.array.dtype == object else slot.array.dtype.name
            form = "" if slot.form is Form.TENSOR else f"{slot.form} "
            is_short = slot.array.size <= 4 and slot.array.dtype.kind in "iub"
            content = f"({slot.array.tolist()})" if is_short else str(list(slot.array.shape))
            return _Text(f"x{value.index}:{form}{dtype}{content}")
        if isinstance(value, Sparse):
            return _Text(f"sparse({value.values}, {value.dense_shape})")
        if isinstance(value, StaticShape):
            return _Text(f"TensorShape({list(value.sizes)})")
        return _Text(f"tf.{value.name}") if isinstance(value, DTypeName) else value


class _Text(str):
    __repr__ = str.__str__


Run = Sequence[Sequence[Gradient]]  # the results, flat; then the derivatives of each order


@dataclass(frozen=True, eq=False)
class Answer:
    """What one side gave. With an error, the last run holds what came before it."""

    structure: str = ""  # such as "(tensor, sparse)"
    fields: Sequence[str] = ()  # of a named tuple
    runs: Sequence[Run] = field(default_factory=list)
    error_type: str = ""
    error: str = ""
    stage: int = 0  # of the error: 0 in the call itself, else the order of the derivative

    @property
    def refuses(self) -> bool:
        return bool(self.error_type) and self.stage == 0

    @property
    def order(self) -> int:
        """The highest that it has."""
        return len(self.runs[0]) - 1

    def describe_error(self) -> str:
        stage = ("", " in the gradient", " at second order")[self.stage]
        return f"{self.error_type}{stage}: {' '.join(self.error.split())[:500]}"


def rebuilt(value: Any, change: Callable[[Any], Any]) -> Any:
    """With each leaf changed, and then each sparse tensor."""
    if isinstance(value, list | tuple):
        return type(value)(rebuilt(item, change) for item in value)
    if isinstance(value, Sparse):
        value = Sparse(*rebuilt([value.indices, value.values, value.dense_shape], change))
    return change(value)


def trial_of(case: ApiCase) -> Trial:
    places: dict[int, At] = {}
    slots: list[Slot] = []

    def take_out(value: Any) -> Any:
        if isinstance(value, Sparse):
            for part in (value.indices, value.values, value.dense_shape):
                if isinstance(part, At):
                    slots[part.index] = replace(slots[part.index], is_in_sparse=True)
        if not isinstance(value, Input | Array | np.ndarray):
            return value.item() if isinstance(value, np.generic) else value
        if id(value) not in places:
            places[id(value)] = At(len(slots))
            slots.append(_slot(value))
        return places[id(value)]

    args = rebuilt(case.args, take_out)
    kwargs = {name: rebuilt(value, take_out) for name, value in case.kwargs.items()}
    return Trial(case.op, f"{case.op}/{case.name}", args, kwargs, tuple(slots), case.marks.targets)


def _slot(value: Input | Array | NDArray[Any]) -> Slot:
    if isinstance(value, Input):
        return Slot(
            np.asarray(value.array), Form.VARIABLE if value.is_variable else Form.TENSOR, value.watched
        )
    return Slot(np.asarray(value.array if isinstance(value, Array) else value), Form.NDARRAY)


def replay_of(case: ApiCase, trial: Trial) -> Trial:
    """The trial with the case's other values, if they have the same shapes."""
    other = trial_of(replace(case, args=case.replay[0], kwargs=case.replay[1])) if case.replay else trial

    def layout(of: Trial) -> list[Any]:
        return [(slot.array.shape, slot.array.dtype, slot.form) for slot in of.slots]

    if layout(other) != layout(trial):
        return trial
    pairs = zip(trial.slots, other.slots, strict=True)
    return replace(trial, slots=tuple(old if old.form is Form.NDARRAY else new for old, new in pairs))


def is_inexact(array: NDArray[Any]) -> bool:
    return array.dtype.kind in "fc" or array.dtype.name == "bfloat16"


def is_hermitian(array: NDArray[Any]) -> bool:
    is_square = array.ndim > 1 and array.shape[-1] == array.shape[-2] > 1
    return is_square and np.array_equal(array, np.conj(np.swapaxes(array, -1, -2)))
