"""Imports flow one way through the generator, those inside functions included."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

GENERATOR = Path(__file__).parents[1] / "generator"


def imported_names(file: Path) -> Iterator[str]:
    package = ".".join(file.parent.relative_to(GENERATOR).parts)
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def imports_between_parts(package: str) -> dict[str, set[str]]:
    """For each module or package directly in `package`, the others that it imports."""
    folder = GENERATOR.joinpath(*package.split("."))
    part_of = {file: file.relative_to(folder).parts[0].removesuffix(".py") for file in folder.rglob("*.py")}
    graph = defaultdict(set)
    for file, part in part_of.items():
        for name in imported_names(file):
            if f"{name}.".startswith(f"{package}."):
                first = name.removeprefix(f"{package}.").partition(".")[0]
                graph[part] |= {first if first in part_of.values() else "__init__"} - {part}
    return graph


@pytest.mark.parametrize("package", ["gradgap", "gradgap.compiler"])
def test_no_parts_import_each_other(package):
    graph = imports_between_parts(package)
    assert any(graph.values())
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        pytest.fail(f"In {package}, {' imports '.join(reversed(error.args[1]))}")
