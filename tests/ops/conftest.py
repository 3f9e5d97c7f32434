"""Host.cs on the real binding."""

import json
from contextlib import closing
from pathlib import Path

import pytest

from gradgap import paths
from gradgap.parity.dotnet_side import build_program, read_sources, without_api
from gradgap.sources.native import native_library
from gradgap.workers.worker import Worker


@pytest.fixture(scope="session")
def ask(dotnet, real_binding):
    """Our tape calls Repair(), so it has a process of its own. An exception comes back as text."""
    own = {path.name: path.read_text("utf-8") for path in Path(__file__).parent.glob("*.cs")}
    program = build_program(
        dotnet, real_binding("0.150.0"), {**without_api(read_sources(paths.LIBRARY)), **own}
    )

    def start(setup):
        command = list(map(str, (dotnet.executable, program, native_library(), setup)))
        return closing(Worker("TensorFlow.NET", command, 120, {"TF_CPP_MIN_LOG_LEVEL": "3", **dotnet.env()}))

    with start("stock") as stock, start("repair") as repaired:

        def send(mode, **request):
            worker = repaired if mode in ("gradgap-tape", "repaired-tape") else stock
            return json.loads(worker.ask(json.dumps({**request, "mode": mode})))

        yield send
