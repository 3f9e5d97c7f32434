"""The table of rules."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Rule:
    function: Callable[..., Any]
    reason: str


RULES: dict[str, Rule] = {}


def rule(*ops: str, reason: str) -> Callable[[_Function], _Function]:
    def register(function: _Function) -> _Function:
        RULES.update(dict.fromkeys(ops, Rule(function, reason)))
        return function

    return register
