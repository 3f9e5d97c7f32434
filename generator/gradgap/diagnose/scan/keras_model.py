"""A Keras model as a target, whether it comes from a file or from the user's function."""

import inspect
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

from gradgap.diagnose.scan.keras_config import RefusedError, Sanitizer, is_keras_3
from gradgap.diagnose.scan.keras_file import SavedKeras
from gradgap.diagnose.scan.program import Program, Request
from gradgap.diagnose.scan.shapes import Input, candidates, parse_shapes
from gradgap.diagnose.scan.tracing import describe, quietly, trace
from gradgap.errors import GradGapError
from gradgap.sources.tf_private import tf
from gradgap.sources.user_modules import import_user_modules


def from_saved(path: Path, saved: SavedKeras, request: Request) -> Program:
    installed = "3" if is_keras_3() else "2"
    advice = ""
    if saved.keras_version[:2] in ("2.", "3.") and saved.keras_version[0] != installed:
        advice = (
            f" Keras {saved.keras_version[:20]} saved it, and Keras {installed} is installed: "
            "scan it with the Keras that saved it, or export it as a SavedModel."
        )
    try:
        with quietly():
            model = _build(saved.config, Sanitizer(_trusted(request)))
    except Exception as error:
        refusal: BaseException | None = error
        while refusal is not None and not isinstance(refusal, RefusedError):
            refusal = refusal.__cause__ or refusal.__context__  # Keras wraps what a layer raises
        cause: BaseException = error
        while cause.__context__ is not None and "could not be deserialized" in str(cause):
            cause = cause.__context__
        problem = refusal or f"Keras cannot build the model from it ({describe(cause)})."
        raise GradGapError(f"cannot scan {path}: {problem}{advice}") from error
    program = from_model(model, request)
    note = "The loss that it was compiled with is not included. Scan that as file.py:function."
    return replace(program, notes=(*program.notes, note)) if saved.compiled else program


def _trusted(request: Request) -> dict[str, Any]:
    """What the user's own modules define or register."""
    if not request.imports:
        return {}
    defined = {
        name: item
        for module in import_user_modules(request.imports)
        for name, item in vars(module).items()
        if getattr(item, "__module__", None) == module.__name__
        if inspect.isfunction(item) or (inspect.isclass(item) and issubclass(item, tf.keras.layers.Layer))
    }
    return {**defined, **tf.keras.utils.get_custom_objects()}


def _build(config: dict[str, Any], sanitizer: Sanitizer) -> Any:
    if not isinstance(config.get("class_name"), str):
        raise RefusedError("it is corrupt or not a Keras model (its configuration names no class).")
    config = sanitizer.clean(config)
    with tf.keras.utils.custom_object_scope(sanitizer.custom_objects):
        if "module" not in config:
            return tf.keras.layers.deserialize(config, use_legacy_format=True)
        return tf.keras.utils.deserialize_keras_object(config, safe_mode=True)


def from_model(model: Any, request: Request, module: ModuleType | None = None) -> Program:
    """Traces a training step: the model, then the loss that it was compiled with, if any."""
    declared = getattr(model, "inputs", None) or ()
    shapes = parse_shapes(request.shapes)
    structure = getattr(model, "input", None) if len(declared) > 1 else None
    if declared:
        known = [Input(x.name.partition(":")[0], tuple(x.shape), tf.as_dtype(x.dtype).name) for x in declared]
        attempts = candidates([entry.name for entry in known], shapes, known)
    else:
        names = [given.name or "input" + f"_{i}" * bool(i) for i, given in enumerate(shapes)] or ["input"]
        attempts = candidates(names, shapes, _built_with(model))
    loss = getattr(model, "loss", None)

    def step(*inputs: Any) -> Any:
        given: Any = inputs[0] if len(inputs) == 1 else list(inputs)
        if isinstance(structure, dict):
            given = tf.nest.pack_sequence_as(structure, given)
        outputs = model(given, training=True)
        return [_losses(model, loss, outputs), list(model.losses)] if loss else outputs

    program = trace("Keras model", step, attempts, owner=model, module=module)
    note = "The loss that it was compiled with is included."
    return replace(program, notes=(*program.notes, note)) if loss else program


def _built_with(model: Any) -> list[Input] | None:
    shape = (model.get_build_config() or {}).get("input_shape")
    if isinstance(shape, list | tuple) and all(size is None or isinstance(size, int) for size in shape):
        return [Input("input", tuple(shape), "float32")]
    return None


def _losses(model: Any, loss: Any, outputs: Any) -> list[Any]:
    flat = tf.nest.flatten(outputs)
    if isinstance(loss, dict):
        named = outputs if isinstance(outputs, dict) else dict(zip(model.output_names, flat, strict=True))
        pairs = [(loss.get(name), output) for name, output in named.items()]
    else:
        losses = list(loss) if isinstance(loss, list | tuple) else [loss] * len(flat)
        pairs = list(zip(losses, flat, strict=True))
    return [_loss(tf.keras.losses.get(entry), output) for entry, output in pairs if entry is not None]


def _loss(function: Any, output: Any) -> Any:
    try:
        return function(tf.compat.v1.placeholder(output.dtype, output.shape, "y_true"), output)
    except (ValueError, TypeError):  # it takes class numbers
        return function(tf.compat.v1.placeholder("int32", output.shape[:-1], "y_true"), output)
