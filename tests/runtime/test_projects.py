"""Each project under runtime/ builds, with only the layers that it names and without output_cs/."""

import pytest

from gradgap import paths
from tests.library import projects

PROJECTS = sorted(path.parent.name for path in paths.RUNTIME.glob("*/*.csproj"))


@pytest.fixture(scope="module")
def binding(real_binding):
    """Found before the `feed` fixture hides the cache."""
    return real_binding("0.150.0")


def test_each_folder_is_a_project():
    assert sorted(
        {path.relative_to(paths.RUNTIME).parts[0] for path in paths.RUNTIME.glob("*/**/*.cs")}
    ) == PROJECTS


def test_they_build_without_a_warning(dotnet, binding, feed, tmp_path):
    # No option names the binding: an editor gives none, and the projects look in the cache.
    cached = tmp_path / "cache" / "gradgap" / "bindings" / binding.version
    cached.mkdir(parents=True)
    for assembly in binding.dll.parent.glob("*.dll"):
        (cached / assembly.name).write_bytes(assembly.read_bytes())
    runtime = projects.copy(paths.RUNTIME, feed.parent / "project" / "runtime")
    has_keras = binding.dll.with_name("Tensorflow.Keras.dll").is_file()
    # A project builds the layers below it, each by itself.
    for name in ["Keras"] * has_keras + ["Api", *PROJECTS]:
        if (has_keras or name != "Keras") and not any((runtime / name / "bin").rglob(f"{name}.dll")):
            assert projects.build(dotnet, runtime / name).is_file()
    if not has_keras:
        pytest.skip(f"needs Tensorflow.Keras.dll beside {binding.dll}")
