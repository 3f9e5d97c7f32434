"""Writes a model's loss as a GraphDef, and takes the gradients that Python's tape gives."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tensorflow as tf

from tests.models import zoo


@dataclass(frozen=True)
class Exported:
    request: dict[str, object]  # for ModelRunner.cs
    loss: float
    gradients: dict[str, np.ndarray]  # by weight, in the request's order


def export(name: str, folder: Path) -> Exported:
    problem = zoo.build(name)
    weights = problem.model.trainable_weights
    function = tf.function(problem.loss, autograph=False).get_concrete_function()
    graph = function.graph.as_graph_def()
    placeholders = {id(outer): inner.op.name for outer, inner in function.graph.captures}
    _add_variables(graph, {placeholders[id(variable.handle)]: variable for variable in function.variables})
    file = folder / f"{name}.pb"
    file.write_bytes(graph.SerializeToString())
    request = {
        "graph": str(file),
        "loss": function.outputs[0].op.name,
        "weights": [placeholders[id(weight.handle)] for weight in weights],
    }

    with tf.GradientTape() as tape:
        loss = problem.loss()
    gradients = {
        f"{index} {weight.name}": tf.convert_to_tensor(gradient).numpy()
        for index, (weight, gradient) in enumerate(zip(weights, tape.gradient(loss, weights), strict=True))
    }
    return Exported(request, float(loss), gradients)


def _add_variables(graph: tf.compat.v1.GraphDef, variables: dict[str, tf.Variable]) -> None:
    """Turns each placeholder that stands for a variable into one, which the node `init` fills."""
    nodes = {node.name: node for node in graph.node}
    init = graph.node.add(name="init", op="NoOp")
    for name, variable in variables.items():
        dtype = variable.dtype.as_datatype_enum
        handle = nodes[name]
        handle.op = "VarHandleOp"
        handle.ClearField("attr")
        handle.attr["shape"].shape.CopyFrom(variable.shape.as_proto())
        handle.attr["shared_name"].s = name.encode()
        value = graph.node.add(name=f"{name}/value", op="Const")
        value.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(variable.numpy()))
        assign = graph.node.add(name=f"{name}/assign", op="AssignVariableOp", input=[name, value.name])
        for node in (handle, value, assign):
            node.attr["dtype"].type = dtype
        init.input.append(f"^{assign.name}")
