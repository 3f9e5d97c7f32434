"""Compiles the patched files of the fake checkout against a release, and runs the emitted tests."""

import re
import shutil
from pathlib import Path

from gradgap.sources.native import native_library


def test_the_emitted_tests_fail_on_the_release_and_pass_with_the_patch(
    patch, checkout, dotnet, real_binding, tmp_path
):
    assemblies = real_binding("0.150.0").assemblies
    assert patch("--in-place", "Elu", "MatMul").code == 0
    assert patch("--in-place", "SelectV2", "BatchMatMulV2", "Roll", "Tile", "Shape").code == 0
    sources = [*checkout.rglob("*.cs"), Path(__file__).with_name("TestHost.cs")]
    program = dotnet.compile(
        sources, tmp_path / "out" / "tests.dll", assemblies, executable=True, extra_flags=["-langversion:10"]
    )
    for assembly in assemblies:
        shutil.copy(assembly, program.parent)

    def outcomes(setup):
        done = dotnet.run([str(program), str(native_library()), setup], what="the tests", timeout=120)
        return dict(re.findall(r"^@(\S+) (.*)$", done.stdout, re.MULTILINE))

    patched, stock = outcomes("patched"), outcomes("stock")
    assert len(patched) == sum(path.read_text("utf-8").count("[TestMethod]") for path in sources) > 20
    assert {name: outcome for name, outcome in patched.items() if outcome != "passed"} == {}
    failed = {name.partition(".")[0] for name, outcome in stock.items() if outcome != "passed"}
    assert failed == {name.partition(".")[0] for name in patched}
    assert stock["MatMulGradTest.SquareTransposeAFloat32"].startswith("assertion failed: Value")
