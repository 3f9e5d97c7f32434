"""One audit, from a binding and a choice of cases to what its record holds."""

import inspect
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gradgap.api.surface import NAMESPACES, by_alias, public_functions
from gradgap.api_gate.trial import Trial, trial_of
from gradgap.model.api_case import ApiCase
from gradgap.model.wrappers import Fault, Harm, Wrapper, WrapperAudit
from gradgap.parity.run import Progress
from gradgap.sources.binding import Binding, read_binding
from gradgap.sources.dotnet import Dotnet
from gradgap.sources.tf_private import tf
from gradgap.wrapper_audit import conditions
from gradgap.wrapper_audit.measure import Bench, Measurement
from gradgap.wrapper_audit.overloads import Overload, read_overloads
from gradgap.wrapper_audit.program import compile_calls
from gradgap.wrapper_audit.spelling import LOOPS, OPERATORS, Spelling, spellings

_MOST_ERRORS = 8


@dataclass(frozen=True)
class Subject:
    """A wrapper that is to be measured."""

    name: str
    function: str
    reference: str  # the function whose cases it runs
    overloads: Sequence[Overload]

    @property
    def is_operator(self) -> bool:
        return self.name.startswith("operator ")

    def groups(self, case: str, ways: Sequence[Spelling]) -> list[tuple[str, Sequence[Spelling]]]:
        """In each, one spelling that is right will do. An operator must take a float and a double alike."""
        if self.is_operator:
            return [(f"{case}{'-double' * index}", [way]) for index, way in enumerate(ways)]
        return [(case, ways)] if ways else []

    def spellings(self, trial: Trial) -> list[Spelling]:
        return spellings(trial, inspect.signature(by_alias()[self.reference].function), self.overloads)


@dataclass(frozen=True)
class Measured:
    audit: WrapperAudit
    cases: Mapping[str, Mapping[str, Measurement]]  # by wrapper, then by case


def subjects(dotnet: Dotnet, binding: Binding) -> Iterator[Subject]:
    overloads = read_overloads(dotnet, binding, NAMESPACES)
    for name, public in sorted(by_alias().items()):
        if name in overloads:
            yield Subject(name, public.name, public.name, overloads[name])
    for name, (reference, _) in LOOPS.items():
        if name in overloads:
            yield Subject(name, name, reference, overloads[name])
    for method, (sign, function) in OPERATORS.items():
        if f"Tensor.{method}" in overloads:
            first = by_alias()[function].name
            yield Subject(f"operator {sign}", first, first, overloads[f"Tensor.{method}"])


def audit(
    dotnet: Dotnet,
    binding: Binding,
    chosen: Sequence[Subject],
    cases: Mapping[str, Sequence[ApiCase]],
    timeout: float,
    progress: Progress = lambda *_: None,
) -> Measured:
    """The cases are by function."""
    trials = [(case, trial_of(case)) for each in cases.values() for case in each]
    spelt = {
        case: [(each, each.spellings(trial)) for each in chosen if each.reference == case.op]
        for case, trial in trials
    }
    measured: dict[str, dict[str, Measurement]] = {each.name: {} for each in chosen}
    inexpressible = Counter[str]()
    with tempfile.TemporaryDirectory(prefix="gradgap-") as folder, Bench(dotnet, binding, timeout) as bench:
        everything = (way for pairs in spelt.values() for _, ways in pairs for way in ways)
        calls = compile_calls(dotnet, binding, everything, Path(folder))
        for done, (case, trial) in enumerate(trials, 1):
            compiled = [(each, list(filter(calls.method_for, ways))) for each, ways in spelt[case]]
            inexpressible.update(each.name for each, ways in compiled if not ways)
            if any(ways for _, ways in compiled) and (expected := bench.expected(trial, case.marks)):
                for subject, ways in compiled:
                    for name, group in subject.groups(case.name, ways):
                        found = bench.measure(expected, calls, group)
                        # To refuse a mistake does not show that a wrapper works.
                        if found.harm or not case.marks.rejects:
                            measured[subject.name][name] = found
            progress(done, len(trials), case.op)
    wrappers = tuple(_wrapper(each, measured[each.name], inexpressible[each.name]) for each in chosen)
    functions = {name: each.names[1:] for name, each in public_functions().items()}
    return Measured(
        WrapperAudit(read_binding(binding).identity, tf.__version__, functions, wrappers), measured
    )


def _wrapper(subject: Subject, measured: Mapping[str, Measurement], inexpressible: int) -> Wrapper:
    dtypes = Counter(
        each.spelling.variables[0].dtype for each in measured.values() if each.spelling.variables
    )
    everyday = () if subject.is_operator else (*conditions.EVERYDAY_DTYPES, *dict(dtypes.most_common(1)))
    forms = {case: conditions.form_of(each.spelling, everyday) for case, each in measured.items()}
    by_harm: dict[Harm | None, list[str]] = defaultdict(list)
    for case, each in measured.items():
        by_harm[each.harm].append(case)

    def plainness(case: str) -> tuple[bool, bool, int, int]:
        spelling = measured[case].spelling
        is_empty = any(each.slot.array.size == 0 for each in spelling.variables)
        is_rare = any(each.dtype not in conditions.EVERYDAY_DTYPES for each in spelling.variables)
        return is_empty, is_rare, len(conditions.written(forms[case])), len(spelling.text)

    def fault(harm: Harm) -> Fault:
        failing = sorted(by_harm[harm], key=plainness)
        example = measured[failing[0]]
        infer = conditions.for_operator if subject.is_operator else conditions.for_function
        when = infer([forms[case] for case in failing], [forms[case] for case in by_harm[None]])
        errors = tuple(dict.fromkeys(error for case in failing for error in measured[case].errors))
        call, given = example.spelling.text, example.spelling.given
        return Fault(harm, failing[0], len(failing), call, given, example.detail, when, errors[:_MOST_ERRORS])

    faults = tuple(fault(harm) for harm in Harm if by_harm[harm])
    member = subject.overloads[0].member
    return Wrapper(subject.name, subject.function, member, len(measured), inexpressible, faults)
