"""Runs a Python function once for every way through it.

Whenever the function needs a concrete value, `choose` gives it one and notes the others, and the
function is run again for each. So no value is frozen without a branch or a guard that says so.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node, Program
from gradgap.compiler.ir.fold import evaluate
from gradgap.compiler.ir.forks import OTHER, Fork
from gradgap.compiler.trace.callers import is_raising, view
from gradgap.compiler.trace.domains import possible_values

MAX_PATHS = 3000
MAX_DECISIONS = 200
NOT_TRACED = "it was not compiled for this value"
TRACING_ENDS = "gradgap's trace of it ends in"


class Unsupported(BaseException):
    """This path cannot be compiled. Not an Exception, so that traced code cannot swallow it."""


class NotCompilable(BaseException):
    """No part of this function can be compiled."""


class TooManyPaths(NotCompilable):
    pass


class WouldFork(BaseException):
    pass


@dataclass(frozen=True)
class Decision:
    subject: Node
    options: tuple[Any, ...]


@dataclass
class Path:
    """The state of one run."""

    script: Sequence[Any]
    known: dict[Node, Any]
    decisions: list[Decision] = field(default_factory=list)
    assertions: list[tuple[Node, str]] = field(default_factory=list)
    open_branches: int = 0  # of tf.cond
    ops: int = 0
    stateful_ops: int = 0
    must_not_fork: bool = False

    def choose(self, subject: Node, options: Sequence[Any]) -> Any:
        if subject in self.known:
            return self.known[subject]
        if subject.tag != "dtype" and (folded := evaluate(subject, self.known)).kind is Kind.LITERAL:
            return folded.tag
        if (possible := possible_values(subject, self.known, every_kind=bool(view()))) is not None:
            if len(possible) == 1:
                return possible.pop()
            has_others = not possible.issubset(options)
            options = [each for each in options if each in possible or (each is OTHER and has_others)]
        if view() and is_raising():
            return options[0]  # it is only for the message, which is not used
        if self.must_not_fork:
            raise WouldFork
        position = len(self.decisions)
        if position >= MAX_DECISIONS:
            raise NotCompilable("it loops on a value that is only known at run time")
        value = self.script[position] if position < len(self.script) else options[0]
        self.decisions.append(Decision(subject, tuple(options)))
        if value is OTHER:
            raise Unsupported(NOT_TRACED)
        self.known[subject] = value
        return value


_path: ContextVar[Path] = ContextVar("path")


def current() -> Path:
    return _path.get()


@contextmanager
def following(path: Path) -> Iterator[None]:
    token = _path.set(path)
    try:
        yield
    finally:
        _path.reset(token)


def decide(condition: Node) -> bool:
    return bool(current().choose(condition, (True, False)))


def explore(run: Callable[[], Program], known: Mapping[Node, Any], most: int = MAX_PATHS) -> Fork | Program:
    budget = most

    def follow(script: list[Any], expected: list[Decision]) -> Fork | Program:
        nonlocal budget
        budget -= 1
        if budget < 0:
            raise TooManyPaths(f"it has more paths than the {most} that gradgap follows")
        path = Path(script, dict(known))
        try:
            with following(path):
                tree: Fork | Program = run()
        except Unsupported as refusal:
            tree = refuse(str(refusal))
        if path.decisions[: len(expected)] != expected:
            raise NotCompilable("it behaves differently from one call to the next")
        taken = script + [decision.options[0] for decision in path.decisions[len(script) :]]
        for position in reversed(range(len(script), len(path.decisions))):
            decision = path.decisions[position]
            branches = {decision.options[0]: tree}
            for option in decision.options[1:]:
                branches[option] = follow([*taken[:position], option], path.decisions[: position + 1])
            tree = Fork(decision.subject, branches)
        return tree

    return follow([], [])


def refuse(reason: str) -> Program:
    return Program((ir.Guard(ir.TRUE, ir.Refusal(ir.literal(reason, "string"))),), None)
