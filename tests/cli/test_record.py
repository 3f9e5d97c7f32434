import shutil

from gradgap import paths
from gradgap.sources import records
from gradgap.sources.binding import cache_folder
from tests.fixture_binding import FUNCTIONS


def test_cached_builds_are_recorded_and_other_releases_kept(run_cli, fixture_folder, feed, tmp_path):
    out = tmp_path / "op_defs"
    shutil.copytree(paths.RECORDS / "bindings", out / "bindings")
    shutil.copytree(fixture_folder, cache_folder("1.2.3"))
    done = run_cli("record", "--out", out)
    assert done.returncode == 0, done.stderr
    *kept, added = records.load_bindings(out)
    assert kept == records.load_bindings()
    assert added.functions == FUNCTIONS
    assert "Elu" in records.load_tensorflow(out).op_defs
    assert str(tmp_path) not in (out / "bindings/1.2.3.json").read_text()


def test_one_bad_binding_writes_nothing(run_cli, fixture_folder, tmp_path):
    done = run_cli(
        "record", "--binding", fixture_folder, "--binding", "absent.dll", "--out", tmp_path / "out"
    )
    assert done.returncode == 2
    assert not (tmp_path / "out").exists()
