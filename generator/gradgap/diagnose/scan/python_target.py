"""`file.py:name` as a target: a loss, a model, or a function or class that makes one. This runs the file."""

import inspect
from dataclasses import replace
from types import ModuleType
from typing import Any

from gradgap.diagnose.scan.keras_model import from_model
from gradgap.diagnose.scan.program import Program, Request
from gradgap.diagnose.scan.shapes import Input, candidates, parse_shapes
from gradgap.diagnose.scan.tracing import describe, quietly, trace
from gradgap.errors import GradGapError, nearest
from gradgap.sources.tf_private import tf
from gradgap.sources.user_modules import import_user_modules

_FACTORY_DEPTH = 3


def read_function(file: str, name: str, request: Request) -> Program:
    shapes = parse_shapes(request.shapes)
    with quietly():
        (module,) = import_user_modules([file])
    target = _look_up(module, file, name)
    for _ in range(_FACTORY_DEPTH):
        if _is_layer(target):
            return from_model(target, request, module)
        required = [parameter.name for parameter in _parameters(target, name) if _is_required(parameter)]
        if len(required) == 1 and required[0].lower().endswith("shape"):
            if len(shapes) != 1:
                raise GradGapError(f"{name} takes {required[0]}. Give one --shape, as in --shape None,28,28.")
            # Keras leaves the batch out of the shape that it builds with; `--shape` has it if it is open.
            shape = shapes[0].shape
            made = _call(target, name, shape[1:] if shape[:1] == (None,) else shape)
            request, shapes = replace(request, shapes=()), []
        elif required and inspect.isclass(target):
            raise GradGapError(f"{name} takes {', '.join(required)}. Name a function that makes one instead.")
        elif required:
            break
        elif not callable(made := _call(target, name)):
            break  # a loss over variables, with no inputs
        if not callable(made):
            raise GradGapError(f"{name} returns {type(made).__name__}, not a model or a loss.")
        target = made
    return _from_callable(target, name, shapes, module)


def _look_up(module: ModuleType, file: str, name: str) -> Any:
    target: Any = module
    for part in name.split("."):
        if not hasattr(target, part):
            known = [key for key in dir(target) if not key.startswith("_")]
            hint = "".join(f" Did you mean {match}?" for match in nearest(part, known)[:1])
            raise GradGapError(f"{file} has no {name!r}.{hint}")
        target = getattr(target, part)
    if not callable(target):
        raise GradGapError(f"{name} in {file} is {type(target).__name__}, not a function or a model.")
    return target


def _is_layer(target: Any) -> bool:
    # By name, since a file may use Keras 2 as tf_keras next to Keras 3.
    return any(cls.__name__ == "Layer" and "keras" in cls.__module__ for cls in type(target).__mro__)


def _parameters(target: Any, name: str) -> list[inspect.Parameter]:
    if inspect.isclass(target):
        return _parameters(target.__init__, name)[1:]
    try:
        return list(inspect.signature(target).parameters.values())
    except (TypeError, ValueError) as error:
        raise GradGapError(f"cannot tell which arguments {name} takes. Wrap it in a function.") from error


def _is_required(parameter: inspect.Parameter) -> bool:
    is_many = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    return parameter.default is parameter.empty and not is_many


def _call(target: Any, name: str, *arguments: object) -> Any:
    try:
        with quietly():
            return target(*arguments)
    except (Exception, SystemExit) as error:
        raise GradGapError(f"calling {name} failed: {describe(error)}.") from error


def _from_callable(target: Any, name: str, shapes: list[Input], module: ModuleType) -> Program:
    owner = target if isinstance(target, tf.Module) else None
    function = target.__call__ if owner is not None else target
    named = {entry.name for entry in shapes}
    parameters = [p for p in _parameters(function, name) if _is_required(p) or p.name in named]
    names = [parameter.name for parameter in parameters]
    specs = getattr(function, "input_signature", None) or ()
    declared = [
        Input(own, tuple(spec.shape), spec.dtype.name)
        for own, spec in zip(names, specs, strict=False)
        if isinstance(spec, tf.TensorSpec) and spec.shape.rank is not None
    ]
    # Without the wrapper, nodes keep their plain names and their lines.
    function = getattr(function, "python_function", function)
    leading = sum(_is_required(p) and p.kind is not p.KEYWORD_ONLY for p in parameters)

    def call(*tensors: Any) -> Any:
        return function(*tensors[:leading], **dict(zip(names[leading:], tensors[leading:], strict=True)))

    attempts = candidates(names, shapes, declared or None)
    return trace("function", call, attempts, owner=owner, module=module)
