import json

import pytest

from gradgap.cli.main import main


@pytest.fixture
def scan(capsys):
    """Runs the command in this process: the report, with its sources and ops by name."""

    def run(*arguments):
        capsys.readouterr()  # what the test printed while it saved a model
        with pytest.raises(SystemExit) as stop:
            main(["scan", *map(str, arguments), "--format", "json"])
        output, errors = capsys.readouterr()
        assert stop.value.code in (0, 1), errors
        report = json.loads(output)
        assert stop.value.code == min(report["findings"], 1)
        report["sources"] = {source["name"]: source for source in report["sources"]}
        report["ops"] = {op["op"]: op for op in report["ops"]}
        return report

    return run


@pytest.fixture
def refusal(capsys):
    """Runs a command that must exit with 2 and a plain message, and gives that message."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["scan", *map(str, arguments)])
        output, errors = capsys.readouterr()
        assert (stop.value.code, output) == (2, ""), errors
        assert "Traceback" not in errors
        return errors

    return run
