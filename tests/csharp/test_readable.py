"""What the committed library must look like, and the worked example in the docs."""

import inspect
import re
import textwrap

import pytest

from gradgap import paths
from gradgap.compiler import ir
from gradgap.compiler.compile import compile_library
from gradgap.compiler.ir.demand import always_needed, is_guard, placements, repeated, uses_index
from gradgap.compiler.ir.printer import show
from gradgap.compiler.ir.refusals import as_leaves
from gradgap.compiler.lower.needs import skip_unneeded
from gradgap.csharp.method_index import read_methods
from gradgap.sources import records
from gradgap.sources.tensorflow import gradient_functions
from tests.docs.samples import ROOT

GENERATED = {
    path.relative_to(paths.LIBRARY).as_posix(): path.read_text("utf-8")
    for path in sorted(paths.LIBRARY.rglob("*.cs"))
    if path.relative_to(paths.LIBRARY).parts[0] not in ("bin", "obj")
} | {"Findings.cs": (paths.LIBRARY.parent / "GradGap.Analyzer" / "Findings.cs").read_text("utf-8")}
GRADIENTS = "".join(text for name, text in GENERATED.items() if name.startswith(("Gradients/", "grad_")))
FUNCTIONS = "".join(text for name, text in GENERATED.items() if name.startswith("TF/Bodies/"))


@pytest.fixture(scope="module")
def library():
    return compile_library(records.load_generated(), records.load_tensorflow())


@pytest.fixture(scope="module")
def trees(library):
    return {each.op: as_leaves(skip_unneeded(each.program)) for each in library.gradients if each.program}


def test_no_line_is_over_160_characters():
    lines = [(name, line) for name, text in GENERATED.items() for line in text.splitlines()]
    assert len(lines) > 10_000
    assert [(name, line) for name, line in lines if len(line) > 160] == []


def test_no_method_is_over_120_lines():
    methods = re.findall(
        r"(?m)^ {8}\w+ static [^\n]*\(.*\n(?: {12}.*\n)* {8}\{\n(?:.*\n)*? {8}\}$",
        "".join(GENERATED.values()),
    )
    assert len(methods) > GRADIENTS.count("[RegisterGradient(") > 300
    assert [method.partition("(")[0] for method in methods if method.count("\n") >= 120] == []


def test_no_op_runs_only_to_feed_a_guard(trees):
    guards = [(op, node) for op, tree in trees.items() for node in ir.walk(tree) if is_guard(node)]
    assert len(guards) > 20
    for op, node in guards:
        rest = next(side for side in node.args[1:] if side.kind is not ir.Kind.REFUSAL)
        assert {each for each in ir.walk(node.args[0]) if each.runs_ops} <= always_needed(rest), op


def test_no_op_but_a_read_of_a_shape_runs_twice(trees):
    def reads_a_shape(node):
        return node.is_op("Shape") or (node.tag == "item" and reads_a_shape(node.args[0]))

    for op, tree in trees.items():
        again = repeated(list(placements(tree)))
        # Two loops do not share their turns.
        assert all(reads_a_shape(node) or uses_index(node) for node in again), op


def test_arithmetic_and_slices_read_as_in_python():
    assert not re.findall(r"raw_ops\.(?:add_v2|sub|mul|real_div|neg)\(", GRADIENTS + FUNCTIONS)
    assert not re.findall(r"raw_ops\.strided_slice\([^;]*?(?:,\s+Vector\([-\d, ]+\)){3}", GRADIENTS)


@pytest.mark.parametrize("code", [GRADIENTS, FUNCTIONS], ids=["gradients", "functions"])
def test_few_locals_are_told_apart_by_a_number(code):
    names = re.findall(r"(?m)^ +(?:var|Tensor|Term) @?(\w+)(?: =|;)", code)
    assert sum(name[-1].isdigit() for name in names) < 0.05 * len(names)


def test_the_worked_example_is_true(library):
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8").partition("## From Python to C#")[2]
    python, printed, csharp = re.findall(r"(?ms)^```\w*\n(.*?)\n```", page)[:3]
    source = textwrap.dedent(inspect.getsource(gradient_functions()["Atan2"]))
    assert python.split() == re.sub(r'(?s)""".*?"""|# pylint[^\n]*', "", source).split()
    (gradient,) = (each for each in library.gradients if each.op == "Atan2")
    assert printed == show(gradient.program, library.op_defs)
    assert csharp == read_methods(paths.LIBRARY)["Atan2"]
