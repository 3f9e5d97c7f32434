"""Compiles a library in which no gradient of a user's is known to differ from its function."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from gradgap.compiler.compile import compile_functions, link
from gradgap.compiler.library import Gradient, Library
from gradgap.compiler.trace.paths import TRACING_ENDS
from gradgap.crosscheck.child import Child
from gradgap.crosscheck.compare import compare
from gradgap.crosscheck.results import Check, Outcome, Trial
from gradgap.crosscheck.search import Search
from gradgap.model.case import Case
from gradgap.model.registry import TensorFlowRegistry
from gradgap.model.results import Generated, Treatment

Functions = Mapping[str, Callable[..., Any] | None]
Compare = Callable[[Library, Case, bool], Trial]


def compile_checked(
    functions: Functions,
    users: Collection[str],
    native: TensorFlowRegistry,
    whole_runtime: bool = True,
    imports: Sequence[str] = (),
) -> tuple[Library, list[Check]]:
    """Checks the gradients of `users`: in a child process, if `imports` says where it finds them."""
    library = compile_functions(functions, native, whole_runtime)
    gradients = {gradient.op: gradient for gradient in library.gradients}
    checks = []
    with _comparing(functions, imports) as run:
        for op in sorted(users):
            if (function := functions.get(op)) and gradients[op].op_def:
                gradients[op], check = _settle(_only(library, gradients[op]), function, native, run)
                checks += [check] if gradients[op].program else []
    return link(tuple(gradients.values()), native) if users else library, checks


@contextmanager
def _comparing(functions: Functions, imports: Sequence[str]) -> Iterator[Compare]:
    def here(library: Library, case: Case, in_graph: bool) -> Trial:
        function = functions[library.gradients[0].op]
        assert function is not None
        return compare(function, library, case, in_graph)

    child = Child(imports)
    with closing(child.worker):
        yield child.compare if imports else here


def _only(library: Library, gradient: Gradient) -> Library:
    return replace(library, gradients=(gradient,))


def _settle(
    library: Library, function: Callable[..., Any], native: TensorFlowRegistry, run: Compare
) -> tuple[Gradient, Check]:
    (gradient,) = library.gradients
    check = Search(gradient, function, partial(run, library)).check()
    if gradient.program is None:
        return _stub(gradient, _explained(gradient.summary.reason, check)), check
    if check.having(Outcome.DIFFERS, Outcome.ONLY_PYTHON_RAISES):
        # The usual cause is a function of TensorFlow's that does something else when it knows a shape.
        again = compile_functions({gradient.op: function}, native, seeing_shapes=[gradient.op])
        if (second := again.gradients[0]).program not in (None, gradient.program):
            recheck = Search(second, function, partial(run, again)).check()
            if _faults(recheck) < _faults(check):
                gradient, check = second, recheck
    for trial in check.having(Outcome.DIFFERS):
        reason = (
            "gradgap's translation differs from the Python function, which reads something that gradgap does "
            f"not follow. For {trial.call}: {trial.detail}"
        )
        return _stub(gradient, reason), check
    return gradient, check


def _faults(check: Check) -> tuple[int, ...]:
    return tuple(
        len(check.having(each)) for each in (Outcome.DIFFERS, Outcome.THROWS, Outcome.ONLY_PYTHON_RAISES)
    )


def _explained(reason: str, check: Check) -> str:
    """Says whose fault it is, which tracing alone cannot tell."""
    if check.having(Outcome.THROWS):
        return f"the function works in Python, and this is a limit of gradgap's: {reason}"
    if reason.startswith(TRACING_ENDS) and (raised := check.having(Outcome.BOTH_RAISE)):
        return f"it raises in Python too, for every input tried: {raised[0].detail}"
    return reason


def _stub(gradient: Gradient, reason: str) -> Gradient:
    return replace(gradient, summary=Generated(gradient.op, Treatment.STUB, reason), program=None)
