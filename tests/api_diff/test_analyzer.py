"""The analyzer warns on each fault's example, and names only replacements that exist."""

import re

import pytest

from gradgap.csharp.keras_library import render_keras_projects
from gradgap.keras_gate.build import warnings_of
from gradgap.model.dtypes import DTYPES
from gradgap.wrapper_audit.program import USINGS

# A library with few functions shows that the analyzer looks for each replacement.
LIBRARY = """
namespace GradGap { public static class TF {
    public static Tensor matmul(object a, object b) => null;
    public static Tensor divide(object x, object y) => null;
    public static Tensor constant(object value) => null;
    public static class nn { public static Tensor softmax(object logits, object axis = null) => null; }
} }"""
# The statement, its warning, and how the message ends.
STATEMENTS = [
    ("_ = tf.matmul(t, t);", "GG002", r"Write GradGap\.TF\.matmul\."),
    ("_ = tf.image.adjust_hue(t, 0.1f);", "GG0026", r"its stack overflows\."),
    ("_ = tf.nn.softmax(t, 1);", "GG0011", r"Write GradGap\.TF\.nn\.softmax, or keras.*"),
    ("_ = tf.linalg.l2_normalize(t);", "GG0012", r"all axes\. Write x / .*"),
    ("_ = tf.range(5) / 2;", "GG0027", r"Write GradGap\.TF\.divide\."),
    ("var x = GradGap.TF.constant(new[] { 1, 2 }); x /= 2;", "GG0027", r"Write GradGap\.TF\.divide\."),
    ("var x = tf.cast(t, tf.float32); _ = x >= 0;", "GG0029", ""),
    ("var x = tf.random.normal((2, 2)); _ = x > 0.5;", "GG0029", ""),
    ("_ = t + 0.5f * v;", "GG0031", r"AsTensor\(\).*"),
    ("_ = v / v;", "GG0031", ""),
    ("_ = -v;", "GG0031", ""),
    ("_ = GradGap.TF.matmul(t, t); _ = GradGap.TF.nn.softmax(t, 1);", None, ""),
    ("_ = t / 2; _ = t >= 0; _ = t * t + t; _ = 7 / 2;", None, ""),
    ("var x = tf.cast(t, tf.float32); _ = x >= 0f; _ = x / 2;", None, ""),
    ("var x = tf.range(5); _ = x >= 0;", None, ""),
    ("var x = tf.range(5); x = tf.cast(x, tf.float32); _ = x / 2;", None, ""),
    ("_ = v * v; _ = v * t; _ = v == null; _ = (long)(System.IntPtr)v + 1;", None, ""),
    ("_ = tf.exp(t); _ = tf.sin(t); _ = tf.nn.relu(t);", None, ""),
]


def example(fault):
    lines = []
    for name, given in fault.given.items():
        kind, dtype, _ = given.split(" ", 2)
        made = {
            "Tensor": "tf.cast(t, {})",
            "NDArray": "np.zeros(1, {})",
            "ResourceVariable": "tf.Variable(0, dtype: {})",
        }
        lines.append(f"var {name} = {made[kind].format(f'TF_DataType.{DTYPES[dtype].c_name}')};\n")
    return f"{''.join(lines).replace('(t,', '((Tensor)null,')}_ = {fault.call};"


@pytest.fixture(scope="module")
def warnings(dotnet, real_binding, recorded, tmp_path_factory):
    """On the last line of each statement."""
    folder = tmp_path_factory.mktemp("analyzer")
    sources = {
        name: text
        for name, text in render_keras_projects()["GradGap.Analyzer"].items()
        if name.endswith(".cs")
    }
    for name, text in sources.items():
        (folder / name).write_text(text, encoding="utf-8")
    roslyn, strict = (
        [dotnet.compiler.with_name("Microsoft.CodeAnalysis.dll")],
        ["-langversion:9.0", "-warnaserror"],
    )
    analyzer = dotnet.compile(
        [folder / name for name in sources], folder / "analyzer.dll", roslyn, False, strict
    )

    statements = {text: "Tensor t, ResourceVariable v" for text, *_ in STATEMENTS}
    statements |= {example(fault): "" for each in recorded.values() for fault in each.faults}
    program, lines = f"{USINGS} class Program {{", {}
    for number, (text, parameters) in enumerate(statements.items()):
        program += f"\nvoid Call{number}({parameters}) {{ {text} }}"
        lines[text] = program.count("\n") + 1
    (folder / "Program.cs").write_text(f"{program}\n}}{LIBRARY}", encoding="utf-8")
    flags = [f"-analyzer:{analyzer}", f'-errorlog:"{folder / "warnings.json"}",version=2.1']
    assemblies = real_binding("0.150.0").assemblies
    found = warnings_of(
        dotnet.compile([folder / "Program.cs"], folder / "program.dll", assemblies, False, flags)
    )
    return {text: [each for each in found if each.line == line] for text, line in lines.items()}


@pytest.mark.parametrize(("statement", "code", "ending"), STATEMENTS)
def test_a_statement(warnings, statement, code, ending):
    found = warnings[statement]
    assert len(found) == (code is not None), found
    assert all(each.code.startswith(code) and re.search(f"{ending}$", each.message) for each in found), found


def test_every_recorded_example_gets_a_warning(warnings, recorded):
    faults = [fault for each in recorded.values() for fault in each.faults if fault.when]
    assert len(faults) > 100
    assert [fault.example for fault in faults if not warnings[example(fault)]] == []


def test_no_right_wrapper_has_a_finding(recorded):
    findings = render_keras_projects()["GradGap.Analyzer"]["Findings.cs"]
    right = [each.member for each in recorded.values() if each.standing == "right"]
    assert len(right) > 20
    assert [member for member in right if f'"{member}"' in findings] == []
