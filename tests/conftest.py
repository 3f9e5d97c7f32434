"""Fixtures for the whole suite."""

import os
import subprocess
import sys
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path

import pytest

from gradgap.errors import GradGapError
from gradgap.sources.binding import Binding, cache_folder, cached_versions, locate_binding
from gradgap.sources.dotnet import Dotnet, find_dotnet
from gradgap.sources.nuget import release_folder

RunCli = Callable[..., subprocess.CompletedProcess[str]]


@pytest.fixture(autouse=True)
def _no_ambient_binding(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv("GRADGAP_BINDING", raising=False)


@pytest.fixture(scope="session")
def dotnet() -> Dotnet:
    try:
        return find_dotnet(need_sdk=True)
    except GradGapError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def real_binding(dotnet: Dotnet) -> Callable[[str], Binding]:
    """A release from the cache, or an earlier restore of it. Tests never reach for the network."""
    locate = cache(locate_binding)

    def get(version: str) -> Binding:
        if version not in cached_versions() and not release_folder(version).is_dir():
            pytest.skip(
                f"needs the real TensorFlow.NET {version}: run `gradgap diff --binding {version}` once "
                f"to restore it from NuGet, or put its DLL and dependencies in {cache_folder(version)}"
            )
        return locate(version)

    return get


@pytest.fixture(scope="session")
def run_cli() -> RunCli:
    """Runs gradgap as a user does. `env` adds to the environment; None removes a name."""

    def run(
        *arguments: str | Path,
        cwd: Path | None = None,
        env: Mapping[str, str | Path | None] | None = None,
        input: str = "",
    ) -> subprocess.CompletedProcess[str]:
        merged = {**os.environ, "GRADGAP_BINDING": None, "PYTHONUTF8": "1", **(env or {})}
        return subprocess.run(
            [sys.executable, "-P", "-m", "gradgap", *map(str, arguments)],
            cwd=cwd,
            env={name: str(value) for name, value in merged.items() if value is not None},
            input=input,
            capture_output=True,
            encoding="utf-8",
            timeout=1800,
        )

    return run
