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


@pytest.mark.parametrize("name", PROJECTS)
def test_it_builds_without_a_warning(dotnet, binding, feed, tmp_path, name):
    # No option names the binding: an editor gives none, and the projects look in the cache.
    cached = tmp_path / "cache" / "gradgap" / "bindings" / binding.version
    cached.mkdir(parents=True)
    if name == "Keras" and not binding.dll.with_name("Tensorflow.Keras.dll").is_file():
        pytest.skip(f"needs Tensorflow.Keras.dll beside {binding.dll}")
    for assembly in binding.dll.parent.glob("*.dll"):
        (cached / assembly.name).write_bytes(assembly.read_bytes())
    runtime = projects.copy(paths.RUNTIME, feed.parent / "project" / "runtime")
    assert projects.build(dotnet, runtime / name).is_file()
