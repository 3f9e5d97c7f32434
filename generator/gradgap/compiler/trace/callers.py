"""Tells a gradient's own code from the TensorFlow functions that it calls."""

import dis
import os
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from types import CodeType, FrameType
from typing import Any, Protocol

from gradgap.compiler.ir import Hint, Node
from gradgap.sources.tf_private import tf

_TENSORFLOW = os.path.dirname(tf.__file__) + os.sep
_COMPILER = os.path.dirname(os.path.dirname(__file__)) + os.sep
_RULES = _COMPILER + "rules" + os.sep
# Keras hands shapes on to its caller, where an unknown one would pass for an answer.
_KERAS = os.path.join(_TENSORFLOW, "python", "keras", "")
# These use a known shape only as a shortcut, and each would double the paths.
_FINE_WITHOUT_SHAPES = {
    *("shape_internal", "size_internal", "rank_internal", "shape_n", "zeros_like_impl", "ones_like_impl"),
    *("zeros", "ones", "reshape", "fill", "transpose", "matmul", "concat", "stack", "_slice_helper"),
    *("_ReductionDims", "_may_reduce_to_scalar", "maybe_set_static_shape", "_shape_for"),
}
LONGEST_PINNED = 8


class View(Protocol):
    """How a function with a signature is shown what a gradient is shown by pinning it."""

    def dtype(self, node: Node) -> Any: ...

    def shape(self, tensor: Any, caller: FrameType) -> Any: ...

    def tensor_list(self, node: Node, dtype: Node | None, count: Node) -> Any: ...

    def repeated(self, items: Any, count: Node) -> Any: ...

    def has_sizes(self) -> bool: ...


@dataclass
class Traced:
    """The function being compiled."""

    filename: str
    sees_shapes: bool = False  # give TensorFlow's own code static shapes too
    is_users: bool = False
    view: View | None = None  # None for a gradient
    longest: int = LONGEST_PINNED  # of the shapes and list attributes that are followed item by item
    shape_readers: set[CodeType] = field(default_factory=set)  # TensorFlow's functions that need shapes
    # On this path: the frames that were told a shape is unknown, under the call that led to each.
    denied: dict[FrameType, set[FrameType]] = field(default_factory=dict)
    names: dict[Node, str] = field(default_factory=dict)
    frames: dict[FrameType, None] = field(default_factory=dict)  # its frames that have run an op
    calls: dict[Node, tuple[str, ...]] = field(default_factory=dict)
    parameters: dict[Node, dict[str, str]] = field(default_factory=dict)

    def hints(self) -> dict[Node, Hint]:
        return {
            node: Hint(self.names.get(node, ""), self.calls.get(node, ()), self.parameters.get(node, {}))
            for node in (*self.names, *self.calls, *self.parameters)
        }


_traced: ContextVar[Traced] = ContextVar("traced")


def traced() -> Traced:
    return _traced.get()


@contextmanager
def tracing(function: Traced) -> Iterator[None]:
    token = _traced.set(function)
    try:
        yield
    finally:
        _traced.reset(token)


def view() -> View | None:
    function = _traced.get(None)
    return function.view if function else None


def is_tensorflow(filename: str) -> bool:
    return filename.startswith(_TENSORFLOW)


def is_library(filename: str) -> bool:
    """TensorFlow or the tracer, as opposed to a user's gradient or a rule."""
    return is_tensorflow(filename) or (filename.startswith(_COMPILER) and not filename.startswith(_RULES))


def is_op_wrapper(frame: FrameType) -> bool:
    """A generated function such as gen_nn_ops.conv2d, or one from tf.load_op_library."""
    return "_op_def_library" in frame.f_globals


def wants_static_shapes(frame: FrameType) -> bool:
    """TensorFlow's code is right for unknown shapes or raises. Other code may quietly assume them."""
    filename = frame.f_code.co_filename
    if is_op_wrapper(frame):
        return False
    if not is_library(filename) or filename.startswith(_KERAS) or frame.f_code.co_name == "unstack":
        return True
    function = traced()
    if not function.is_users or not is_tensorflow(filename):
        return function.sees_shapes and filename == function.filename
    if frame.f_code.co_name in _FINE_WITHOUT_SHAPES:
        return False
    if function.sees_shapes or frame.f_code in function.shape_readers:
        return True
    call = frame
    while call.f_back is not None and is_tensorflow(call.f_back.f_code.co_filename):
        call = call.f_back
    function.denied.setdefault(call, set()).add(frame)
    return False


def grant_shapes(failed: Collection[FrameType]) -> bool:
    """After an error in these frames, shows shapes to the functions that may have lacked one, if any."""
    function = traced()
    suspects = {frame for call, frames in function.denied.items() if call in failed for frame in frames}
    nearest = {frame for frame in suspects if frame in failed} or suspects
    function.shape_readers.update(frame.f_code for frame in nearest)
    return bool(nearest)


def innermost_gradient_frame() -> FrameType | None:
    filename = traced().filename
    frame: FrameType | None = sys._getframe(2)
    while frame is not None and frame.f_code.co_filename != filename:
        frame = frame.f_back
    return frame


def outside_frame() -> FrameType:
    """The innermost frame that is not the compiler's own."""
    frame = sys._getframe(1)
    while frame.f_back is not None and frame.f_code.co_filename.startswith(_COMPILER):
        frame = frame.f_back
    return frame


def is_raising() -> bool:
    """Whether the traced code is in the middle of a raise statement, or a comprehension inside one."""
    frame = outside_frame()
    while frame.f_code.co_name.startswith(("<listcomp>", "<genexpr>", "__")) and frame.f_back is not None:
        frame = frame.f_back
    return frame.f_lasti in _raising_offsets(frame.f_code)


@cache
def _raising_offsets(code: CodeType) -> frozenset[int]:
    instructions = [each for each in dis.get_instructions(code, show_caches=True) if each.positions]
    spans = [each.positions for each in instructions if each.opname == "RAISE_VARARGS" and each.arg]
    # An assert's own span has its condition in it.
    asserts = [each.positions for each in instructions if each.opname == "LOAD_ASSERTION_ERROR"]
    lines = {
        line
        for span in spans
        if span and span.lineno and span not in asserts
        for line in range(span.lineno, (span.end_lineno or span.lineno) + 1)
    }
    tests = {
        each.positions.lineno
        for each in instructions
        if each.positions and "JUMP_" in each.opname and "IF" in each.opname
    }
    starts = {span.lineno for span in spans if span}
    lines -= tests & starts  # as in `if wrong: raise ...`
    return frozenset(
        each.offset for each in instructions if each.positions and each.positions.lineno in lines
    )
