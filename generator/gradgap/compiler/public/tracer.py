"""Traces functions with signatures. Where one calls another, the C# does too, so that their paths add."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node, Program
from gradgap.compiler.library import Compiled, Layout
from gradgap.compiler.passes.merge import merge
from gradgap.compiler.passes.simplify import simplify_public
from gradgap.compiler.public import arguments, results
from gradgap.compiler.public.arguments import DoesNotFit
from gradgap.compiler.public.dtypes import dtype_for
from gradgap.compiler.public.failures import Refused, refusal, rejection
from gradgap.compiler.public.ranks import same_shape_as, shape_source
from gradgap.compiler.public.view import PublicView
from gradgap.compiler.signature import Signature
from gradgap.compiler.trace.callers import Traced, outside_frame, traced, tracing
from gradgap.compiler.trace.constants import shared_dtype
from gradgap.compiler.trace.paths import (
    NotCompilable,
    Path,
    Unsupported,
    WouldFork,
    current,
    explore,
    following,
)
from gradgap.compiler.trace.symbols import is_symbol
from gradgap.compiler.trace.tensors import TracedTensor, dtype_node, note_names

MOST_PATHS = 600
LONGEST = 6  # of the shapes and lists that are followed item by item
_MOST_OPS_IN_PLACE = 2
_NOT_IN_PLACE = object()


@dataclass
class _Summary:
    """What a function's paths have in common."""

    layout: Layout | None = None
    dtypes: set[Node] = field(default_factory=set)
    shapes: set[Node] = field(default_factory=set)
    is_stateful: bool = False
    paths: int = 0


class Tracer:
    def __init__(self, signatures: Iterable[Signature]) -> None:
        self._overloads: dict[Callable[..., Any], list[Signature]] = {}
        for signature in signatures:
            self._overloads.setdefault(signature.python, []).append(signature)
        self.done: dict[str, Compiled] = {}
        self._summaries: dict[str, _Summary] = {}
        self._running: list[Callable[..., Any]] = []  # a rule that calls its own function gets Python's
        self._open: set[str] = set()

    def stand_ins(self) -> dict[Callable[..., Any], Callable[..., Any]]:
        return {python: self._stand_in(overloads) for python, overloads in self._overloads.items()}

    def compiled(self, signature: Signature) -> Compiled:
        if signature.name not in self.done:
            outer, self._running = self._running, []
            self._open.add(signature.name)
            try:
                self.done[signature.name] = self._trace(signature)
            except NotCompilable as refusal:
                self.done[signature.name] = Compiled(signature, reason=str(refusal))
            finally:
                self._running = outer
                self._open.remove(signature.name)
        return self.done[signature.name]

    def _trace(self, signature: Signature) -> Compiled:
        summary = self._summaries[signature.name] = _Summary()
        filename = inspect.unwrap(signature.body).__code__.co_filename
        shown = PublicView(signature.sight, arguments.have_sizes(signature))
        with tracing(Traced(filename, view=shown, longest=LONGEST)):
            tree = explore(lambda: self._run_path(signature, summary), {}, MOST_PATHS)
            program = merge(tree, traced().hints())
        if program.result is None or summary.layout is None:
            reasons = dict.fromkeys(str(guard.refusal.message.tag) for guard in program.guards)
            raise NotCompilable("; ".join(reason.replace("\n", " at ") for reason in reasons))
        ports = tuple(map(arguments.port, signature.parameters))
        return Compiled(signature, simplify_public(program), summary.layout, paths=summary.paths, ports=ports)

    def _run_path(self, signature: Signature, summary: _Summary) -> Program:
        summary.paths += 1
        try:
            given = {each.name: arguments.received(each) for each in signature.parameters}
            with self._inside(signature):
                result = _apply(signature, given)
            layout, node = results.flattened(result, signature)
        except Refused as error:
            return refusal(str(error))
        except Exception as error:
            return rejection(error)
        finally:
            for frame in traced().frames:
                note_names(frame)
            traced().frames.clear()
        summary.layout = layout if summary.layout is None else summary.layout
        if layout != summary.layout:
            raise Unsupported("its result has another form for these arguments")
        if node.type == ir.TENSOR and type(result) is TracedTensor:
            summary.dtypes.add(result.dtype_node)
            summary.shapes.add(shape_source(node))
        summary.is_stateful |= current().stateful_ops > 0
        return Program((), node)

    @contextmanager
    def _inside(self, signature: Signature) -> Iterator[None]:
        function = traced()
        outer = function.view
        assert isinstance(outer, PublicView)
        function.view = replace(outer, sight=signature.sight)
        self._running.append(signature.python)
        try:
            yield
        finally:
            function.view = outer
            self._running.pop()

    def _stand_in(self, overloads: Sequence[Signature]) -> Callable[..., Any]:
        python = overloads[0].python
        plain, binder = inspect.unwrap(python), inspect.signature(inspect.unwrap(python))

        @wraps(plain)
        def stand_in(*args: Any, **keywords: Any) -> Any:
            args = tuple(dtype_for(each) if isinstance(each, Node) else each for each in args)
            if python in self._running:
                return plain(*args, **keywords)
            bound = binder.bind(*args, **keywords)
            bound.apply_defaults()
            return self._call(overloads, bound.arguments)

        return stand_in

    def _call(self, overloads: Sequence[Signature], bound: Mapping[str, Any]) -> Any:
        def given(signature: Signature) -> dict[str, Any]:
            return {each.name: bound.get(each.name, each.default) for each in signature.parameters}

        if (
            len(overloads) == 1
            and (result := self._in_place(overloads[0], given(overloads[0]))) is not _NOT_IN_PLACE
        ):
            return result
        # A slice is recognised only when all of it is in one function.
        for signature in overloads if outside_frame().f_code.co_name != "_slice_helper" else ():
            try:
                return self._as_call(signature, given(signature))
            except DoesNotFit:
                continue
        opened = _opened(overloads[0], given(overloads[0]))
        with self._inside(overloads[0]):
            return _apply(overloads[0], opened)

    def _in_place(self, signature: Signature, given: Mapping[str, Any]) -> Any:
        """The result, if it takes no branch and hardly an op, whatever the path has decided so far."""
        path, function = Path((), {}, must_not_fork=True), traced()
        copies = {name: _copied(value) for name, value in given.items()}
        quiet = Traced("", view=function.view, longest=function.longest)
        try:
            with following(path), tracing(quiet), self._inside(signature):
                result = _apply(signature, _opened(signature, copies))
        except (WouldFork, Unsupported, Refused, Exception):
            return _NOT_IN_PLACE
        is_short = path.ops <= _MOST_OPS_IN_PLACE and not path.stateful_ops
        if is_short:
            current().ops += path.ops
        return result if is_short else _NOT_IN_PLACE

    def _as_call(self, signature: Signature, given: Mapping[str, Any]) -> Any:
        if signature.name in self._open:
            raise DoesNotFit
        nodes = [arguments.passed(each, given[each.name]) for each in signature.parameters]
        callee, summary = self.compiled(signature), self._summaries[signature.name]
        # A function that only checks has no result to hang its call on.
        if callee.program is None or not callee.layout:
            raise DoesNotFit
        path = current()
        path.ops += 1
        path.stateful_ops += summary.is_stateful
        tag = ir.OpTag(signature.name, (), path.stateful_ops if summary.is_stateful else 0)
        call = ir.make(Kind.FUNCTION, callee.type, tag, *nodes)
        values = {arguments.port(each): given[each.name] for each in signature.parameters}
        if (
            len(summary.shapes) == 1
            and (like := _given_tensor(next(iter(summary.shapes)), values)) is not None
        ):
            same_shape_as[call] = like.node
        _note_caller()
        dtype = _given_dtype(next(iter(summary.dtypes)), values) if len(summary.dtypes) == 1 else None
        return results.unflattened(call, callee.layout, dtype)


def _apply(signature: Signature, given: Mapping[str, Any]) -> Any:
    names = [each.name for each in signature.parameters]
    variadic = next((each.name for each in signature.parameters if each.is_variadic), None)
    body = inspect.unwrap(signature.body)
    if variadic is None or signature.body is not signature.python:
        return body(**given, **signature.fixed)
    return body(*(given[name] for name in names[: names.index(variadic)]), *given[variadic])


def _opened(signature: Signature, given: Mapping[str, Any]) -> dict[str, Any]:
    """For a callee that is traced as a part of its caller."""
    undecided = {each: arguments.undecided(each, given[each.name]) for each in signature.parameters}
    return {
        **given,
        **{each.name: arguments.received(each, node) for each, node in undecided.items() if node},
    }


def _copied(value: Any) -> Any:
    """Python's function may change a list that it is given."""
    return value.copy() if type(value) is list or (is_symbol(value) and value.__class__ is list) else value


def _note_caller() -> None:
    frame = outside_frame()
    if frame.f_code.co_filename == traced().filename:
        traced().frames[frame] = None
        note_names(frame)


def _given_tensor(node: Node, values: Mapping[Node, Any]) -> TracedTensor | None:
    """The caller's tensor that a callee's node is, if it is one."""
    value = values.get(node.args[0]) if node.is_primitive("as_tensor") and len(node.args) == 1 else None
    return value if type(value) is TracedTensor else None


def _given_dtype(node: Node, values: Mapping[Node, Any]) -> Node | None:
    """A callee's dtype in the caller's terms."""
    if node.kind is Kind.LITERAL:
        return node
    if node.is_primitive("dtype") and (tensor := _given_tensor(node.args[0], values)) is not None:
        return tensor.dtype_node
    if node.is_primitive("common_dtype"):
        return (
            shared_dtype([values[each] for each in node.args if each in values])
            if set(node.args) <= values.keys()
            else None
        )
    return dtype_node(values[node]) if node in values else None
