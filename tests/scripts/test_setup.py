"""What the make targets do on a machine that lacks something."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from gradgap.sources.dotnet import sdk_prefix
from scripts import ensure_dotnet

ROOT = Path(__file__).resolve().parents[2]


def test_the_lock_satisfies_the_project():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = (line for line in (ROOT / "requirements.lock").read_text().splitlines() if line[0] != "#")
    locked = dict(line.partition(" ;")[0].split("==") for line in lines)
    for wanted in map(Requirement, project["dependencies"] + project["optional-dependencies"]["dev"]):
        assert locked[canonicalize_name(wanted.name)] in wanted.specifier


def test_the_wrong_python_gets_a_message(tmp_path):
    command = ["sh", ROOT / "scripts/make_venv.sh", tmp_path / "venv"]
    done = subprocess.run(command, env={**os.environ, "PYTHON": "false"}, capture_output=True, text=True)
    assert done.returncode == 2
    assert "needs Python 3.11" in done.stderr
    assert not (tmp_path / "venv").exists()


def test_a_failed_conda_install_ends_with_what_to_do(no_dotnet, tmp_path, monkeypatch, capfd):
    (tmp_path / "path").mkdir()
    (tmp_path / "path/conda").write_text('#!/bin/sh\necho "conda $@"; exit 1')
    (tmp_path / "path/conda").chmod(0o755)
    monkeypatch.setattr(sys, "argv", ["ensure_dotnet.py"])
    with pytest.raises(SystemExit, match=r"^2$"):
        ensure_dotnet.main()
    output, errors = capfd.readouterr()
    assert f"--prefix {sdk_prefix()} --override-channels --channel conda-forge dotnet-sdk=8" in output
    assert "Install Microsoft's .NET 8 SDK" in errors


def test_recording_needs_no_dotnet_without_a_cached_binding(no_dotnet, monkeypatch, capfd):
    monkeypatch.setattr(sys, "argv", ["ensure_dotnet.py", "--to-record"])
    ensure_dotnet.main()
    assert capfd.readouterr() == ("", "")
