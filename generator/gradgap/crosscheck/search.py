"""Looks for an input on which one compiled gradient differs from its function."""

import math
import random
from collections.abc import Callable, Generator, Iterator
from typing import Any

from gradgap.compiler import ir
from gradgap.compiler.library import Gradient
from gradgap.compiler.trace.users_code import Reach
from gradgap.crosscheck.changes import Change, Changes
from gradgap.crosscheck.results import Check, Outcome, Trial
from gradgap.crosscheck.samples import given_samples, guessed_samples
from gradgap.model.case import Case
from gradgap.user_gradients import examples_of

Run = Callable[[Case, bool], Trial]  # the sample, and whether Python builds a graph

_GUESSES_KEPT = 4
_TRIES_FOR_A_CHANGE = 3
_MIXTURES = 120
_MOST_CRASHES = 5  # each costs a new process
# Building a graph is slow, so one sample in so many is also run that way.
_GRAPH_EVERY = 80
_GRAPH_EVERY_IF_IT_ASKS = 5


class Search:
    def __init__(self, gradient: Gradient, function: Callable[..., Any], run: Run) -> None:
        assert gradient.op_def is not None
        self._gradient, self._op_def, self._function, self._run = gradient, gradient.op_def, function, run
        self._trials: list[Trial] = []
        self._deadly: list[Any] = []
        self._calls = 0
        self._survived: list[Any] = []
        self._agreeing: list[Case] = []
        roots = gradient.program.roots if gradient.program else []
        constants = (node for node in ir.walk(*roots) if node.kind is ir.Kind.CONSTANT)
        values = (node.tag for node in ir.walk(*constants) if node.kind is ir.Kind.LITERAL)
        self._factors = {value for value in values if type(value) in (int, float) and abs(value) < math.inf}
        asks = any(node.tag == "executing_eagerly" for node in ir.walk(*roots))
        self._graph_every = _GRAPH_EVERY_IF_IT_ASKS if asks else _GRAPH_EVERY

    def check(self) -> Check:
        """Ends at the first difference. For a stub, that is the first input on which Python works."""
        decisive = Outcome.DIFFERS if self._gradient.program else Outcome.THROWS
        crashes = 0
        for trial in self._all():
            crashes += trial.outcome is Outcome.CRASHES
            if trial.outcome is decisive or crashes == _MOST_CRASHES:
                break
        return Check(self._gradient.op, self._trials)

    def _all(self) -> Iterator[Trial]:
        seeds: list[Case] = []
        for case in given_samples(self._op_def, examples_of(self._function)):
            seeds += [case] if (yield from self._try(case)) else []
        for case in () if seeds else guessed_samples(self._op_def):
            seeds += [case] if (yield from self._try(case)) else []
            if len(seeds) == _GUESSES_KEPT:
                break
        if seeds:
            yield from self._changed(seeds)

    def _changed(self, seeds: list[Case]) -> Iterator[Trial]:
        """Each change by itself, and then mixtures of those that the op took."""
        rng, reach = random.Random(0), Reach(self._function)
        changes = Changes(self._op_def, reach.numbers, reach.strings, self._factors)
        aspects = changes.by_aspect()
        taken: dict[str, list[Change]] = {}
        # Shapes come first: a function may take only one rank, and a high axis needs a high rank.
        for aspect, options in aspects.items():
            good = self._agreeing[:] if aspect != "shape" and self._agreeing else seeds
            highest = max(good, key=lambda case: max((x.ndim for x in case.inputs.values()), default=0))
            for change in options:
                for seed in dict.fromkeys([good[0], *rng.choices(good, k=_TRIES_FOR_A_CHANGE), highest]):
                    if (case := change(seed)) is not seed and (yield from self._try(case)):
                        taken.setdefault(aspect, []).append(change)
                        if (flipped := changes.with_flags_flipped(case)) is not case:
                            yield from self._try(flipped)
                        break
        for seed in rng.choices(self._agreeing or seeds, k=_MIXTURES):
            case = seed
            for options in taken.values():
                if rng.random() < 0.5 and _is_small(case):
                    case = rng.choice(options)(case)
            if case is not seed:
                yield from self._try(case)

    def _try(self, case: Case) -> Generator[Trial, None, bool]:
        """Whether the op takes the sample."""
        ranks = [array.ndim for array in case.inputs.values()]
        is_new = ranks not in self._survived
        if is_new and (ranks in self._deadly or len(self._deadly) >= _MOST_CRASHES - 1):
            return False
        trial = self._run(case, False)
        self._trials.append(trial)
        if is_new:
            (self._deadly if trial.outcome is Outcome.CRASHES else self._survived).append(ranks)
        if trial.outcome is Outcome.AGREES and _is_small(case):
            self._agreeing.append(case)
        yield trial
        if trial.outcome in (Outcome.NO_CALL, Outcome.CRASHES):
            return False
        if self._calls % self._graph_every == 0:
            self._trials.append(self._run(case, True))
            yield self._trials[-1]
        self._calls += 1
        return True


def _is_small(case: Case) -> bool:
    return len(case.inputs) <= 12 and sum(array.size for array in case.inputs.values()) <= 2000
