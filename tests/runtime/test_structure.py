"""The run time has one context for a thread, and each library reads the call stack in one class."""

import re

from gradgap import paths
from gradgap.csharp.runtime import project_sources

LIBRARIES = {
    name: project_sources(paths.LIBRARY.with_name(name)) for name in ("GradGap", "GradGap.Keras")
}


def places(pattern, sources):
    """The file of each match outside a comment."""
    return [name for name, text in sources.items() for _ in re.finditer(pattern, re.sub(r"//.*", "", text))]


def test_there_is_one_thread_static():
    found = [name for sources in LIBRARIES.values() for name in places(r"\bThreadStatic", sources)]
    assert found == ["Runtime/Core/ThreadContext.cs"]


def test_each_library_reads_the_call_stack_in_one_class():
    reads = r"\bStackTrace\b|\bnew StackFrame\b|\bGetCallingAssembly\b"
    assert {name: set(places(reads, sources)) for name, sources in LIBRARIES.items()} == {
        "GradGap": {"Runtime/Tape/Binding/CallStack.cs"},
        "GradGap.Keras": {"Callers.cs"},
    }
