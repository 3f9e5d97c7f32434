"""Runs C# against the libraries as the assemblies that a user gets. Scenarios.cs is the other end."""

import json
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from gradgap.sources.native import native_library
from gradgap.workers.worker import Worker


def build(toolchain, sources, flags=()):
    host = (Path(__file__).parents[1] / "Scenarios.cs").read_text("utf-8")
    # The host reads tensors through a class that is internal to the library.
    host = host.replace(
        "GradGap.PlainTensors.Numbers(tensor)",
        "Binding.tf.cast(tensor, TF_DataType.TF_DOUBLE).ToArray<double>()",
    )
    return toolchain.program({"Scenarios.cs": host, **sources}, flags)


@contextmanager
def processes(toolchain, program):
    """Starts a process, which has not called Repair(). Call that with "Class.Method" and arguments."""
    with ExitStack() as stack:

        def start(executable=program, **settings):
            command = list(map(str, (toolchain.dotnet.executable, executable, native_library())))
            environment = {**toolchain.dotnet.env(), "TF_CPP_MIN_LOG_LEVEL": "3", **settings}
            worker = stack.enter_context(closing(Worker("TensorFlow.NET", command, 600, environment)))
            return lambda *request: json.loads(worker.ask(json.dumps(request, default=str)))

        yield start
