"""Traces a Python callable to a graph, as `tf.function` would."""

import functools
import logging
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest import mock

import numpy as np

from gradgap.diagnose.scan.program import Kind, Program, Source, labels_among
from gradgap.diagnose.scan.shapes import Input
from gradgap.errors import GradGapError
from gradgap.model.op_def import INEXACT
from gradgap.sources.tf_private import resource_variable_ops, tf

_SAMPLE_LIMIT = 10_000_000


@contextmanager
def quietly() -> Iterator[None]:
    """What the user's code prints must not end up inside a report, nor TensorFlow's advice on tracing."""
    logger = tf.get_logger()
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with redirect_stdout(sys.stderr), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logger.setLevel(level)


def describe(error: BaseException) -> str:
    """One line, without the traceback that AutoGraph writes into the message."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    name = type(error).__name__
    start = max((i for i, line in enumerate(lines) if line.partition(":")[0].endswith("Error")), default=None)
    text = " ".join(lines[start:]) if start is not None else f"{name}: {' '.join(lines)}"
    return (text if len(text) <= 400 else f"{text[:200]} ... {text[-200:]}").rstrip(".: ")


def trace(
    kind: str,
    function: Callable[..., Any],
    attempts: Sequence[Sequence[Input]],
    *,
    owner: Any = None,
    module: ModuleType | None = None,
) -> Program:
    """Uses the first inputs that work. The weights of `owner` count even if nothing reads them."""
    errors = []
    for inputs in attempts:
        for with_numpy in (False, True):
            tracer = _Tracer(function, with_numpy)
            try:
                with quietly():
                    graph = tracer.run(inputs)
            except (Exception, SystemExit) as error:
                errors.append(error)
                if any(word in str(error).lower() for word in ("numpy", "symbolic")):
                    continue
                break
            return _program(kind, graph, inputs, tracer, owner, module)
    tried = f" with {' '.join(map(str, attempts[0]))}" if attempts[0] else ""
    advice = " Give other shapes or dtypes with --shape, as in --shape x=8,10:float32." if tried else ""
    first = errors[1] if len(errors) > 1 and "numpy" in str(errors[0]).lower() else errors[0]
    raise GradGapError(f"cannot trace the {kind}{tried}: {describe(first)}.{advice}")


class _Tracer:
    def __init__(self, function: Callable[..., Any], with_numpy: bool) -> None:
        self.function, self.with_numpy = function, with_numpy
        self.escaped: list[Any] = []
        self.created: list[Any] = []

    def run(self, inputs: Sequence[Input]) -> Any:
        specs = [tf.TensorSpec(entry.shape, entry.dtype, _op_name(entry.name)) for entry in inputs]
        traced = tf.function(lambda *tensors: self._call(tensors))
        with ExitStack() as stack:
            if self.with_numpy:
                # Eager code may read a tensor's value. It gets a stand-in, and the read is remembered.
                with tf.Graph().as_default():
                    symbolic = type(tf.constant(0))
                read = tf.autograph.experimental.do_not_convert(lambda t, *_, **__: self._stand_in(t))
                for name in ("numpy", "__array__"):
                    stack.enter_context(mock.patch.object(symbolic, name, read, create=True))
            return traced.get_concrete_function(*specs).graph

    def _call(self, tensors: Sequence[Any]) -> Any:
        with tf.variable_creator_scope(self._create):
            return self.function(*tensors)

    def _create(self, _: object, **options: Any) -> Any:
        """Lets the function make its own variables, which `tf.function` forbids."""
        start = options["initial_value"]
        start = start() if callable(start) else start
        with tf.init_scope():
            if tf.is_symbolic_tensor(start):
                start = tf.zeros(start.shape, start.dtype)
            kept = {key: options.get(key) for key in ("name", "dtype", "trainable", "shape")}
            self.created.append(resource_variable_ops.ResourceVariable(start, **kept))
        return self.created[-1]

    def _stand_in(self, tensor: Any) -> Any:
        self.escaped.append(tensor)
        shape = [4 if size is None else size for size in tensor.shape] if tensor.shape.rank else []
        if np.prod(shape, dtype=float) > _SAMPLE_LIMIT:
            raise ValueError(f"a tensor of shape {tensor.shape} is too large to stand in for")
        return np.random.default_rng(0).uniform(0.1, 1.9, shape).astype(tensor.dtype.as_numpy_dtype)


def _op_name(name: str) -> str:
    return "".join(c if c.isascii() and c.isalnum() else "_" for c in name).lstrip("_") or "input"


def _program(
    kind: str, graph: Any, inputs: Sequence[Input], tracer: _Tracer, owner: Any, module: ModuleType | None
) -> Program:
    if not graph.outputs:
        raise GradGapError(f"the {kind} returns no tensor, so there is nothing to differentiate.")
    owned = [*getattr(owner, "trainable_variables", ()), *tracer.created]
    weights = _weights(graph, owned, [holder for holder in (owner, module) if holder is not None])
    # A model is trained for its weights. A function is asked about whatever is not a label.
    labels = labels_among([entry.name for entry in inputs])
    wanted = [entry.dtype in INEXACT and entry.name not in labels for entry in inputs]
    if owner is not None and weights:
        wanted = [False] * len(inputs)
    sources = [
        Source(entry.name, Kind.INPUT, tensor.name, needed)
        for entry, tensor, needed in zip(inputs, graph.inputs, wanted, strict=False)
    ]
    return Program(
        kind,
        graph.as_graph_def(add_shapes=True),
        outputs=tuple(tensor.name for tensor in graph.outputs),
        sources=(*weights, *sources),
        notes=(f"Traced with {' '.join(map(str, inputs))}.",) if inputs else (),
        live=True,
        escapes=tuple(tensor.name for tensor in tracer.escaped if tensor.graph is graph),
        locate=functools.cache(lambda node: _line_of(graph, node, module.__file__ if module else None)),
    )


def _weights(graph: Any, owned: Sequence[Any], holders: Sequence[object]) -> list[Source]:
    # `w = tf.Variable(...)` calls itself "Variable", but the user calls it w.
    attributes = {id(item): name for holder in holders for name, item in vars(holder).items()}
    handles = {id(outer): inner.name for outer, inner in graph.captures}
    names: dict[int, str] = {}
    for variable in (*owned, *graph.variables):
        # Keras 3 wraps TensorFlow's variables, and knows better names for them.
        name = getattr(variable, "path", None) or variable.name.partition(":")[0]
        name = attributes.get(id(variable), name) if name == "Variable" else name
        if variable.trainable and tf.as_dtype(variable.dtype).name in INEXACT:
            names.setdefault(id(variable.handle), name)
    uses: Counter[str] = Counter()
    weights = []
    for handle, name in names.items():
        uses[name] += 1
        suffix = f" ({uses[name]})" if uses[name] > 1 else ""
        weights.append(Source(name + suffix, Kind.WEIGHT, handles.get(handle)))
    return weights


def _line_of(graph: Any, node: str, file: str | None) -> str | None:
    """The innermost line of the user's file that led to the node."""
    frames = graph.get_operation_by_name(node).traceback if file else None
    own = [frame for frame in frames or () if frame.filename == file]
    return f"{Path(own[-1].filename).name}:{own[-1].lineno}" if own else None
