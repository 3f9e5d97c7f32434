"""Compiles the calls of the wrappers, so that C#'s own rules choose each overload and conversion."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from gradgap.errors import GradGapError
from gradgap.sources.binding import Binding
from gradgap.sources.dotnet import Dotnet
from gradgap.text import read_text, write_text
from gradgap.wrapper_audit.spelling import Spelling

USINGS = "using Tensorflow; using Tensorflow.NumPy; using static Tensorflow.Binding;"


@dataclass(frozen=True)
class Calls:
    """The class Calls of an assembly. Each method takes the slots of a trial, as object[]."""

    assembly: Path
    methods: Mapping[str, str]  # by body

    def method_for(self, spelling: Spelling) -> str | None:
        """None if C# refuses the call."""
        return self.methods.get(_body(spelling))


def compile_calls(dotnet: Dotnet, binding: Binding, spellings: Iterable[Spelling], folder: Path) -> Calls:
    source, log = folder / "Calls.cs", folder / "errors.json"
    bodies = list(dict.fromkeys(map(_body, spellings)))
    while True:
        methods = {body: f"Line{number}" for number, body in enumerate(bodies, 2)}
        lines = (f"public static object {name}(object[] _) {{ {body} }}" for body, name in methods.items())
        write_text(source, "\n".join([f"{USINGS} public static class Calls {{", *lines, "}"]))
        try:
            flags = [f'-errorlog:"{log}",version=2.1']
            assembly = dotnet.compile([source], folder / "Calls.dll", binding.assemblies, extra_flags=flags)
            return Calls(assembly, methods)
        except GradGapError:
            refused = _lines_with_errors(log)
            kept = [body for number, body in enumerate(bodies, 2) if number not in refused]
            if len(kept) == len(bodies):
                raise
            bodies = kept


def _lines_with_errors(log: Path) -> set[int]:
    results = json.loads(read_text(log))["runs"][0]["results"] if log.exists() else []
    places = (place for each in results if each["level"] == "error" for place in each.get("locations", ()))
    return {place["physicalLocation"]["region"]["startLine"] for place in places}


def _body(spelling: Spelling) -> str:
    reads = (f"var {each.name} = ({each.type})_[{each.index}];" for each in spelling.variables)
    return " ".join([*reads, f"return {spelling.text};"])
