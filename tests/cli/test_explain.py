import json
import os

import pytest

from gradgap.diagnose.explain.question import LIMIT

ERROR = "Unhandled exception. System.Exception: gradientFunctions not find op_name: Selu\r\n   at A.B()\r\n"


def at_fault(done):
    assert done.returncode == 0, done.stderr
    return [op["op"] for op in json.loads(done.stdout)["ops"]]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_a_file(run_cli, tmp_path, encoding):
    (tmp_path / "my error.txt").write_bytes(f"Größe\r\n{ERROR}".encode(encoding))
    assert at_fault(run_cli("explain", "my error.txt", "--format", "json", cwd=tmp_path)) == ["Selu"]


@pytest.mark.parametrize("words", [["-"], [], [ERROR], [ERROR * 100], ERROR.split(), ["--", f"---> {ERROR}"]])
def test_standard_input_and_arguments(run_cli, words):
    assert at_fault(run_cli("explain", "--format", "json", *words, input=ERROR)) == ["Selu"]


def test_it_imports_nothing_slow(run_cli):
    done = run_cli("explain", ERROR, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "GradGap.Gradients.Register();" in done.stdout
    assert "typer" in imported
    assert imported.isdisjoint({"tensorflow", "numpy", "rich", "jinja2"})


@pytest.mark.parametrize(
    ("data", "size", "message"),
    [(b" \n", 2, "is empty"), (bytes(range(256)), 256, "is not text"), (b"x", LIMIT + 1, "larger than")],
)
def test_a_file_that_is_no_error_is_refused(run_cli, tmp_path, data, size, message):
    (path := tmp_path / "input").write_bytes(data)
    os.truncate(path, size)
    done = run_cli("explain", path)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
