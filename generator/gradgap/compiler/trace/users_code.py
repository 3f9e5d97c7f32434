"""Reads a gradient function's code without running it: what it can reach, and what a line of it is for."""

import ast
import dis
import functools
import inspect
import linecache
import math
import os
import re
import sys
from collections.abc import Iterable, Mapping
from itertools import islice
from types import CodeType, FrameType, ModuleType, TracebackType
from typing import Any

_NOT_THE_USERS = sys.stdlib_module_names | {"tensorflow", "keras", "tf_keras", "numpy", "gradgap"}
_ITEMS_READ = 200  # of one container, which may be a table of data
_REPORTING = re.compile(r"print|pprint|log|debug|info|warn|warning|error|write")


def is_users(module_globals: Mapping[str, Any]) -> bool:
    return _is_users_name(module_globals.get("__name__"))


def _is_users_name(module: object) -> bool:
    return str(module).partition(".")[0] not in _NOT_THE_USERS


class Reach:
    """What a function can reach in its own module and in the user's others."""

    def __init__(self, function: Any) -> None:
        inner = inspect.unwrap(getattr(function, "func", function))
        self._home: dict[str, Any] = getattr(inner, "__globals__", {})
        self._modules = {id(self._home): self._home}
        self._seen: dict[int, Any] = {}
        self.code: list[CodeType] = []
        self.numbers: set[float] = set()
        self.strings: set[str] = set()
        pending = [inner, function]
        while pending:
            value = pending.pop()
            if id(value) not in self._seen:
                self._seen[id(value)] = value
                pending += self._parts(value)

    @property
    def modules(self) -> list[dict[str, Any]]:
        return list(self._modules.values())

    def _follows(self, module: object) -> bool:
        """Not into an installed package, unless the function comes from it."""
        packages = [str(name).partition(".")[0] for name in (module, self._home.get("__name__"))]
        is_installed = "-packages" in str(getattr(sys.modules.get(str(module)), "__file__", ""))
        return _is_users_name(module) and (not is_installed or packages[0] == packages[1])

    def _parts(self, value: Any) -> Iterable[Any]:
        kind = type(value)
        if kind in (int, float):
            self.numbers.update([value] if abs(value) < math.inf else [])
        elif kind in (str, bytes):
            self.strings.add(value if kind is str else value.decode(errors="replace"))
        elif kind in (tuple, list, set, frozenset, dict):
            return islice(value.items() if kind is dict else value, _ITEMS_READ)
        elif inspect.isfunction(value) and (
            value.__globals__ is self._home or self._follows(value.__globals__.get("__name__"))
        ):
            self._modules[id(value.__globals__)] = value.__globals__
            self.code.append(value.__code__)
            return [*_named_by(value.__code__, value.__globals__), *_bound_into(value)]
        elif kind is functools.partial:
            return value.func, value.args, value.keywords
        elif inspect.ismethod(value):
            return value.__func__, value.__self__
        elif isinstance(value, type):
            return (dict(vars(value)), value.__bases__) if self._follows(value.__module__) else ()
        elif self._follows(kind.__module__):
            return kind, getattr(value, "__dict__", None)
        elif callable(value) and is_users(self._home):
            return [getattr(value, "__wrapped__", None)]  # as of a tf.function
        return ()


def _bound_into(function: Any) -> list[Any]:
    cells = [cell for cell in function.__closure__ or () if cell != type(cell)()]
    return [function.__defaults__, function.__kwdefaults__, *(cell.cell_contents for cell in cells)]


def _named_by(code: CodeType, module_globals: Mapping[str, Any]) -> list[Any]:
    """Constants, globals, and those attributes of the user's modules whose names the code has."""
    found: list[Any] = []
    for constant in code.co_consts:
        found += _named_by(constant, module_globals) if isinstance(constant, CodeType) else [constant]
    scopes = [module_globals, sys.modules]
    for scope in scopes:
        for value in (scope[name] for name in code.co_names if name in scope):
            if not isinstance(value, ModuleType):
                found.append(value)
            elif is_users(vars(value)) and all(vars(value) is not each for each in scopes):
                scopes.append(vars(value))
    return found


def only_reports(frame: FrameType | None) -> bool:
    """Whether the user's running statement prints, logs or raises, so that no result needs its text."""
    while frame is not None and not is_users(frame.f_globals):
        frame = frame.f_back
    if frame is None:
        return False
    statements = _statements_at(frame.f_code.co_filename, frame.f_lineno)
    return bool(statements) and all(map(_reports, statements))


def _reports(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        return bool(_REPORTING.fullmatch(ast.unparse(statement.value.func).rpartition(".")[2]))
    return isinstance(statement, ast.Raise | ast.Assert)


@functools.cache
def _statements_at(filename: str, line: int) -> list[ast.stmt]:
    try:
        tree = ast.parse("".join(linecache.getlines(filename)))
    except SyntaxError:  # the file has changed since it was imported
        return []
    simple = (node for node in ast.walk(tree) if isinstance(node, ast.stmt) and not hasattr(node, "body"))
    return [node for node in simple if node.lineno <= line <= (node.end_lineno or node.lineno)]


@functools.cache
def tests_for_none(code: CodeType) -> bool:
    return any(each.opname == "IS_OP" or each.opname.endswith("NONE") for each in dis.get_instructions(code))


def tracebacks(error: BaseException) -> list[TracebackType]:
    entries, entry = [], error.__traceback__
    while entry is not None:
        entries.append(entry)
        entry = entry.tb_next
    return entries


def is_raised_by_user(error: BaseException) -> bool:
    """By a `raise` or an `assert` of their own, and not by something that their code called."""
    last = tracebacks(error)[-1]
    instruction = dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]]
    return is_users(last.tb_frame.f_globals) and instruction == "RAISE_VARARGS"


def place_of(error: BaseException) -> str:
    """The last line of the user's own that led to the error, as " (mine.py, line 7)"."""
    own = [entry for entry in tracebacks(error) if is_users(entry.tb_frame.f_globals)]
    if not own:
        return ""
    return f" ({os.path.basename(own[-1].tb_frame.f_code.co_filename)}, line {own[-1].tb_lineno})"
