"""What the audit of the binding's own functions, its wrappers, found out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from gradgap.model.registry import BindingIdentity


class Harm(StrEnum):
    """The worst first."""

    CRASHES = "crashes"
    HANGS = "hangs"
    WRONG_VALUE = "wrong-value"
    WRONG_SHAPE = "wrong-shape"
    WRONG_DTYPE = "wrong-dtype"
    WRONG_GRADIENT = "wrong-gradient"
    RETURNS_NULL = "returns-null"
    GRAPH_TENSOR = "graph-tensor"
    THROWS = "throws"
    GRADIENT_THROWS = "gradient-throws"
    ACCEPTS = "accepts"

    @property
    def phrase(self) -> str:
        return _HARMS[self][1]

    @property
    def warning(self) -> str:
        """The analyzer's id, which so stays the same whatever a later audit finds."""
        return _HARMS[self][0]


WARNINGS = {
    "GG0026": "kills the process, or never returns",
    "GG0027": "is silently wrong",
    "GG0028": "returns a graph tensor in eager mode",
    "GG0029": "throws where Python gives a result",
    "GG0030": "accepts what Python rejects",
}
_HARMS = {
    Harm.CRASHES: ("GG0026", "kills the process"),
    Harm.HANGS: ("GG0026", "never returns"),
    Harm.WRONG_VALUE: ("GG0027", "silently gives wrong values"),
    Harm.WRONG_SHAPE: ("GG0027", "silently gives the wrong shape"),
    Harm.WRONG_DTYPE: ("GG0027", "silently gives the wrong dtype"),
    Harm.WRONG_GRADIENT: ("GG0027", "silently gives a wrong gradient"),
    Harm.RETURNS_NULL: ("GG0027", "returns null"),
    Harm.GRAPH_TENSOR: ("GG0028", "returns a graph tensor in eager mode"),
    Harm.THROWS: ("GG0029", "throws where Python gives a result"),
    Harm.GRADIENT_THROWS: ("GG0029", "throws when it is differentiated"),
    Harm.ACCEPTS: ("GG0030", "accepts what Python rejects"),
}


class Standing(StrEnum):
    """Of a function in the binding."""

    ABSENT = "absent"
    WRONG = "wrong"
    RIGHT = "right"
    UNMEASURED = "unmeasured"  # present, but its overloads can express no case


@dataclass(frozen=True, order=True)
class Condition:
    """Something that a compiler can see of an argument."""

    parameter: str
    test: str  # a member of the analyzer's Test
    values: tuple[str, ...] = ()


@dataclass(frozen=True)
class Fault:
    """The plainest case on which a wrapper fails in one way."""

    kind: Harm
    case: str
    failing_cases: int
    call: str  # the C# that ran
    given: Mapping[str, str] = field(hash=False)  # its variables, as "Tensor float32 [2, 3]"
    detail: str
    when: tuple[tuple[Condition, ...], ...]  # every failing case meets all the conditions of one of these
    errors: tuple[str, ...] = ()  # the messages of what it throws, with and without Repair()

    @property
    def example(self) -> str:
        given = ", ".join(f"{name} is {value.removeprefix('Tensor ')}" for name, value in self.given.items())
        return f"{self.call} where {given}" if given else self.call


@dataclass(frozen=True)
class Wrapper:
    name: str  # "tf.linalg.matmul", or "operator /"
    function: str  # Python's, by first name
    member: str  # "Tensorflow.tensorflow.LinalgApi.matmul"
    measured: int  # cases
    inexpressible: int
    faults: tuple[Fault, ...] = ()  # the worst first

    @property
    def is_operator(self) -> bool:
        return self.name.startswith("operator ")

    @property
    def standing(self) -> Standing:
        return Standing.WRONG if self.faults else Standing.RIGHT if self.measured else Standing.UNMEASURED

    @property
    def replacement(self) -> str:
        """What takes its place, if the library has it."""
        return f"GradGap.TF.{(self.function if self.is_operator else self.name).removeprefix('tf.')}"

    def sentence(self, fault: Fault) -> str:
        return f"{self.name} {fault.kind.phrase}, as in {fault.example}: {fault.detail.rstrip('.')}."


@dataclass(frozen=True)
class WrapperAudit:
    binding: BindingIdentity
    tensorflow: str
    functions: Mapping[str, tuple[str, ...]]  # Python's tensor functions by first name, with their aliases
    wrappers: tuple[Wrapper, ...]

    @cached_property
    def first_names(self) -> dict[str, str]:
        """By any name."""
        return {alias: name for name, aliases in self.functions.items() for alias in (name, *aliases)}
