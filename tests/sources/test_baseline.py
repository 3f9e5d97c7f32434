import json

import pytest

from gradgap.errors import GradGapError
from gradgap.model.results import Baseline
from gradgap.sources.records import baseline_path, load_baseline, save_baseline

BASELINE = Baseline(frozenset({"Pack", "Elu"}), {("Svd", "wide"): "déjà vu", ("Qr", "tall"): "no kernel"})
FAILURE = {"op": "Qr", "case": "tall", "reason": "no kernel"}


def document(**fields):
    return json.dumps({"schema": 1, "verified": [], "failures": [], **fields})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_baseline_survives_a_windows_editor(tmp_path, encoding):
    path = baseline_path("0.150.0", tmp_path)
    save_baseline(path, BASELINE)
    text = path.read_text(encoding="utf-8")
    assert text.index("Elu") < text.index("Pack") < text.index("Qr") < text.index("Svd")
    path.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert load_baseline(path) == BASELINE


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("[]", "expected a JSON object"),
        ('{"schema": 1,\n "verified": ["A",]}', r"line 2, column \d+: .*comma"),
        ('{"schema": 1, // why\n}', "no comments"),
        ('{"schema": 1,\n<<<<<<< HEAD', "line 2.*merge conflict"),
        ('{"schema": 1, "verified": [], "verified": []}', '"verified" appears twice'),
        ("[" * 100_000, "JSON"),
        ('{"verified": []}', 'expected "schema": 1, found none'),
        ('{"schema": 1, "verified": []}', '"failures" is missing'),
        (document(schema=2), "Upgrade gradgap"),
        (document(schema="1"), 'found "1"'),
        (document(schema=True), "found true"),
        (document(verifed=["Elu"]), 'Did you mean "verified"'),
        (document(verified="Elu"), "must be a list"),
        (document(verified=[3]), "entry 1 .*found 3"),
        (document(verified=["Elu", "Elu "]), "entry 2 .*Elu is listed twice"),
        (document(verified=["\x1b[32mElu"]), "invisible character"),
        (
            document(failures=[{**FAILURE, "case": "a b"}, {**FAILURE, "case": "a\xa0b"}]),
            "'a b' of Qr is listed twice",
        ),
        (document(failures=["Qr"]), "entry 1 .*expected an object"),
        (document(failures=[{"op": "Qr", "case": "tall"}]), r'entry 1 .*\(Qr\): no "reason"'),
        (document(failures=[{**FAILURE, "reason": " "}]), 'no "reason"'),
        (document(failures=[{**FAILURE, "case": 1}]), '"case" must be text'),
        (document(failures=[FAILURE, FAILURE]), "entry 2 .*listed twice"),
        (document(failures=[FAILURE], verified=["Qr"]), "cannot also be"),
    ],
    ids=lambda value: value[:40],
)
def test_a_fault_names_its_place(tmp_path, text, message):
    (tmp_path / "mine.json").write_text(text)
    with pytest.raises(GradGapError, match=f"mine.json.*{message}"):
        load_baseline(tmp_path / "mine.json")
