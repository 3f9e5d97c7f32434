"""Records a raw op. Every TensorFlow function ends here while a gradient is traced."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node
from gradgap.compiler.trace.callers import innermost_gradient_frame, traced, view
from gradgap.compiler.trace.constants import convert, shared_dtype
from gradgap.compiler.trace.numbers import Number, number_node
from gradgap.compiler.trace.paths import Unsupported, current
from gradgap.compiler.trace.sequences import string_node
from gradgap.compiler.trace.symbols import is_symbol
from gradgap.compiler.trace.target import Target
from gradgap.compiler.trace.tensors import TracedTensor, dtype_node, note_calls, note_names
from gradgap.model.op_def import Arg, Attr, OpDef
from gradgap.sources.tf_private import tf

target: ContextVar[Target] = ContextVar("target")

# Told of every op: (op name, inputs, outputs, attribute values).
Listener = Callable[[str, list[TracedTensor], list[TracedTensor], dict[str, Any]], None]
listeners: list[Listener] = []

_READ_AS = {"int": "as_int", "float": "as_float", "bool": "as_bool", "string": "as_text"}
_READ_ONLY = ("VariableShape", "ReadVariableOp")


def record_op(op_name: str, name: Any = None, **keywords: Any) -> tuple[None, bool, None, list[TracedTensor]]:
    """Stands in for op_def_library._apply_op_helper."""
    if frame := innermost_gradient_frame():
        traced().frames[frame] = None
        note_names(frame)
    if op_name == "NoOp":
        return None, False, None, []
    if "PyFunc" in op_name:
        raise Unsupported("it calls back into Python")
    op_def = target.get().require_op(op_name)
    # A wrapper spells a name that Python reserves with a trailing underscore.
    names = op_def.argument_names
    given = {key if key in names else key.removesuffix("_"): value for key, value in keywords.items()}
    if not op_def.outputs or any(arg.is_ref for arg in op_def.inputs):
        raise Unsupported(f"it runs {op_name} for its side effect")
    inferred: dict[str, Any] = {}
    inputs = _convert_inputs(op_def, given, inferred)
    for key in given.keys() - names:
        target.get().require_droppable(op_name, key, given[key])
    values = {attr.name: _given_or_default(attr, given) for attr in op_def.explicit_attrs}
    attrs = {attr.name: attr_node(values[attr.name], attr.type) for attr in op_def.explicit_attrs}
    current().ops += 1
    serial = 0
    if op_def.is_stateful and op_name not in _READ_ONLY:
        serial = current().stateful_ops = current().stateful_ops + 1
    is_single = len(op_def.outputs) == 1 and not op_def.outputs[0].length_attr
    args = [ir.list_of(t.node for t in each) if type(each) is list else each.node for each in inputs]
    tag = ir.OpTag(op_name, tuple(attrs), serial)
    node = ir.make(Kind.OP, ir.TENSOR if is_single else ir.TENSORS, tag, *args, *attrs.values())
    note_calls(node, frame)
    only, settings = op_def.outputs[0], values | inferred
    if (
        len(op_def.outputs) == 1
        and is_symbol(count := settings.get(only.length_attr, 0))
        and (shown := view())
    ):
        dtype = None if only.type_list_attr else dtype_node(only.dtype or settings[only.type_attr])
        return None, op_def.is_stateful, None, shown.tensor_list(node, dtype, count.node)
    dtypes = [dtype for arg in op_def.outputs for dtype in _output_dtypes(arg, settings)]
    outputs = [TracedTensor(node if is_single else ir.item(node, i), dtype) for i, dtype in enumerate(dtypes)]
    for listener in listeners:
        flat = [tensor for each in inputs for tensor in (each if isinstance(each, list) else [each])]
        listener(op_name, flat, outputs, settings)
    return None, op_def.is_stateful, None, outputs


def _given_or_default(attr: Attr, given: dict[str, Any]) -> Any:
    value = given.get(attr.name)
    if value is None and not attr.has_default:
        raise TypeError(f"attribute {attr.name} is required")
    return attr.default if value is None else value


def _convert_inputs(op_def: OpDef, given: dict[str, Any], inferred: dict[str, Any]) -> list[Any]:
    for name in dict.fromkeys(arg.type_attr for arg in op_def.inputs if arg.type_attr):
        values, attr = [given[arg.name] for arg in op_def.inputs if arg.type_attr == name], op_def.attr(name)
        # A lone number takes the attribute's default.
        is_open = (
            len(values) == 1
            and type(values[0]) is TracedTensor
            and values[0].argument
            and attr
            and attr.default
        )
        if not is_open and (dtype := shared_dtype(values)) is not None:
            is_hinted = attr and attr.default and dtype.is_primitive("common_dtype")
            hints = [dtype_node(attr.default)] if attr and is_hinted else []
            inferred[name] = dtype.with_args([*hints, *dtype.args])
    inputs: list[Any] = []
    for arg in op_def.inputs:
        if arg.length_attr and is_symbol(whole := given[arg.name]) and whole.node.type == ir.TENSORS:
            inferred[arg.length_attr] = Number(whole.count_node)
            inputs.append(whole)
            continue
        if not arg.length_attr:
            inputs.append(_convert_input(op_def, arg, given[arg.name], inferred))
            continue
        tensors = [_convert_input(op_def, arg, value, inferred) for value in given[arg.name]]
        inferred[arg.length_attr] = len(tensors) if arg.number_attr else [t.dtype_node for t in tensors]
        inputs.append(tensors)
    return inputs


def _convert_input(op_def: OpDef, arg: Arg, value: Any, inferred: dict[str, Any]) -> TracedTensor:
    attr = op_def.attr(arg.type_attr)
    dtype = dtype_node(arg.dtype) if arg.dtype else inferred.get(arg.type_attr)
    tensor = convert(value, dtype, preferred_dtype=attr.default if attr else None)
    if attr:
        inferred.setdefault(attr.name, tensor.dtype_node)
    return tensor


def _output_dtypes(arg: Arg, attrs: dict[str, Any]) -> list[Node]:
    if arg.type_list_attr:
        return [dtype_node(dtype) for dtype in attrs[arg.type_list_attr]]
    count = int(attrs[arg.number_attr]) if arg.number_attr else 1
    return [dtype_node(arg.dtype or attrs[arg.type_attr])] * count


def attr_node(value: Any, type_: str) -> Node:
    if type(value) is TracedTensor and value.argument and type_ in _READ_AS:
        return ir.primitive(_READ_AS[type_], type_, value.argument)
    if type_ == "shape":
        return _shape_node(value)
    if is_symbol(value) and value.node.type.startswith("list("):
        whole: Node = value.node
        return whole
    if type_.startswith("list("):
        items: Sequence[Any] = value
        return ir.list_of((attr_node(each, ir.element_type(type_)) for each in items), type_)
    if type_ == "string" and isinstance(value, str | bytes):
        return string_node(value)
    if type_ == "type":
        return dtype_node(value)
    if type_ == "bool" and isinstance(value, bool | np.bool_):
        value = bool(value)
        return ir.literal(value, "bool")
    if type_ in ("int", "float") and (number := number_node(value)):
        if number.kind is Kind.LITERAL:
            return ir.literal(int(value) if type_ == "int" else float(value), type_)
        return number if type_ in (number.type, "float") else ir.primitive("int", "int", number)
    if type_ in ("func", "tensor"):
        raise Unsupported(f"it passes a {'function' if type_ == 'func' else 'tensor'} as an attribute")
    raise TypeError(f"expected {type_} for an attribute, not {type(value).__name__}")


def _shape_node(value: Any) -> Node:
    if not is_symbol(value) and (value is None or isinstance(value, tf.TensorShape)):
        if value is None or value.rank is None:
            return ir.literal(None, "shape")
        value = value.as_list()
    if is_symbol(value) and value.node.tag == "dimensions":
        shape: Node = value.node.args[0]
        return shape
    dims = value if is_symbol(value) else [-1 if size is None else size for size in value]
    return ir.primitive("shape", "shape", attr_node(dims, "list(int)"))
