"""What the compiler must be told about a Python function: the forms that each argument may take."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import Any


class Form(StrEnum):
    """In the order in which an argument is tried against them."""

    NONE = auto()
    BOOL = auto()
    TEXT = auto()
    DTYPE = auto()
    INT = auto()
    FLOAT = auto()
    INTS = auto()
    FLOATS = auto()
    INT_PAIRS = auto()
    SPARSE = auto()
    SPARSES = auto()
    TENSORS = auto()
    TENSOR = auto()


@dataclass(frozen=True)
class Takes:
    """The function is traced once for each form and each choice. Join them with |."""

    forms: frozenset[Form] = frozenset()
    choices: tuple[Any, ...] = ()
    is_unopened: bool = False

    def __or__(self, other: "Takes") -> "Takes":
        return Takes(
            self.forms | other.forms, (*self.choices, *other.choices), self.is_unopened or other.is_unopened
        )


def _only(form: Form) -> Takes:
    return Takes(frozenset([form]))


NONE = _only(Form.NONE)  # implied by a default of None
BOOL = _only(Form.BOOL)
TEXT = _only(Form.TEXT)  # a string that only an op looks at
DTYPE = _only(Form.DTYPE)
INT = _only(Form.INT)
FLOAT = _only(Form.FLOAT)
INTS = _only(Form.INTS)  # a list of integers
FLOATS = _only(Form.FLOATS)
INT_PAIRS = _only(Form.INT_PAIRS)  # such as explicit padding; the function gets one flat list
SPARSE = _only(Form.SPARSE)
SPARSES = _only(Form.SPARSES)
TENSORS = _only(Form.TENSORS)  # a list of any length
TENSOR = _only(Form.TENSOR)  # or whatever Python converts to one: a variable, an array, a list, a number


def choice(*values: str | int) -> Takes:
    """Strings, or integers, that the Python itself tells apart. Any other is refused."""
    return Takes(choices=values)


def unopened(takes: Takes) -> Takes:
    """For what a rule only hands on, without even a test for None. The callee forks on its form."""
    return Takes(takes.forms, takes.choices, is_unopened=True)


class Sight(Enum):
    """What TensorFlow's code is shown of static shapes while it is traced."""

    EITHER = auto()  # ranks always, and sizes where the arguments have them: both ways are compiled
    NOTHING = auto()  # for a function that is as right, and as strict, without shapes
    RANKS = auto()  # for one that is as right, and as strict, without sizes
    SIZES = auto()  # for one that needs the sizes that it reads; an unknown one throws


@dataclass(frozen=True)
class Parameter:
    name: str
    takes: Takes
    has_default: bool = False
    default: Any = field(default=None, compare=False)
    is_variadic: bool = False

    @property
    def forms(self) -> list[Form]:
        """Those of its choices too."""
        chosen = {Form.TEXT if isinstance(value, str) else Form.INT for value in self.takes.choices}
        return [form for form in Form if form in self.takes.forms or form in chosen]


@dataclass(frozen=True)
class Signature:
    name: str  # such as "tf.nn.softmax"
    python: Callable[..., Any]  # what other functions call
    body: Callable[..., Any]  # what is traced: the same, or a rule
    parameters: tuple[Parameter, ...]  # without `name`
    sight: Sight = Sight.EITHER
    result_names: tuple[str, ...] = ()
    gives_integers: bool = False  # a helper's result may be a list of them, and no tensor
    fixed: Mapping[str, Any] = field(default_factory=dict)  # arguments that the traced body always gets
