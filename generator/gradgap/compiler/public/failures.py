"""Tells an error that Python would raise too from one that only the trace has."""

import dis
import os

from gradgap.compiler import ir
from gradgap.compiler.ir import Program
from gradgap.compiler.trace.callers import is_library, is_tensorflow
from gradgap.compiler.trace.paths import TRACING_ENDS, Unsupported
from gradgap.compiler.trace.symbols import text_node
from gradgap.compiler.trace.users_code import tracebacks

RAISES = "Python raises "


class Refused(BaseException):
    """A rejection in our own words. Not an Exception, so that traced code cannot swallow it."""


def refusal(message: str) -> Program:
    return Program((ir.Guard(ir.TRUE, ir.Refusal(text_node(message), is_disabled=True)),), None)


def rejection(error: Exception) -> Program:
    """TensorFlow's wording is its own: only the error's kind is kept, and a place that tells two apart."""
    entries = tracebacks(error)
    last = entries[-1].tb_frame.f_code
    is_meant = dis.opname[last.co_code[entries[-1].tb_lasti]] in (
        "RAISE_VARARGS",
        "RERAISE",
        "UNPACK_SEQUENCE",
    )
    outside = [
        each
        for each in entries
        if is_tensorflow(name := each.tb_frame.f_code.co_filename) or not is_library(name)
    ]
    entry = (outside or entries)[-1]
    place = f"{os.path.basename(entry.tb_frame.f_code.co_filename)}:{entry.tb_lineno}"
    is_tracers = is_library(last.co_filename) and not is_tensorflow(last.co_filename)
    if not is_meant or (
        is_tracers and not isinstance(error, ValueError | IndexError) and "cannot convert a" not in str(error)
    ):
        said = " ".join(str(error).replace("\0", "").split()).rstrip(".")
        raise Unsupported(f"{TRACING_ENDS} {type(error).__name__}: {said} ({place})") from None
    return refusal(f"{RAISES}{type(error).__name__}\n{place}" if is_library(last.co_filename) else str(error))
