"""Traces one Python function into one program."""

import inspect
import itertools
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node, Program
from gradgap.compiler.passes.merge import merge
from gradgap.compiler.passes.simplify import simplify
from gradgap.compiler.trace.callers import LONGEST_PINNED, Traced, grant_shapes, is_library, traced, tracing
from gradgap.compiler.trace.constants import convert
from gradgap.compiler.trace.forward_op import ForwardOp, Signature
from gradgap.compiler.trace.helpers import HELPERS
from gradgap.compiler.trace.interception import symbolic_builtins
from gradgap.compiler.trace.loops import LONGEST_CHECK, for_any_length
from gradgap.compiler.trace.paths import (
    MAX_PATHS,
    NOT_TRACED,
    TRACING_ENDS,
    NotCompilable,
    TooManyPaths,
    Unsupported,
    current,
    explore,
)
from gradgap.compiler.trace.symbols import text_node
from gradgap.compiler.trace.tensors import TracedTensor, dtype_options, note_names
from gradgap.compiler.trace.users_code import Reach, is_raised_by_user, place_of, tracebacks
from gradgap.compiler.trace.users_view import users_view
from gradgap.model.op_def import OpDef

# With too many paths, shapes are followed to a lower rank, and a guard takes the rest.
_NEXT_SHORTER = {LONGEST_PINNED: 5, 5: 4, 4: 2}
_MOST_RUNS = 5000  # over all attempts, so that a refusal does not take minutes


class _ShapesGranted(BaseException):
    """Tracing starts again, as more of TensorFlow's functions now see shapes."""


def trace_gradient(op_def: OpDef, function: Callable[..., Any], sees_shapes: bool = False) -> Program:
    signature = Signature(op_def)
    dtype_options.set(signature.dtype_options)
    inner = inspect.unwrap(getattr(function, "func", function))
    filename = getattr(getattr(inner, "__code__", None), "co_filename", "")
    is_rule = getattr(inner, "__module__", "").startswith("gradgap.")
    is_ours = is_library(filename)
    settings = Traced(filename, sees_shapes, is_users=not (is_ours or is_rule))
    reach = Reach(function)

    runs = itertools.count()

    def run() -> Node:
        if settings.is_users and next(runs) > _MOST_RUNS:
            raise NotCompilable("it has more paths than gradgap follows")
        op = ForwardOp(signature)
        return _gradient_list(function(op, *op.incoming_gradients()), len(op.inputs))

    def trace(known: Mapping[Node, Any]) -> Program:
        with tracing(replace(settings, names={}, calls={}, parameters={})):
            most = MAX_PATHS // 5 if settings.is_users and settings.longest in _NEXT_SHORTER else MAX_PATHS
            tree = explore(lambda: _run_path(run, quotes_errors=not is_ours), known, most)
            return merge(tree, traced().hints())

    def trace_all() -> Program:
        thresholds = {int(number) for number in reach.numbers}
        if settings.is_users:
            thresholds.add(LONGEST_CHECK - 1)  # a threshold may be computed, and so not be in the code
        while True:
            try:
                looped = for_any_length(signature, trace, thresholds) if signature.lengths else None
                return looped or trace({})
            except _ShapesGranted:
                continue
            except TooManyPaths:
                if not settings.is_users or settings.longest not in _NEXT_SHORTER:
                    raise
                settings.longest = _NEXT_SHORTER[settings.longest]

    with ExitStack() as stack:
        if settings.is_users:
            stack.enter_context(users_view(reach.modules))
        for module_globals in reach.modules:
            stack.enter_context(symbolic_builtins(module_globals))
        program = trace_all()
        runs = itertools.count()
        if not is_ours and trace_all() != program:
            raise NotCompilable("it behaves differently from one call to the next")
    return simplify(program)


def trace_helper(name: str) -> ir.Function:
    helper = HELPERS[name]
    dtype_options.set({})
    ports = [ir.make(Kind.PORT, type_, ("parameter", each)) for each, type_ in helper.parameters.items()]

    def run() -> Node:
        args = [TracedTensor(node, ir.dtype_of(node)) if node.holds_tensors else node for node in ports]
        return convert(helper.body(*args)).node

    with tracing(Traced(inspect.unwrap(helper.body).__code__.co_filename)):
        program = merge(explore(lambda: _run_path(run, quotes_errors=True), {}), traced().hints())
    refuses = program.guards or any(node.kind is Kind.REFUSAL for node in ir.walk(*program.roots))
    assert not refuses, f"the helper {name} must work for every input"
    return ir.Function(name, helper.summary, tuple(ports), program if helper.is_basic else simplify(program))


def _run_path(run: Callable[[], Node], quotes_errors: bool) -> Program:
    try:
        return Program((), run())
    except Unsupported as limit:
        if traced().is_users and str(limit) != NOT_TRACED:
            raise Unsupported(f"{limit}{place_of(limit)}") from None
        raise
    except Exception as error:
        if type(error) is LookupError:
            refusal = ir.Refusal(text_node(str(error)), is_disabled=True)
        elif traced().is_users and not is_raised_by_user(error):
            if grant_shapes({entry.tb_frame for entry in tracebacks(error)}):
                raise _ShapesGranted from None
            # The fault may be the tracer's as well as the function's.
            said = f"{type(error).__name__}: {' '.join(str(error).split()).rstrip('.')}"
            refusal = ir.Refusal(text_node(f"{TRACING_ENDS} {said}{place_of(error)}"))
        else:
            # TensorFlow's wording is its own, and would keep like paths from merging.
            detail = f": {error}" if quotes_errors else ""
            refusal = ir.Refusal(text_node(f"its Python function raises {type(error).__name__}{detail}"))
        return Program((ir.Guard(ir.TRUE, refusal),), None)
    finally:
        for frame in traced().frames:
            note_names(frame)
        traced().frames.clear()
        traced().denied.clear()


def _gradient_list(result: Any, input_count: int) -> Node:
    grads = list(result) if isinstance(result, list | tuple) else [result]
    if result is None:
        grads *= input_count
    if len(grads) != input_count:
        raise Unsupported("it does not return one gradient for each input")
    return ir.list_of(ir.NULL if grad is None else _checked(convert(grad).node) for grad in grads)


def _checked(node: Node) -> Node:
    for condition, message in current().assertions:
        node = ir.primitive("require", ir.TENSOR, node, condition, text_node(message))
    return node
