"""The version and .nupkg forms, against a local folder feed."""

import shutil

import pytest

from gradgap import paths
from gradgap.errors import GradGapError
from gradgap.sources import nuget
from gradgap.sources.binding import cache_folder, cached_versions, locate_binding, read_binding, with_keras
from tests.fixture_binding import FUNCTIONS, pack

LIB = "lib/netstandard2.0"
DLL = "Tensorflow.Binding.dll"


def publish(built, folder):
    needs = {}
    for package, dll in (("Deep", "Deep.dll"), ("Helper", "Helper.dll"), ("TensorFlow.NET", DLL)):
        path = pack(folder, package, "1.2.4", {f"{LIB}/{dll}": (built / dll).read_bytes()}, needs)
        needs = {package: "1.2.4"}
    return path


def test_a_version_is_restored_once_from_the_users_sources(fixture_folder, feed, tmp_path):
    publish(fixture_folder, feed)
    binding = locate_binding("1.2.4")
    assert read_binding(binding).functions == FUNCTIONS
    assert [path.name for path in binding.assemblies] == [DLL, "Deep.dll", "Helper.dll"]
    assert binding.version == "1.2.4"
    assert "restored from a NuGet source" in binding.origin
    assert cached_versions() == []
    shutil.rmtree(feed)
    shutil.rmtree(tmp_path / "packages")
    assert locate_binding("1.2.4") == binding


@pytest.fixture
def keras_of_the_fixture(monkeypatch):
    monkeypatch.setitem(nuget.KERAS_RELEASES, "1.2.4", "0.2.0")
    monkeypatch.setattr(nuget, "_runtime_id", lambda: "linux-x64")


def publish_keras(feed):
    natives = ("linux-x64/native/libhdf5.so", "osx-x64/native/libhdf5.dylib", "win-x64/native/hdf5.dll")
    pack(feed, "Hdf", "1.0.0", {f"{LIB}/Hdf.dll": b"", **{f"runtimes/{name}": b"" for name in natives}})
    files = {f"{LIB}/{nuget.KERAS_DLL}": b"", f"{LIB}/System.Memory.dll": b""}
    pack(feed, "TensorFlow.Keras", "0.2.0", files, {"TensorFlow.NET": "1.2.4", "Hdf": "1.0.0"})


@pytest.mark.usefixtures("keras_of_the_fixture")
def test_keras_and_this_platforms_hdf5_join_a_release_that_was_restored_before(fixture_folder, feed):
    publish(fixture_folder, feed)
    binding = locate_binding("1.2.4")
    before = {path.name for path in binding.dll.parent.iterdir()}
    with pytest.raises(GradGapError, match=r"(?s)restoring TensorFlow\.Keras failed.*NU1101"):
        with_keras(binding)
    publish_keras(feed)
    with_keras(binding)
    added = {path.name for path in binding.dll.parent.iterdir()} - before
    assert added == {nuget.KERAS_DLL, "Hdf.dll", "libhdf5.so"}
    shutil.rmtree(feed)
    assert with_keras(locate_binding("1.2.4")) == binding


@pytest.mark.usefixtures("keras_of_the_fixture")
def test_a_build_of_ones_own_is_not_mixed_with_nugets_keras(fixture_folder, feed):
    publish(fixture_folder, feed)
    publish_keras(feed)
    shutil.copytree(fixture_folder, cache_folder("1.2.4"))
    assert not with_keras(locate_binding("1.2.4")).dll.with_name(nuget.KERAS_DLL).exists()
    assert not nuget.release_folder("1.2.4").exists()


def test_a_newer_version_is_no_substitute(fixture_folder, feed):
    publish(fixture_folder, feed)
    with pytest.raises(GradGapError, match=r"(?s)1\.2\.0 is not in .*NU1102"):
        locate_binding("1.2.0")
    assert list((paths.cache_dir() / "nuget").iterdir()) == []


def test_a_nupkg_finds_its_dependencies_beside_it(fixture_folder, feed, tmp_path):
    binding = locate_binding(str(publish(fixture_folder, tmp_path / "my $(downloads)")))
    assert read_binding(binding).functions == FUNCTIONS
    assert (binding.version, binding.origin) == ("1.2.4", "a local .nupkg file")


def test_a_nupkg_names_the_dependency_that_no_source_has(fixture_folder, feed):
    package = publish(fixture_folder, feed)
    (feed / "Deep.1.2.4.nupkg").unlink()
    with pytest.raises(GradGapError, match=r"(?s)Unable to find package Deep.*beside it"):
        locate_binding(str(package))


def test_only_the_best_frameworks_own_files_are_unpacked(fixture_folder, feed, tmp_path):
    files = {f"lib/net6.0/{dll.name}": dll.read_bytes() for dll in fixture_folder.iterdir()}
    files |= {f"lib/{framework}/{DLL}": b"other" for framework in ("net48", "netstandard2.1", "net99.0")}
    files |= {
        name: b"x" for name in ("../stray.dll", "lib/net6.0/../../stray.dll", "lib/net6.0/..\\stray.dll")
    }
    binding = locate_binding(str(pack(feed, "TensorFlow.NET", "1.2.4", files)))
    assert read_binding(binding).functions == FUNCTIONS
    assert list(tmp_path.rglob("*stray.dll")) == []


@pytest.mark.parametrize(
    ("files", "version", "message"),
    [
        ({f"{LIB}/Tensorflow.Keras.dll": b""}, "1.0.0", "does not hold"),
        ({f"lib/net48/{DLL}": b""}, "1.0.0", "is built for net48"),
        ({f"{LIB}/{DLL}": b""}, "latest", "gives no version"),
        ({f"{LIB}/{DLL}": bytes(5000)}, "1.0.0", "unpacks to more than"),
    ],
)
def test_an_unusable_package_says_why(feed, monkeypatch, files, version, message):
    monkeypatch.setattr("gradgap.sources.nupkg._SIZE_LIMIT", 4096)
    with pytest.raises(GradGapError, match=message):
        locate_binding(str(pack(feed, "Some.Package", version, files)))
