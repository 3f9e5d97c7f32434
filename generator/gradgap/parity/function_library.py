"""The functions of a case as FunctionDefs, for the binding to call."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

from gradgap.cases.steps import call, step_inputs
from gradgap.model.case import Case, Function, Ref, Step
from gradgap.parity.outcome import FunctionLibrary
from gradgap.sources.tf_private import tf


def function_library(case: Case, values: Mapping[Ref, Any]) -> FunctionLibrary:
    """`values` has every tensor of the forward pass."""
    traced = [_trace(function, step, values) for step in case.steps for function in step.functions]
    if not traced:
        return FunctionLibrary()
    graph = tf.Graph()
    for function in traced:
        function.add_to_graph(graph)
    graph_def = graph.as_graph_def()
    # The runner keeps functions by name, and outlives a Python process that numbers them.
    suffix = "_" + hashlib.sha256(graph_def.SerializeToString()).hexdigest()[:16]
    for function in graph_def.library.function:
        function.signature.name += suffix
        for value in (value for node in function.node_def for value in node.attr.values()):
            for callee in [value.func] if value.HasField("func") else value.list.func:
                callee.name += suffix
    names = tuple(function.function_def.signature.name + suffix for function in traced)
    return FunctionLibrary(graph_def.SerializeToString(), names)


def _trace(function: Function, step: Step, values: Mapping[Ref, Any]) -> Any:
    arguments: Sequence[Any] = step_inputs(step, values)[-1]
    if "body" in step.attrs and "output_shapes" in step.attrs:
        pairs = zip(arguments, step.attrs["output_shapes"], strict=True)
        arguments = [tf.TensorSpec(shape, argument.dtype) for argument, shape in pairs]

    def body(*parameters: Any) -> list[Any]:
        return call(function, parameters)

    return tf.function(body, autograph=False).get_concrete_function(*arguments)
