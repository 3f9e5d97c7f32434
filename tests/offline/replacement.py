"""Runs generated C# over Replacement.cs. This checks the compiler, and is not parity."""

import json
from pathlib import Path

import numpy as np

from gradgap.model.case import Case, Step
from gradgap.model.dtypes import DTYPES
from gradgap.parity.outcome import Outcome
from gradgap.parity.reference import forward
from gradgap.sources.tensorflow import find_op_def
from gradgap.sources.tf_private import tf
from gradgap.workers.worker import Worker

NAMES = {dtype.number: name for name, dtype in DTYPES.items()}


def run_op(op, inputs, attrs):
    """The flat outputs of a raw op; `inputs` has a tensor or a list for each input of the op def."""
    values = {}

    def name(tensor):
        values[f"x{len(values)}"] = tensor
        return f"x{len(values) - 1}"

    refs = tuple(tuple(map(name, each)) if isinstance(each, list) else name(each) for each in inputs)
    forward(Case(op, "", {}, (Step(op, refs, attrs),), (), ()), values)
    return [tensor for ref, tensor in values.items() if ref.startswith("0:")]


class Replacement:
    def __init__(self, dotnet, files, folder):
        sources = [Path(__file__).with_name("Replacement.cs")]
        for name, text in files.items():
            is_replaced = name.startswith(("Runtime/", "Ops/")) and Path(name).stem not in (
                "Values",
                "SliceNotation",
            )
            if name.endswith(".cs") and not is_replaced and name != "Gradients.cs":
                sources.append(folder / Path(name).name)
                sources[-1].write_text(text, encoding="utf-8")
        flags = ["-langversion:9", "-warnaserror"]
        program = dotnet.compile(sources, folder / "offline.dll", executable=True, extra_flags=flags)
        self.worker = Worker("the C#", [str(dotnet.executable), str(program)], 60, dotnet.env())

    def gradients(self, name, op_def, inputs, attrs, outputs, grads, needed=None):
        """Calls the C# gradient registered as `name`. Gives an Outcome of eager tensors."""
        self._tensors, self._attrs, self._op_def, self._needed = [], attrs, op_def, needed
        self._lengths = {
            arg.length_attr: len(each)
            for arg, each in zip(op_def.inputs, inputs, strict=True)
            if arg.length_attr
        }
        tensors = {"inputs": tf.nest.flatten(inputs), "outputs": outputs, "grads": grads}
        reply = {"type": name, **{key: list(map(self._send, each)) for key, each in tensors.items()}}
        while True:
            request, *arguments = json.loads(self.worker.ask(json.dumps(reply)))
            if request == "done":
                return Outcome(tuple(map(self._receive, arguments[0])))
            if request == "threw":
                return Outcome(error_type=arguments[0], error=arguments[1])
            reply = getattr(self, f"_{request}")(*arguments)

    def _send(self, tensor):
        if tensor is None:
            return None
        self._tensors.append(tensor)
        return {
            "tensor": str(len(self._tensors) - 1),
            "dtype": tensor.dtype.as_datatype_enum,
            "shape": list(tensor.shape),
        }

    def _receive(self, sent):
        if isinstance(sent, list):
            return list(map(self._receive, sent))
        return sent and self._tensors[int(sent["tensor"])]

    def _run(self, op, inputs, attrs):
        given = {
            name: _from_csharp(value, find_op_def(op).attr(name).type)
            for name, value in zip(attrs[::2], attrs[1::2], strict=True)
            if value is not None
        }
        try:
            return list(map(self._send, run_op(op, self._receive(inputs), given)))
        except tf.errors.OpError:
            return None

    def _needs(self, position):
        return self._needed is None or position in self._needed

    def _attr(self, name):
        attr = self._op_def.attr(name)
        return _to_csharp(self._attrs.get(name, attr.default), attr.type)

    def _positions(self, side, name):
        start = 0
        for arg in getattr(self._op_def, side):
            length = self._lengths.get(arg.length_attr, self._attrs.get(arg.length_attr, 1))
            length = length if isinstance(length, int) else len(length)
            if arg.name == name:
                return list(range(start, start + length))
            start += length
        raise KeyError(name)

    def _constant(self, values, dtype, dims):
        array = np.array([float(value) if isinstance(value, str) else value for value in values])
        array = array.astype(tf.as_dtype(dtype).as_numpy_dtype)
        return self._send(tf.constant(array if dims is None else array.reshape(dims)))

    def _complex(self, real, imaginary, dtype):
        return self._send(tf.constant(complex(real, imaginary), NAMES[dtype]))

    def _truth(self, sent):
        return bool(self._receive(sent))


def _from_csharp(value, type_):
    if type_.startswith("list("):
        return [_from_csharp(each, type_[5:-1]) for each in value]
    if type_ == "shape":
        return None if value["UnknownRank"] else [dim["Size"] for dim in value["Dim"]]
    return NAMES[value] if type_ == "type" else float(value) if type_ == "float" else value


def _to_csharp(value, type_):
    if type_.startswith("list("):
        return [_to_csharp(each, type_[5:-1]) for each in value]
    if type_ == "shape":
        return {"UnknownRank": value is None, "Dim": [{"Size": size} for size in value or ()]}
    return DTYPES[value].number if type_ == "type" else value
