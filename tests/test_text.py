from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gradgap.errors import GradGapError
from gradgap.text import decode, read_text, write_text

TEXT = "The key 'Pack' \u2014 café\nsecond line\n"


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_every_way_of_saving_reads_alike(encoding, ending):
    assert decode(TEXT.replace("\n", ending).encode(encoding)) == TEXT


def test_a_log_cut_inside_a_character_is_still_utf8():
    assert decode("é and é".encode()[:-1]).startswith("é and ")


@given(st.binary())
def test_any_bytes_decode(data):
    assert "\r" not in decode(data)


def test_the_limit_refuses_rather_than_cuts(tmp_path):
    (tmp_path / "log").write_text("12345")
    assert read_text(tmp_path / "log", 5) == "12345"
    with pytest.raises(GradGapError, match="larger than 4 bytes"):
        read_text(tmp_path / "log", 4)


@pytest.mark.parametrize(("name", "message"), [("absent", "absent: No such file"), (".", "is a folder")])
def test_an_unreadable_path_is_named(tmp_path, name, message):
    with pytest.raises(GradGapError, match=message):
        read_text(tmp_path / name)


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    path = tmp_path / "record"
    assert write_text(path, "old")
    assert not write_text(path, "old")

    def fill_the_disk(self, data):
        self.write_text("ne")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(GradGapError, match="No space left"):
        write_text(path, "new")
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"
