"""Runs C# written as a user would, on the real binding. Scenarios.cs is the other end."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gradgap import paths
from gradgap.parity.dotnet_side import build_program, read_sources, without_api
from gradgap.sources.binding import Binding
from gradgap.sources.dotnet import Dotnet
from gradgap.sources.native import native_library
from gradgap.workers.worker import Worker

Call = Callable[..., Any]


@contextmanager
def processes(
    dotnet: Dotnet,
    binding: Binding,
    folder: Path,
    env: Mapping[str, str] | None = None,
    library: Mapping[str, str] | None = None,
) -> Iterator[Callable[[], Call]]:
    """Starts processes with the library and the folder's C#. Call one with "Class.Method" and arguments."""
    files = [Path(__file__).with_name("Scenarios.cs"), *sorted(folder.glob("*.cs"))]
    own = {f"tests/{path.name}": path.read_text("utf-8") for path in files}
    # Tensorflow.Keras, where it is beside the binding, is not among the binding's own dependencies.
    binding = replace(binding, assemblies=tuple(sorted(binding.dll.parent.glob("*.dll"))))
    program = build_program(dotnet, binding, {**(library or without_api(read_sources(paths.LIBRARY))), **own})
    command = list(map(str, (dotnet.executable, program, native_library())))
    environment = {**dotnet.env(), "TF_CPP_MIN_LOG_LEVEL": "3", **(env or {})}
    with ExitStack() as stack:

        def start() -> Call:
            worker = stack.enter_context(closing(Worker("TensorFlow.NET", command, 600, environment)))
            return lambda *request: json.loads(worker.ask(json.dumps(request, default=str)))

        yield start


def assert_close(actual: Any, expected: Any, tolerance: float = 1e-9) -> None:
    """Nulls, shapes and values, through nested lists."""
    assert not isinstance(actual, str), actual
    if expected is None or actual is None:
        assert actual is None and expected is None, (actual, expected)
    elif isinstance(expected, list | tuple):
        assert len(actual) == len(expected), (actual, expected)
        for pair in zip(actual, expected, strict=True):
            assert_close(*pair, tolerance)
    else:
        assert np.shape(actual) == np.shape(expected)
        np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)
