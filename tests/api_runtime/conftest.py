"""One program holds the C# of this folder, with both libraries."""

from pathlib import Path

import pytest

from tests.keras_gate import hosting

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def program(toolchain):
    shared = [HERE.parent / "keras_gate" / "Kit.cs", HERE.parent / "compiled" / "Runs.cs"]
    return hosting.build(
        toolchain, {path.name: path.read_text("utf-8") for path in [*shared, *sorted(HERE.glob("*.cs"))]}
    )


@pytest.fixture(scope="session")
def start(toolchain, program):
    with hosting.processes(toolchain, program) as start:
        yield start


@pytest.fixture(scope="session")
def call(start):
    return start()
