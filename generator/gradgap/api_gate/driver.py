"""Takes one case through every mode."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from gradgap.api_gate import reference, verdict
from gradgap.api_gate.differences import against_the_truth, disagreement
from gradgap.api_gate.sides import DotnetSide, Inapplicable, PythonSide, arguments
from gradgap.api_gate.trial import Answer, Form, Run, Slot, Trial, is_inexact, replay_of, trial_of
from gradgap.model.api_case import ApiCase, Excuse
from gradgap.model.results import FailureKind
from gradgap.parity.verdict import Failure
from gradgap.workers.calls import Raised
from gradgap.workers.worker import WorkerLost

EAGER, COMPILED = "eager", "compiled"
TAPES = ("gradgap-tape", "binding-tape")
GRAPHS = ("graph", "graph-unknown-dims")
_NEVER = 3
_ARRAY_DTYPES = ("float32", "float64", "int32", "int64", "bool")
_NDARRAY_DTYPES = (*_ARRAY_DTYPES, "uint8")
# Faults, where any other exception may be the way to say that there is no gradient.
_ACCIDENTS = ("NullReferenceException", "IndexOutOfRangeException", "InvalidCastException")


@dataclass
class Report:
    call: str = ""
    modes: dict[str, Failure | None] = field(default_factory=dict)
    is_examined: bool = False
    not_the_derivative: str = ""  # what finite differences say against Python, where no mark excuses it
    stands: Excuse | None = None  # the marks that proved to be needed
    corrects: Excuse | None = None
    has_second_order: bool = False


class Driver:
    """Without a .NET side, it only checks the case itself."""

    def __init__(self, case: ApiCase, python: PythonSide, dotnet: DotnetSide | None) -> None:
        self._case, self._marks, self._python, self._side = case, case.marks, python, dotnet
        self._trial = trial_of(case)
        self._repeats = verdict.SAMPLES if case.marks.is_random else 1
        self._expected = Answer()
        self._order = 0  # the highest that is compared
        self._wrong_from = _NEVER  # from this order on, finite differences are the oracle
        self._report = Report(str(self._trial))

    def run(self, aliases: Sequence[str] = ()) -> Report:
        is_refused = not self._case.gives_a_result
        # When the plain call fails, the other modes would only say so again.
        if self._record(EAGER, self._refusal if is_refused else self._eager) and not is_refused:
            for mode, attempt in self._modes(aliases):
                self._record(mode, attempt)
        return self._report

    @property
    def _dotnet(self) -> DotnetSide:
        if self._side is None:
            raise Inapplicable
        return self._side

    def _record(self, mode: str, attempt: Callable[[], Failure | None]) -> bool:
        try:
            failure = attempt()
        except Inapplicable:
            return False
        except WorkerLost as loss:
            failure = Failure(loss.kind, str(loss))
        except Raised as error:
            failure = _fault_of_case(f"Python raises {' '.join(str(error).split())[:400]}")
        self._report.modes[mode] = failure
        return failure is None

    def _modes(self, aliases: Sequence[str]) -> Iterator[tuple[str, Callable[[], Failure | None]]]:
        for mode in TAPES if self._order else ():
            yield mode, partial(self._on_tape, mode)
        for mode in (COMPILED, *GRAPHS):
            yield mode, partial(self._traced, mode)
        for form in (Form.VARIABLE, Form.NDARRAY, Form.ARRAY):
            yield f"{form}s", partial(self._in_form, form)
        yield "positional", partial(self._value, self._trial, "positional", self._expected)
        for alias in aliases:
            yield alias, partial(self._value, replace(self._trial, function=alias), EAGER, self._expected)

    def _unsendable(self) -> Failure | None:
        try:
            list(arguments(self._trial))
        except (TypeError, AttributeError) as error:
            return _fault_of_case(str(error))
        return None

    def _refusal(self) -> Failure | None:
        if failure := self._unsendable():
            return failure
        python = self._python(reference.answer, self._trial, 0)
        if python.refuses != bool(self._marks.rejects):
            return _fault_of_case(
                f"Python {f'raises {python.describe_error()}' if python.refuses else 'accepts it'}"
            )
        return verdict.of_refusal(self._marks, self._dotnet.run(self._trial, EAGER, 0))

    def _eager(self) -> Failure | None:
        if failure := self._unsendable():
            return failure
        self._trial = self._python(reference.seeded, self._trial)
        self._order = 0 if not self._trial.targets else 1 if self._marks.is_random else 2
        self._expected = self._python(reference.answer, self._trial, self._order, self._repeats)
        if self._expected.refuses:
            return _fault_of_case(f"Python raises under a tape: {self._expected.describe_error()}")
        if self._expected.error_type:
            self._wrong_from = self._expected.stage
        if not self._marks.is_random:
            self._examine()
        return self._value(self._trial, EAGER, self._expected, self._repeats)

    def _examine(self) -> None:
        """Finds out from which order on Python's derivative is wrong or missing."""
        wrong, stands, run = self._marks.wrong, self._marks.stands, self._expected.runs[0]
        given = [slot.array for slot in self._trial.slots if is_inexact(slot.array)]
        # Wider cases of the same function say more than one in half precision can.
        is_half = any(each.itemsize == 2 for each in given)
        is_finite = all(np.isfinite(each).all() for each in given)
        for order in range(1, self._order + 1):
            is_marked = self._is_marked(order)
            if order == self._wrong_from:
                self._report.corrects = wrong if is_marked else None
                return
            if is_marked and is_half:
                self._wrong_from = order  # too coarse to show Python's fault, so the mark is believed
                return
            if is_half or not (is_finite or is_marked):
                continue
            self._report.is_examined = True
            oracle = against_the_truth if is_marked else disagreement
            if not (detail := self._python(oracle, self._trial, run, order, True)):
                continue
            if is_marked:
                self._wrong_from, self._report.corrects = order, wrong
            elif stands and order >= stands.order:
                self._report.stands = stands
            else:
                self._report.not_the_derivative = f"at order {order}, {detail}"
            return

    def _is_marked(self, order: int) -> bool:
        return self._marks.wrong is not None and order >= self._marks.wrong.order

    def _value(self, trial: Trial, mode: str, expected: Answer, repeats: int = 1) -> Failure | None:
        return self._judge(trial, expected, self._dotnet.run(trial, mode, 0, repeats))

    def _on_tape(self, mode: str) -> Failure | None:
        found = self._dotnet.run(self._trial, mode, self._order, self._repeats)
        if found.runs and found.order == 2:
            self._report.has_second_order |= any(each is not None for each in found.runs[0][2])
        return self._judge(self._trial, self._expected, found)

    @property
    def _first_order(self) -> int:
        """1, unless there is no gradient that C# must give."""
        return min(self._order, 1) if self._wrong_from > 1 or self._is_marked(1) else 0

    def _in_form(self, form: Form) -> Failure | None:
        def changed(slot: Slot) -> Slot:
            dtypes = _ARRAY_DTYPES if form is Form.ARRAY else _NDARRAY_DTYPES
            fits = slot.array.dtype.name in dtypes and slot.array.size and not slot.is_in_sparse
            return replace(slot, form=form) if fits and slot.form is Form.TENSOR else slot

        trial = self._trial.with_slots(changed)
        if trial.slots == self._trial.slots:
            raise Inapplicable
        order = self._first_order if form is Form.VARIABLE and self._wrong_from > 1 else 0
        tape = next((mode for mode in TAPES if mode in self._report.modes), EAGER)
        expected = self._python(reference.answer, trial, order)
        if expected.error_type:
            raise Inapplicable
        found = self._dotnet.run(trial, tape, order)
        # NumPy casts without a word, even floats to integers. Where that changes the result, C# may refuse.
        may_refuse = form is Form.NDARRAY and not self._marks.is_random
        if (
            may_refuse
            and found.error_type == "ArgumentException"
            and self._judge(trial, self._expected, expected)
        ):
            return None
        return self._judge(trial, expected, found)

    def _traced(self, mode: str) -> Failure | None:
        """Python's tf.function is slow, so it is asked only when C# differs from the eager result."""
        constants = self._trial.with_slots(lambda slot: replace(slot, is_input=is_inexact(slot.array)))
        has_constants = not all(slot.is_input for slot in constants.slots)
        for trial in (self._trial, constants) if has_constants else (self._trial,):
            order = self._first_order
            try:
                if (failure := self._in_trace(trial, mode, order)) is None:
                    return None
            except WorkerLost as loss:
                failure = Failure(loss.kind, str(loss))
            python = self._python(reference.traced, trial, order, mode == GRAPHS[1], self._repeats)
            if python.refuses:
                continue
            if python.error_type and self._wrong_from > 1:
                return self._in_trace(trial, mode, 0)
            # A graph has zeros for some gradients that are None in eager mode.
            if mode in GRAPHS and not python.error_type and self._wrong_from > 1:
                found = self._dotnet.run(trial, mode, order, self._repeats)
                return failure if self._judge(trial, python, found) else None
            return failure
        raise Inapplicable

    def _in_trace(self, trial: Trial, mode: str, order: int) -> Failure | None:
        if mode != COMPILED or self._marks.is_random:
            return self._judge(trial, self._expected, self._dotnet.run(trial, mode, order, self._repeats))
        replay = replay_of(self._case, trial) if trial is self._trial else trial
        python_order = order if self._wrong_from > 1 else 0
        expected = self._python(reference.answer, replay, python_order)
        if expected.refuses:
            replay, expected = trial, self._expected
        elif order and _shapes(expected, trial) != _shapes(self._expected, trial):
            # The incoming gradients fit only the first values.
            failure = self._replayed(trial, trial, self._expected, order)
            return failure or self._replayed(trial, replay, replace(expected, error_type=""), 0)
        return self._replayed(trial, replay, expected, order)

    def _replayed(self, trial: Trial, replay: Trial, expected: Answer, order: int) -> Failure | None:
        found = self._dotnet.run(trial, COMPILED, order, 1, replay)
        if failure := self._judge(trial, self._expected, replace(found, runs=found.runs[:1])):
            return failure
        failure = self._judge(replay, expected, replace(found, runs=found.runs[1:]))
        return failure and Failure(failure.kind, f"in the replay, {failure.detail}")

    def _judge(self, trial: Trial, expected: Answer, found: Answer) -> Failure | None:
        is_lacking = (
            expected.error_type and found.stage >= expected.stage > 0 and not self._is_marked(found.stage)
        )
        throws = Failure(FailureKind.THROWS, found.describe_error())
        if not found.error_type or (is_lacking and found.error_type not in _ACCIDENTS):
            return verdict.of_structure(expected, found) or self._of_runs(trial, expected, found)
        # A wrong result is the likelier cause of an error in its gradient.
        return (found.runs and self._judge(trial, expected, replace(found, error_type=""))) or throws

    def _of_runs(self, trial: Trial, expected: Answer, found: Answer) -> Failure | None:
        if self._marks.is_random:
            return verdict.of_distributions(trial, self._marks, expected.runs, found.runs)
        for order in range(found.order + 1):
            if order < self._wrong_from and order <= expected.order:
                failure = verdict.of_order(trial, self._marks, expected.runs[0], found.runs[0], order)
            else:
                failure = self._by_differences(trial, found.runs[0], order)
            if failure:
                return failure
        return None

    def _by_differences(self, trial: Trial, run: Run, order: int) -> Failure | None:
        like = [
            *(trial.slots[index].array for index in trial.sources),
            *(trial.incoming if order == 2 else ()),
        ]
        blank = [None if each is None else np.zeros_like(each) for each in run[order]]
        shaped = [None if each is None else np.zeros_like(x) for each, x in zip(blank, like, strict=True)]
        if failure := verdict.of_order(trial, self._marks, [shaped] * 3, [blank] * 3, order):
            return failure
        detail = self._python(against_the_truth, trial, run, order, self._wrong_from > 1)
        return (
            Failure(FailureKind.WRONG_VALUE, f"C#'s derivative of order {order}, {detail}")
            if detail
            else None
        )


def _fault_of_case(detail: str) -> Failure:
    return Failure(FailureKind.NO_REFERENCE, f"THE CASE IS AT FAULT: {detail}")


def _shapes(answer: Answer, trial: Trial) -> list[object]:
    results = (answer.runs[0][0][index] for index in trial.targets)
    return [each.shape for each in results if each is not None]
