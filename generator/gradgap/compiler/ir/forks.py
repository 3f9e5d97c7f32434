"""The traces of one function before they are merged: a tree with a program at each leaf."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gradgap.compiler.ir import Node, Program


class _Other:
    def __repr__(self) -> str:
        return "OTHER"


OTHER = _Other()  # stands for every value that was not traced


@dataclass(frozen=True)
class Fork:
    subject: Node
    branches: Mapping[Any, "Fork | Program"]
