import hashlib
import shutil
from dataclasses import replace

import pytest

from gradgap.errors import GradGapError
from gradgap.sources import records
from gradgap.sources.binding import cache_folder, cached_versions, locate_binding, read_binding
from gradgap.sources.binding_reader import read_assembly
from tests.fixture_binding import FUNCTIONS, MARKERS

DLL = "Tensorflow.Binding.dll"


@pytest.mark.parametrize("name", [DLL, "."])
def test_a_dll_or_its_folder_gives_the_live_dictionary(fixture_folder, name):
    binding = locate_binding(str(fixture_folder / name))
    registry = read_binding(binding)
    assert (registry.functions, registry.markers) == (FUNCTIONS, MARKERS)
    assert [path.name for path in binding.assemblies] == [DLL, "Deep.dll", "Helper.dll"]
    assert (registry.identity.version, registry.identity.assembly_version) == ("1.2.3", "1.2.3.0")
    assert registry.identity.sha256 == hashlib.sha256((fixture_folder / DLL).read_bytes()).hexdigest()
    assert registry.identity.origin == "a local DLL"


def test_the_cache_names_the_release(fixture_folder, feed):
    shutil.copytree(fixture_folder, cache_folder("1.2.4"))
    cache_folder("1.0.0").mkdir()
    assert cached_versions() == ["1.2.4"]
    binding = locate_binding("1.2.4")
    assert binding.version == "1.2.4"
    assert "not the NuGet binary" in binding.origin
    assert locate_binding(str(binding.dll)) == binding


def test_a_release_in_the_wrong_cache_folder_is_refused(fixture_folder, feed):
    shutil.copytree(fixture_folder, cache_folder("2.0.0"))
    with pytest.raises(GradGapError, match=r"is version 1\.2\.3\.0, not 2\.0\.0"):
        locate_binding("2.0.0")


def test_a_folder_above_the_dll_points_down_to_it(fixture_folder):
    with pytest.raises(GradGapError, match=f"Did you mean .*{fixture_folder.name}"):
        locate_binding(str(fixture_folder.parent))


def test_a_damaged_dependency_is_named(fixture_folder):
    (fixture_folder / "Helper.dll").write_text("not an assembly")
    with pytest.raises(GradGapError, match=r"needs Helper\.dll, which does not load"):
        locate_binding(str(fixture_folder))


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("throw", "InvalidOperationException: no gradients today"),
        ("crash", "ended the process"),
        ("exit", "ended the process"),
        ("empty", "registers no gradients"),
        ("hang", "did not finish loading"),
    ],
)
def test_a_bad_assembly_does_not_take_the_reader_down(fixture_folder, monkeypatch, fault, message):
    monkeypatch.setenv("FIXTURE_FAULT", fault)
    with pytest.raises(GradGapError, match=message):
        read_assembly(fixture_folder / DLL, timeout=2 if fault == "hang" else 120)


@pytest.mark.parametrize("recorded", records.load_bindings(), ids=lambda registry: registry.identity.version)
def test_each_record_matches_the_real_binding(real_binding, recorded):
    live = read_binding(real_binding(recorded.identity.version))
    assert replace(live, identity=recorded.identity) == recorded
