"""`diff --api` and `explain`, from the records."""

import json
import shutil
from collections import Counter

import pytest

from gradgap import paths
from gradgap.cli.main import main
from gradgap.diagnose.explain.question import explain
from gradgap.diagnose.knowledge import Knowledge
from gradgap.errors import GradGapError
from gradgap.report.diff_api import build_api_diff
from gradgap.report.explain import as_json, as_text
from gradgap.sources.api_offers import load_offers
from gradgap.sources.api_users import load_users
from gradgap.sources.api_verified import Verification, save_verified
from gradgap.sources.record_file import write_record
from gradgap.sources.wrapper_records import load_wrappers, save_wrappers

STATUSES = {
    "tf.matmul": "traced",
    "tf.where": "rule",
    "tf.nn.gelu": "traced",
    "tf.divide": "traced",
    "tf.pad": "absent",
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """The real records, but for a library of four functions, two of them verified."""
    root = shutil.copytree(paths.RECORDS, tmp_path_factory.mktemp("api") / "records")
    functions = {name: {"names": [name], "status": status} for name, status in STATUSES.items()}
    write_record(root / "api" / "generated.json", {"functions": functions})
    verified = {
        name: Verification(name != "tf.where", 1, False)
        for name in ("tf.matmul", "tf.where", "tf.divide", "tf.pad")
    }
    save_verified(verified, "0.150.0", "2.15.1", root)
    return root


@pytest.fixture
def command(capsys, no_dotnet):
    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main(arguments)
        return stopped.value.code, *capsys.readouterr()

    return run


def test_the_totals_are_those_of_the_rows(command):
    code, output, _ = command("diff", "--api", "--format", "json")
    report = json.loads(output)
    rows = {row["function"]: row for row in report["functions"]}
    assert (code, report["schema"], len(rows)) == (0, 1, 495)
    assert Counter(row["status"] for row in rows.values()).items() <= report["counts"].items()
    assert [rows[name]["status"] for name in ("tf.nn.gelu", "tf.matmul", "tf.exp")] == [
        "absent",
        "wrong",
        "right",
    ]
    assert rows["tf.matmul"]["used_by"] == ["keras", "transformers"]


def test_only_what_exists_counts_as_generated_or_verified(root):
    counts = build_api_diff(load_wrappers(root=root), load_offers(root), load_users(root)).counts
    assert (counts["generated"], counts["verified"], counts["used_by_models_and_verified"]) == (4, 2, 2)


@pytest.mark.parametrize("output_format", ["table", "markdown"])
def test_filters(command, output_format):
    ops = ("--ops", "linalg.matmul,tf.exp,nn.gelu,/")
    code, output, _ = command("diff", "--api", "--format", output_format, *ops, "--status", "wrong")
    assert code == 0 and "tf.matmul" in output and "operator /" in output and "1 wrong" in output
    assert "tf.exp" not in output and "gelu" not in output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["diff", "--api", "--ops", "matmull"], "Did you mean tf.matmul"),
        (["diff", "--api", "--status", "missing"], "'absent'"),
        (["diff", "--status", "absent"], "'missing'"),
        (["diff", "--api", "--release", "0.1.0"], "not recorded"),
        (["diff", "--api", "--import", "mine"], "no --import"),
        (["parity", "--api", "--stock", "--shard", "1/2"], "no --baseline, --shard"),
        (["parity", "--api", "--stock", "--record", "--ops", "abs"], "--record needs a whole"),
    ],
)
def test_bad_input(command, arguments, message):
    code, output, errors = command(*arguments)
    assert (code, output) == (2, "") and message in errors


@pytest.mark.parametrize("arguments", [("diff", "--api"), ("explain", "tf.where")])
def test_tensorflow_is_not_imported(run_cli, arguments):
    done = run_cli(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "tf.where" in done.stdout and "typer" in imported and imported.isdisjoint({"tensorflow", "numpy"})


def test_the_record_is_written_as_it_was_read_and_damage_is_named(tmp_path):
    audit = load_wrappers()
    assert save_wrappers(audit, tmp_path) and not save_wrappers(audit, tmp_path)
    assert load_wrappers(root=tmp_path) == audit
    (path,) = tmp_path.rglob("*.json")
    path.write_text(path.read_text("utf-8").replace('"throws"', '"sulks"'), encoding="utf-8")
    with pytest.raises(GradGapError, match="is damaged"):
        load_wrappers(root=tmp_path)


OVERFLOW = """Stack overflow.
Repeat 87229 times:
   at Tensorflow.tensorflow+image_internal.adjust_hue(Tensorflow.Tensor, Single, System.String)"""
STRANGE = """System.InvalidOperationException: Something new.
   at Tensorflow.tensorflow.matmul(Tensor a, Tensor b, Boolean transpose_a, Boolean transpose_b)"""


@pytest.mark.parametrize(
    ("what", "wrapper", "advice"),
    [
        ("tf.matmul", "tf.matmul", "Write GradGap.TF.matmul in its place. Reference"),
        ("tf.linalg.matmul(a, b)", "tf.linalg.matmul", "Write GradGap.TF.linalg.matmul in"),
        ("tf.where", "tf.where", "Write GradGap.TF.where in its place. The gate has not verified it."),
        ("operator /", "operator /", "Write GradGap.TF.divide"),
        ("A.cs(3,9): warning GG0027: tf.where silently gives wrong values", "tf.where", "GradGap.TF.where"),
        ("A.cs(3,9): warning GG0029: tf.pad throws where Python", "tf.pad", "has nothing in its place"),
        (OVERFLOW, "tf.image.adjust_hue", "has nothing in its place"),
        (STRANGE, "tf.matmul", "GradGap.TF.matmul"),
        (
            "Tensorflow.InvalidArgumentError: In[0] and In[1] ndims must be == 2: 4",
            "tf.matmul",
            "GradGap.TF.",
        ),
        (
            "error CS1061: 'tensorflow.nn_internal' does not contain a definition for 'gelu'",
            None,
            "TF.nn.gelu",
        ),
        ("A.cs(3,9): warning GG0017: tf.pad returns null", None, "No library mends it"),
        ("GG0028", None, "that the warning names"),
    ],
)
def test_explain_points_to_the_replacement(root, what, wrapper, advice):
    knowledge = Knowledge(root)
    answer = json.loads(as_json(explain([what], knowledge), knowledge))
    assert advice in answer["fix"]["advice"]
    assert [each["name"] for each in answer["wrappers"][:1]] == [wrapper] * bool(wrapper)


def test_every_fault_is_told_under_its_wrappers_name(recorded):
    knowledge = Knowledge()
    for name, wrapper in recorded.items():
        text = " ".join(as_text(explain([name], knowledge), knowledge).split())
        assert all(fault.call in text and fault.kind.phrase in text for fault in wrapper.faults), name


@pytest.mark.parametrize(
    ("error", "kind", "summary"),
    [
        (
            "System.ArgumentException: tf.reduce_sum(input_tensor: float32 (2, 3), axis: 2) is rejected: "
            "Invalid reduction dimension. (Parameter 'axis')\n   at GradGap.ApiCall.Run()",
            "misuse",
            "tf.reduce_sum rejected its arguments: Invalid reduction dimension.",
        ),
        (
            'NotSupportedException: tf.image.resize(method: "x") cannot run: method = x was not compiled.',
            "unsupported-value",
            "tf.image.resize cannot run this call, which Python may accept: method = x was not compiled.",
        ),
        ("System.ArgumentNullException: tf.abs needs x. (Parameter 'x')", "misuse", "tf.abs got null for x"),
    ],
)
def test_explain_knows_the_errors_of_the_library(error, kind, summary):
    answer = explain([error], Knowledge())
    assert answer.kind == kind and summary in answer.summary


@pytest.mark.parametrize("what", ["GG0011", "A.cs(3,9): warning GG0011: tf.nn.softmax ignores axis"])
def test_an_older_warning_names_the_replacement_too(what):
    assert explain([what], Knowledge()).fix.advice.startswith("Write GradGap.TF.nn.softmax, or keras")
