"""The run time is committed once: output_cs/ links it."""

import pytest

from gradgap import paths
from gradgap.csharp.runtime import folder_sources, project_sources
from gradgap.errors import GradGapError
from gradgap.parity.dotnet_side import read_sources
from tests import released
from tests.cli.test_generate import read_tree
from tests.library import projects

PROJECTS = ("GradGap", "GradGap.Keras", "GradGap.Analyzer")


def test_output_cs_holds_no_hand_written_file():
    committed = folder_sources(paths.LIBRARY.parent)
    committed = {name: text for name, text in committed.items() if "/obj/" not in name}
    hand_written = folder_sources(paths.RUNTIME).values()
    assert committed and hand_written
    assert [name for name, text in committed.items() if any(each in text for each in hand_written)] == []


@pytest.mark.parametrize(
    ("project", "written", "read"),
    [
        ("GradGap", "Tape/New/Part.cs", "Runtime/Tape/New/Part.cs"),
        ("GradGap.Keras", "Keras/Part.cs", "Part.cs"),
        ("GradGap.Analyzer", "Analyzer/Part.cs", "Part.cs"),
    ],
)
def test_a_new_file_of_the_run_time_is_seen_without_regenerating(tmp_path, project, written, read):
    folder = projects.copy(paths.LIBRARY.with_name(project), tmp_path / "output_cs" / project)
    runtime = projects.copy(paths.RUNTIME, tmp_path / "runtime")
    for name in (written, f"{written.partition('/')[0]}/obj/Left.cs"):
        (runtime / name).parent.mkdir(exist_ok=True)
        (runtime / name).write_text("// new")
    assert project_sources(folder) == {**project_sources(paths.LIBRARY.with_name(project)), read: "// new"}


def test_regenerating_over_a_release_that_copied_the_run_time_removes_the_copy(tmp_path):
    released.extract(tmp_path, released.LAST_WITH_A_COPY, ["output_cs"])
    assert (tmp_path / "output_cs" / "GradGap" / "Runtime").is_dir()
    for part in ("generator", "templates", "runtime", "op_defs"):
        projects.copy(projects.ROOT / part, tmp_path / part)
    released.run(tmp_path, "generate", "--out", tmp_path / "output_cs", "--with-keras")
    for name in PROJECTS:
        assert read_tree(tmp_path / "output_cs" / name) == read_tree(paths.LIBRARY.with_name(name))
    assert not (tmp_path / "output_cs" / "GradGap" / "Runtime").exists()


def test_a_linked_library_that_was_moved_says_what_to_do(dotnet, feed, tmp_path):
    moved = projects.copy(paths.LIBRARY, feed.parent / "project" / "moved" / "GradGap")
    with pytest.raises(GradGapError, match="writes a library that can be moved"):
        read_sources(moved)
    command = ["build", f"-p:TensorFlowNetDir={feed}"]
    assert "can be moved" in dotnet.run(command, what="dotnet build", timeout=600, cwd=moved).stdout


@pytest.mark.parametrize("is_linked", [True, False])
def test_the_projects_build_inside_a_strict_solution(dotnet, toolchain, feed, run_cli, is_linked):
    solution = feed.parent / "project"
    if is_linked:
        projects.copy(paths.RUNTIME, solution / "runtime")
        projects.copy(paths.LIBRARY.parent, solution / "output_cs")
    else:
        assert run_cli("generate", "--with-keras", cwd=solution).returncode == 0
    strict = "<Nullable>enable</Nullable><AnalysisMode>All</AnalysisMode><NoWarn>CA1014</NoWarn>"
    (solution / "Directory.Build.props").write_text(
        f"<Project><PropertyGroup>{strict}</PropertyGroup></Project>"
    )
    option = f"-p:TensorFlowNetDir={toolchain.binding.dll.parent}"
    assert projects.build(dotnet, solution / "output_cs" / "GradGap.Keras", option).is_file()
