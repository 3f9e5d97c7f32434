"""Finds what a compiler can see of the failing calls, so that the analyzer passes over the others."""

from collections.abc import Collection, Iterator, Sequence

from gradgap.model.dtypes import DTYPES
from gradgap.model.wrappers import Condition
from gradgap.wrapper_audit.arguments import Code
from gradgap.wrapper_audit.overloads import Parameter
from gradgap.wrapper_audit.spelling import Spelling

Form = frozenset[Condition]
When = tuple[tuple[Condition, ...], ...]

# A compiler seldom sees a tensor's dtype, so a fault that shows in one of these is warned of in every call.
EVERYDAY_DTYPES = ("float32", "int32", "bool")
_LAST_AXIS = "-1"
# Python takes these in several lengths. Any other list is as long as the tensor's rank happens to be.
_WINDOWS = ("strides", "ksize", "dilations")


def form_of(spelling: Spelling, everyday: Collection[str]) -> Form:
    return frozenset(
        condition
        for parameter, code in spelling.arguments.items()
        if parameter.name != "name"
        for condition in _conditions(parameter, code, everyday)
    )


def _conditions(parameter: Parameter, code: Code | None, everyday: Collection[str]) -> Iterator[Condition]:
    name, default = parameter.name, parameter.default_text
    if code is None or code.constant.lower() == str(default).lower():
        yield Condition(name, "Default", (str(default),))
        return
    if code.type in ("Boolean", "String", "TF_DataType") or (default and code.constant == _LAST_AXIS):
        yield Condition(name, "MayBe", (code.constant,))
    elif default is not None:
        yield Condition(name, "Not", tuple(dict.fromkeys([default, _LAST_AXIS])))
    if code.type not in ("Tensor", "null", parameter.type) and not parameter.type.endswith("]"):
        yield Condition(name, "WrittenAs", (code.type,))
    if code.length and name in _WINDOWS and parameter.type == "Int32[]":
        yield Condition(name, "Length", (str(code.length),))
    if code.dtype and code.dtype not in everyday:
        yield Condition(name, "Holds", (DTYPES[code.dtype].c_name,))


def for_function(failing: Sequence[Form], right: Sequence[Form]) -> When:
    """Every failing form meets one of the alternatives, and as few right ones as can be."""
    seen_right = frozenset[Condition]().union(*right)
    found: set[Form] = set()
    for form in sorted(set(failing), key=lambda form: (len(written(form)), sorted(form))):
        if any(each <= form for each in found):
            continue
        never_right = form - seen_right if right else frozenset()
        suspects = _telling(never_right) or never_right - written(form)
        found |= {frozenset([each]) for each in suspects} or {_widened(written(form), right)}
    return _ordered({each for each in found if not any(other < each for other in found)})


def for_operator(failing: Sequence[Form], right: Sequence[Form]) -> When:
    """Operators are everywhere, so only operands whose types never gave the right result count."""
    return _ordered(set(failing) - set(right))


def written(form: Form) -> Form:
    return frozenset(each for each in form if each.test != "Default")


def _telling(form: Form) -> Form:
    """A rare dtype is seldom tried in every form, so it is not blamed alone."""
    return frozenset(each for each in written(form) if each.test != "Holds")


def _widened(form: Form, right: Sequence[Form]) -> Form:
    """Without the conditions that spare no right call."""
    for condition in sorted(form):
        # A rare dtype that fails beside a number may well work beside a tensor.
        is_needed = condition.test == "WrittenAs" and condition.values != ("Array",) and len(form) > 1
        if not is_needed and not any(form - each == {condition} for each in right):
            form -= {condition}
    return form


def _ordered(forms: Collection[Form]) -> When:
    return tuple(sorted(tuple(sorted(form)) for form in forms))
