"""Cases and outcomes as the JSON that the C# runner speaks."""

import base64
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from gradgap.model.case import Case, Function
from gradgap.model.dtypes import DTYPES
from gradgap.model.op_def import OpDef
from gradgap.parity.outcome import Gradient, Outcome, Reference
from gradgap.workers import onednn
from gradgap.workers.worker import ENVIRONMENT

_DTYPE_NAMES = {dtype.number: name for name, dtype in DTYPES.items()}


def encode_case(case: Case, reference: Reference, op_def: Callable[[str], OpDef]) -> dict[str, Any]:
    functions = [function for step in case.steps for function in step.functions]
    names = dict(zip(functions, reference.functions.names, strict=True))
    steps = [
        {
            "op": step.op,
            "inputs": step.inputs,
            "attrs": {
                attr.name: _encode_attr(step.attrs[attr.name], attr.type, names)
                for attr in op_def(step.op).attrs
                if attr.name in step.attrs
            },
        }
        for step in case.steps
    ]
    return {
        ENVIRONMENT: onednn.needed_by(case),
        "op": case.op,
        "inputs": {name: pack(array) for name, array in case.inputs.items()},
        "variables": sorted(case.variables),
        "steps": steps,
        "setup": case.setup,
        "sources": case.sources,
        "targets": case.targets,
        "incoming": list(map(pack, reference.incoming)),
        "weights": list(map(pack, reference.weights)),
        "order": case.order,
        "zero_if_unconnected": case.zero_if_unconnected,
        "compiled": case.compiled,
        "calls": case.calls,
        "functions": base64.b64encode(reference.functions.graph_def).decode(),
    }


def _encode_attr(value: Any, type_: str, names: Mapping[Function, str]) -> Any:
    if type_.startswith("list("):
        return [_encode_attr(each, type_[5:-1], names) for each in value]
    if type_ == "func":
        return names[value]
    if type_ == "shape":
        return value and [-1 if size is None else int(size) for size in value]
    if type_ == "float":
        return encode_float(value)
    return (
        DTYPES[value].number if type_ == "type" else value.item() if isinstance(value, np.generic) else value
    )


def encode_float(value: float) -> str:
    return repr(float(value)).replace("inf", "Infinity").replace("nan", "NaN")  # JSON has neither


def pack(array: Gradient) -> dict[str, Any] | None:
    if array is None:
        return None
    if array.dtype == object:
        strings = [base64.b64encode(text).decode() for text in array.flat]
        return {"dtype": DTYPES["string"].number, "shape": array.shape, "strings": strings}
    data = base64.b64encode(array.tobytes()).decode()
    return {"dtype": DTYPES[array.dtype.name].number, "shape": array.shape, "data": data}


def unpack(packed: dict[str, Any] | None) -> Gradient:
    if packed is None:
        return None
    if packed["dtype"] == DTYPES["string"].number:
        return np.array(list(map(base64.b64decode, packed["strings"])), object).reshape(packed["shape"])
    return np.frombuffer(base64.b64decode(packed["data"]), _DTYPE_NAMES[packed["dtype"]]).reshape(
        packed["shape"]
    )


def decode_outcome(reply: dict[str, Any]) -> Outcome:
    if "error" in reply:
        return Outcome(error_type=reply["error_type"], error=reply["error"], in_forward=reply["in_forward"])
    return Outcome(tuple(map(unpack, reply["gradients"])))
