"""Apps on an older binding and an older SDK. `make older` runs this folder; pytest alone does not."""

import math
import os
import re
from collections.abc import Callable
from pathlib import Path

import pytest

from gradgap import paths
from gradgap.sources.binding import Binding
from gradgap.sources.dotnet import Dotnet
from tests.library import netstandard, projects
from tests.library.test_package import PROGRAM, add, gradient_in, new_project


@pytest.fixture(scope="session")
def binding(real_binding: Callable[[str], Binding]) -> Binding:
    return real_binding("0.150.0")


@pytest.fixture(scope="session")
def older_binding(real_binding: Callable[[str], Binding]) -> Binding:
    return real_binding("0.110.4")


def test_one_line_makes_the_project_use_the_release_that_the_app_has(
    dotnet: Dotnet, older_binding: Binding, feed: Path, tmp_path: Path
) -> None:
    netstandard.fill_feed(dotnet, older_binding, feed, tmp_path / "facades")
    library = projects.copy_library(Path.cwd() / "output_cs" / "GradGap")
    (line,) = re.findall(r"^<Project>.*</Project>$", (projects.ROOT / "docs/using.md").read_text(), re.M)
    (library.parent / "Directory.Build.props").write_text(line.replace("0.110.0", older_binding.version))
    items = f'<PackageReference Include="TensorFlow.NET" Version="{older_binding.version}" />'
    project = new_project(dotnet.target_framework, items)
    add(dotnet, project, "reference", library / "GradGap.csproj")
    assert gradient_in(dotnet, project) == pytest.approx(math.exp(-1))


def test_an_app_on_net6_builds_with_sdk_6(
    dotnet: Dotnet, binding: Binding, feed: Path, tmp_path: Path
) -> None:
    root = Path(os.environ["SDK_6"])
    sdk_6 = Dotnet(root / "dotnet", root, "net6.0", "6.0.0")
    netstandard.fill_feed(dotnet, binding, feed, tmp_path / "facades")
    projects.copy(paths.RUNTIME, Path.cwd() / "runtime")
    output = projects.copy(paths.LIBRARY.parent, Path.cwd() / "output_cs")
    (analyzer,) = re.findall(r"```xml\n(<Proj.*?)```", (projects.ROOT / "docs/keras.md").read_text(), re.S)
    program = PROGRAM.replace("Gradients.Repair", "Training.Repair")
    project = new_project("net6.0", analyzer.replace("CHECKOUT", str(output.parent)), program)
    add(sdk_6, project, "reference", output / "GradGap.Keras" / "GradGap.Keras.csproj")
    assert gradient_in(sdk_6, project) == pytest.approx(math.exp(-1))
    (project / "Wrong.cs").write_text("class A { object B() => Tensorflow.KerasApi.keras.layers.ELU(); }")
    assert "warning GG0002" in sdk_6.run(["build"], what="dotnet build", timeout=600, cwd=project).stdout
