"""The real binding, and FlowRunner.cs on it."""

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import pytest

from gradgap import paths
from gradgap.parity.dotnet_side import Setup, build_program, read_sources, without_api
from gradgap.sources.binding import Binding
from gradgap.sources.dotnet import Dotnet
from gradgap.sources.native import native_library
from gradgap.workers.worker import Worker

Ask = Callable[[str], Any]


@pytest.fixture(scope="session")
def binding(real_binding: Callable[[str], Binding]) -> Binding:
    """For the session, so it is found before the `feed` fixture hides the cache."""
    return real_binding("0.150.0")


@pytest.fixture(scope="module")
def start(dotnet: Dotnet, binding: Binding) -> Iterator[Callable[[Setup], Ask]]:
    """Starts a process. An exception in it comes back as a string."""
    flows = {path.name: path.read_text("utf-8") for path in Path(__file__).parent.glob("*.cs")}
    program = build_program(dotnet, binding, {**without_api(read_sources(paths.LIBRARY)), **flows})
    with ExitStack() as stack:

        def start_one(setup: Setup) -> Ask:
            command = list(map(str, (dotnet.executable, program, native_library(), setup)))
            worker = stack.enter_context(closing(Worker("TensorFlow.NET", command, 300, dotnet.env())))
            return lambda name: json.loads(worker.ask(name))

        yield start_one


@pytest.fixture(scope="module")
def stock(start: Callable[[Setup], Ask]) -> Ask:
    return start(Setup.STOCK)


@pytest.fixture(scope="module")
def repaired(start: Callable[[Setup], Ask]) -> Ask:
    return start(Setup.REPAIR)
