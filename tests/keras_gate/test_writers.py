"""Each writer is stopped at every step, and given a full disk and a rival."""

import os
import shutil

import pytest
import tensorflow as tf

from tests.writers.steps import contents, stepping

OLD, NEW, RIVAL = 1, 2, 3


@pytest.fixture(scope="module")
def steps():
    with stepping() as steps:
        yield steps


@pytest.fixture(scope="module")
def stepped(start, steps):
    call = start(**steps.env)
    call("Behaviour.Repair")
    return call


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    """Two SavedModels with different graphs."""
    folder = tmp_path_factory.mktemp("modules")
    for size in (2, 3):
        module = tf.Module()
        module.w = tf.Variable(tf.zeros(size))
        tf.saved_model.save(module, str(folder / str(size)))
    return folder / "2", folder / "3"


@pytest.fixture(params=["weights", "model", "same graph", "other graph"])
def case(request, repaired, steps, modules):
    """The writer, and a path at which it finds an old save with the user's own files."""
    if request.param == "weights":
        request.getfixturevalue("h5")
    first, writer = {"same graph": modules[:1] * 2, "other graph": modules}.get(
        request.param, [request.param] * 2
    )
    path = steps.root / "case" / "saved"
    shutil.rmtree(path.parent, ignore_errors=True)
    assert repaired("Stored.Write", first, path, OLD) == "saved"
    for name in extras(path):
        name.parent.mkdir(exist_ok=True)
        name.write_text("mine")
    return writer, path


def extras(path):
    names = ("assets/tokenizer.json", "assets.extra/notes.txt", "variables/notes.txt", "README")
    return [path / name for name in names if path.is_dir()]


def test_a_kill_at_any_step_leaves_the_old_or_the_new(repaired, stepped, steps, case):
    writer, path = case
    found = []
    for left in steps.kills(lambda: stepped("Stored.Write", writer, path, NEW), path.parent):
        saved = left / path.name
        found += repaired("Stored.Read", writer, saved)
        assert repaired("Stored.Write", writer, saved, RIVAL) == "saved"
        assert all(each.read_text() == "mine" for each in extras(saved))
        assert [name for name in contents(left) if ".gradgap-" in name] == []
    assert found == sorted(found) and set(found) == {OLD, NEW} and len(found) > 4


def test_a_real_kill_leaves_no_lock(repaired, start, steps, modules):
    path, doomed = steps.root / "killed", start(**steps.env)
    repaired("Stored.Write", modules[0], path, OLD)
    assert steps.kill(lambda: doomed("Stored.Write", modules[1], path, NEW), step=5)
    assert repaired("Stored.Read", modules[0], path) == [OLD]
    assert repaired("Stored.Write", modules[1], path, NEW) == "saved"


def test_a_full_disk_is_an_error_and_changes_nothing(stepped, steps, case):
    writer, path = case
    before, count = contents(path.parent), 0
    for answer in steps.full_disks(lambda: stepped("Stored.Write", writer, path, NEW)):
        assert answer.startswith(f"IOException: {path}") and contents(path.parent) == before
        count += 1
    assert count and stepped("Stored.Read", writer, path) == [NEW]


def test_a_rival_at_any_step_is_refused_or_saves_whole(repaired, stepped, steps, case):
    writer, path = case
    answer, rivals = steps.rivals(
        lambda: stepped("Stored.Write", writer, path, NEW),
        lambda: repaired("Stored.Write", writer, path, RIVAL),
    )
    refusal = f"IOException: Another save to {path} is under way."
    assert answer == "saved" and set(rivals) - {"saved"} == {refusal}
    assert repaired("Stored.Read", writer, path) == [RIVAL if rivals[-1] == "saved" else NEW]


def test_all_that_is_written_is_flushed(stepped, steps, case):
    writer, path = case
    before = {each.stat().st_ino for each in path.parent.rglob("*")}
    calls = steps.calls(lambda: stepped("Stored.Write", writer, path, NEW))
    written = {
        each.name for each in path.parent.rglob("*") if each.is_file() and each.stat().st_ino not in before
    }
    flushed = {os.path.basename(name) for call, name in calls if call == "fsync" and ".gradgap-new" in name}
    assert written and written <= flushed


def test_a_link_and_the_mode_stay(repaired, case):
    writer, path = case
    path.chmod(0o750)
    (link := path.with_name("latest")).symlink_to(path.name)
    assert repaired("Stored.Write", writer, link, NEW) == "saved"
    assert link.is_symlink() and path.stat().st_mode & 0o777 == 0o750
    assert repaired("Stored.Read", writer, path) == [NEW]


def test_a_model_is_saved_into_the_current_folder(repaired, modules, tmp_path):
    assert repaired("Stored.Within", tmp_path, modules[0], OLD) == ["saved", [OLD]]
    (tmp_path / "broken link").symlink_to("nowhere")
    folder = tmp_path.stat().st_ino
    assert repaired("Stored.Within", tmp_path, ".", NEW) == ["saved", [NEW]]
    assert tmp_path.stat().st_ino == folder
    assert repaired("Stored.Within", tmp_path, modules[1], RIVAL) == ["saved", [RIVAL]]
    assert (tmp_path / "broken link").is_symlink()
