import json
from collections import Counter

import pytest

from gradgap.cli.main import main


def statuses(output):
    return {row["op"]: row["status"] for row in json.loads(output)["ops"]}


def test_the_records_need_no_dotnet_and_say_so(no_dotnet, capsys):
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["diff", "--format", "json"])
    output, errors = capsys.readouterr()
    report = json.loads(output)
    assert (report["schema"], report["tensorflow"], report["binding"]["version"]) == (1, "2.15.1", "0.150.0")
    assert "record of TensorFlow.NET 0.150.0" in errors
    expected = {"missing": 328, "missing-no-gradient": 187, "present": 89, "mismatch": 1}
    assert Counter(statuses(output).values()) == expected
    assert statuses(output)["Pack"] == "present"


def test_an_old_release_lacks_pack(run_cli):
    done = run_cli("diff", "--release", "0.60.0", "--format", "json", env={"GRADGAP_BINDING": "absent"})
    assert statuses(done.stdout)["Pack"] == "missing"
    assert "record of TensorFlow.NET 0.60.0" in done.stderr


@pytest.mark.parametrize("version", ["0.60.0", "0.150.0"])
def test_the_real_binding_gives_its_records_diff(run_cli, real_binding, version):
    live = run_cli("diff", "--binding", real_binding(version).dll.parent, "--format", "json")
    assert statuses(live.stdout) == statuses(run_cli("diff", "--release", version, "--format", "json").stdout)
    assert (live.returncode, live.stderr) == (0, "")


def test_the_environment_names_the_binding(run_cli, fixture_folder):
    ops = ("--ops", "Add, Mul", "--ops", "OnlyHere")
    done = run_cli("diff", *ops, "--format", "json", env={"GRADGAP_BINDING": fixture_folder})
    assert statuses(done.stdout) == {"Add": "present", "Mul": "missing", "OnlyHere": "binding-only"}
    assert json.loads(done.stdout)["binding"]["from_record"] is False


@pytest.mark.parametrize("output_format", ["table", "markdown"])
def test_findings_leave_the_exit_code_at_zero(run_cli, output_format):
    done = run_cli(
        "diff", "--format", output_format, "--status", "missing", "--status", "missing-no-gradient"
    )
    assert done.returncode == 0
    assert "328 gradient functions and 187 no-gradient markers" in done.stdout
    assert "Elu" in done.stdout


def test_import_adds_the_users_gradients(run_cli, tmp_path):
    registration = "import tensorflow as tf\nprint('hello')\ntf.RegisterGradient('Mine')(lambda op, g: g)"
    (tmp_path / "mine.py").write_text(registration)
    done = run_cli("diff", "--import", "mine", "--ops", "Mine", "--format", "json", cwd=tmp_path)
    assert statuses(done.stdout) == {"Mine": "missing"}
