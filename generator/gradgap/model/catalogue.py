"""What running Python's TensorFlow showed about each op and function."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


class Verdict(StrEnum):
    DIFFERENTIABLE = "differentiable"
    ZERO = "zero"  # a gradient arrives, but it is all zeros
    NO_GRADIENT = "no-gradient"  # the tape gives None
    LEAVES_TAPE = "leaves-tape"  # the result is no tensor
    DISABLED = "disabled"
    NOT_IMPLEMENTED = "not-implemented"
    UNKNOWN = "unknown"


class Second(StrEnum):
    """What differentiating the gradient does."""

    YES = "yes"
    LACKS = "lacks"
    DISABLED = "disabled"
    NOT_APPLICABLE = "not-applicable"  # there is no first derivative, or it is zero
    UNKNOWN = "unknown"


class Evidence(StrEnum):
    RUN = "run"  # on the eager tape
    TRACED = "traced"  # in a graph, with no kernel run
    REGISTRY = "registry"  # a no-gradient marker
    NONE = "none"


@dataclass(frozen=True)
class InputFacts:
    name: str
    verdict: Verdict
    dtypes: tuple[str, ...] = ()  # those for which a gradient arrived


@dataclass(frozen=True)
class Facts:
    """About one op or one Python function."""

    name: str
    verdict: Verdict
    evidence: Evidence
    reason: str = ""
    inputs: tuple[InputFacts, ...] = ()
    second: Second = Second.NOT_APPLICABLE
    second_reason: str = ""
    raises_for: tuple[str, ...] = ()  # dtypes for which the op runs and its gradient does not
    # Of a cast: each source dtype to the targets through which a gradient comes back.
    casts: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # The rest is for functions only.
    aliases: tuple[str, ...] = ()
    ops: tuple[str, ...] = ()  # run by the forward pass, in order of first use
    path: tuple[str, ...] = ()  # whose gradient the backward pass asked for
    blocker: str = ""  # the op at which the gradient ends


@dataclass(frozen=True)
class Catalogue:
    tensorflow: str
    ops: Mapping[str, Facts]
    functions: Mapping[str, Facts]
