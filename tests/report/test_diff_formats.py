import json

from gradgap.model.registry import BindingIdentity, BindingRegistry, TensorFlowRegistry
from gradgap.model.results import Audit, Baseline, FailureKind, Finding, Generated, Treatment
from gradgap.report.diff import build_diff
from gradgap.report.diff_formats import as_json, as_markdown, as_table

IDENTITY = BindingIdentity("1.0.0", "1.0.0.0", "abc123", "a local DLL")
DIFF = build_diff(
    TensorFlowRegistry("2.0", dict.fromkeys(("Add", "Elu", "If", "Mul", "Qr"), "m.f"), {}),
    BindingRegistry(IDENTITY, frozenset({"Add", "Mul"}), frozenset()),
    from_record=False,
    generated={
        "Elu": Generated("Elu", Treatment.TRACED),
        "If": Generated("If", Treatment.STUB, "needs [bold] a|b\nfunctions"),
        "Qr": Generated("Qr", Treatment.RULE, "loops"),
    },
    baseline=Baseline(frozenset({"Elu", "If"}), {("Qr", "wide"): "no kernel"}),
    audit=Audit(
        IDENTITY, ("Add", "Mul"), (Finding("Mul", FailureKind.THROWS, "half", 2, "", "", "", "", ""),)
    ),
)


def test_json_joins_the_library_the_baseline_and_the_audit():
    ops = {row["op"]: row for row in json.loads(as_json(DIFF))["ops"]}
    assert (ops["Elu"]["status"], ops["Elu"]["library"]) == ("missing", "traced")
    assert (ops["Qr"]["library"], ops["Qr"]["reason"]) == ("rule", "loops")
    assert ops["Qr"]["known_failures"] == [{"case": "wide", "reason": "no kernel"}]
    assert ops["Mul"]["status"] == "present"
    assert ops["Mul"]["findings"] == [{"kind": "throws", "case": "half", "failing_cases": 2}]


def test_a_stub_is_never_verified():
    assert [row.op for row in DIFF.rows if row.verified] == ["Elu"]


def test_the_table_leaves_out_only_what_is_fine():
    table = as_table(DIFF, everything=False)
    assert [line.split()[0] for line in table.split("\n\n")[0].splitlines()[1:]] == ["Elu", "If", "Mul", "Qr"]
    assert "needs [bold] a|b functions" in table
    assert "1 traced, 1 rule and 1 stub; 1 verified" in table
    assert "a local DLL (assembly 1.0.0.0, sha256 abc123)" in table
    assert "\nAdd " in as_table(DIFF, everything=True)


def test_a_reason_cannot_break_the_markdown_table():
    assert r"| `If` | missing | stub | no | needs \[bold] a\|b functions |" in as_markdown(
        DIFF, everything=False
    )


def test_a_long_note_goes_below_its_op_on_a_narrow_screen(monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "45")
    assert "\n    needs [bold] a|b functions\n" in as_table(DIFF, everything=False)
