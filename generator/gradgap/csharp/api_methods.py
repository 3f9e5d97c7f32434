"""The public methods of `GradGap.TF`, worded from a function's signature and its op def alone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from gradgap.compiler import ir
from gradgap.compiler.library import Compiled, Layout
from gradgap.compiler.signature import Form, Parameter
from gradgap.csharp import syntax
from gradgap.csharp.api_bodies import body_name
from gradgap.csharp.layout import wrap
from gradgap.csharp.methods import Method
from gradgap.csharp.syntax import doc_text, identifier

_PAGES = "https://www.tensorflow.org/versions/r2.15/api_docs/python/"
_SPARSE = "sparse.SparseTensor"
_TYPES = {
    Form.BOOL: "bool",
    Form.TEXT: "string",
    Form.DTYPE: "TF_DataType",
    Form.INT: "long",
    Form.FLOAT: "double",
    Form.SPARSE: _SPARSE,
}
_CONSTANT_TYPES = {
    "bool": "bool",
    "string": "string",
    "TF_DataType": "type",
    "long": "int",
    "double": "float",
}
_RESULTS = {
    Form.TENSOR: "Tensor",
    Form.TENSORS: "Tensor[]",
    Form.SPARSE: _SPARSE,
    Form.SPARSES: f"{_SPARSE}[]",
}
_NOUNS = {
    Form.NONE: "null",
    Form.BOOL: "a flag",
    Form.TEXT: "a string",
    Form.DTYPE: "a dtype",
    Form.INT: "an integer",
    Form.FLOAT: "a number",
    Form.INTS: "a list of integers",
    Form.FLOATS: "a list of numbers",
    Form.INT_PAIRS: "a list of pairs of integers",
    Form.SPARSE: "a sparse tensor",
    Form.SPARSES: "a list of sparse tensors",
    Form.TENSORS: "a list of tensors",
    Form.TENSOR: "a tensor",
}


@dataclass(frozen=True)
class Exposure:
    names: tuple[str, ...]
    name_at: int | None  # the position of Python's parameter `name`
    remarks: tuple[str, ...] = ()
    allowed: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # a parameter's values or dtypes


def public_methods(function: Compiled, exposure: Exposure) -> Iterator[tuple[str, Method]]:
    """Each with the module that it is in."""
    first, parameters = exposure.names[0], function.signature.parameters
    declared = _with_name(list(_declared(parameters)), "string name = null", exposure)
    passed = _with_name([identifier(each.name) for each in parameters], "name", exposure)
    type_ = f"public static {_result_type(function.layout)}"
    for name in exposure.names:
        *modules, member = name.split(".")[1:]
        link = f'<seealso href="{_PAGES}{name.replace(".", "/")}"/>'
        docs = [f"<summary>Python's <c>{name}</c>.</summary>", *_docs(function, exposure), link]
        *owners, own = map(identifier, first.split(".")[1:])
        body = (
            _body(function, exposure)
            if name == first
            else f"{'.'.join(['TF', *owners, own])}({', '.join(passed)})"
        )
        yield "".join(modules), Method(identifier(member), docs, type_, declared, body)


def _with_name(items: list[str], name: str, exposure: Exposure) -> list[str]:
    at = exposure.name_at
    return items if at is None else [*items[:at], name, *items[at:]]


def _type(parameter: Parameter) -> str:
    forms = [form for form in parameter.forms if form is not Form.NONE]
    type_ = _TYPES.get(forms[0], "object") if len(forms) == 1 else "object"
    return (
        f"{type_}?"
        if Form.NONE in parameter.forms and type_ in _CONSTANT_TYPES and type_ != "string"
        else type_
    )


def _value(value: Any) -> str:
    """A default, as C#."""
    if isinstance(value, list | tuple):
        return f"new[] {{ {', '.join(map(_value, value))} }}" if value else "new int[0]"
    return (
        syntax.literal(value.name, "type")
        if hasattr(value, "as_datatype_enum")
        else syntax.literal(value, "")
    )


def _is_constant(parameter: Parameter) -> bool:
    return _type(parameter).removesuffix("?") in _CONSTANT_TYPES


def _tells_null_from_default(parameter: Parameter) -> bool:
    """Where None means something else than the default."""
    is_plain = isinstance(parameter.default, int | float | str)
    return Form.NONE in parameter.forms and is_plain and not _is_constant(parameter)


def _null_is_default(parameter: Parameter) -> bool:
    return parameter.default is not None and not (
        _is_constant(parameter) or _tells_null_from_default(parameter)
    )


def _declared(parameters: Sequence[Parameter]) -> Iterator[str]:
    for position, parameter in enumerate(parameters):
        type_, name = _type(parameter), identifier(parameter.name)
        default = "null" if _null_is_default(parameter) else _value(parameter.default)
        if parameter.is_variadic or not parameter.has_default:
            yield f"params object[] {name}" if parameter.is_variadic else f"{type_} {name}"
        elif any(map(_tells_null_from_default, parameters[position:])):
            # Only so can an object have a default, and no ordinary optional parameter may come before it.
            cast = (
                f"({type_.rstrip('?')})" if type_.startswith(("long", "double")) and default != "null" else ""
            )
            yield f"[Optional, DefaultParameterValue({cast}{default})] {type_} {name}"
        else:
            yield f"{type_} {name} = {default}"


def _argument(parameter: Parameter, port: ir.Node) -> str:
    value, label = identifier(parameter.name), syntax.string(parameter.name)
    if port.type != ir.ARGUMENT:
        return f"call.Plain({label}, {value})"
    if _null_is_default(parameter):
        return f"call.Required({label}, {value} ?? {_value(parameter.default)})"
    return f"call.{'Optional' if Form.NONE in parameter.forms else 'Required'}({label}, {value})"


def _body(function: Compiled, exposure: Exposure) -> list[str] | str:
    arguments = ", ".join(map(_argument, function.signature.parameters, function.ports))
    head = f"{syntax.string(exposure.names[0])}, {'null' if exposure.name_at is None else 'name'}"
    run = f"ApiCall.Run({head}, call => Bodies.{body_name(function.signature.name)}({arguments}))"
    if len(function.layout) < 2:
        return _part(function.layout[0].form, run) if function.layout else run
    parts, start = [], 0
    for position, part in enumerate(function.layout):
        end = (
            start + part.width
            if part.width
            else -sum(each.width or 0 for each in function.layout[position + 1 :])
        )
        item = f"results[{start}]" if start >= 0 else f"results.At({start})"
        parts.append(
            item
            if part.form is Form.TENSOR
            else _part(part.form, f"results.Between({start}, {end or 'null'})")
        )
        start = end
    return [*wrap(f"var results = {run};"), *wrap(f"return ({', '.join(parts)});")]


def _part(form: Form, tensors: str) -> str:
    return {Form.SPARSE: f"new {_SPARSE}({tensors})", Form.SPARSES: f"{_SPARSE}.Several({tensors})"}.get(
        form, tensors
    )


def _result_type(layout: Layout) -> str:
    if len(layout) < 2:
        return _RESULTS[layout[0].form] if layout else "void"
    return f"({', '.join(f'{_RESULTS[part.form]} {identifier(part.name)}' for part in layout)})"


def _docs(function: Compiled, exposure: Exposure) -> list[str]:
    lines = [
        f'<param name="{each.name}">{doc_text(_described(each, exposure.allowed.get(each.name, ())))}</param>'
        for each in function.signature.parameters
    ]
    lines = _with_name(lines, '<param name="name">The name of the result in a graph.</param>', exposure)
    results = [
        f"<c>{part.name}</c>, {_NOUNS[part.form]}" if part.name else _NOUNS[part.form].capitalize()
        for part in function.layout
    ]
    lines += [f"<returns>{'; '.join(results)}.</returns>"] if results else []
    return lines + [f"<remarks>{doc_text(' '.join(exposure.remarks))}</remarks>"] * bool(exposure.remarks)


def _described(parameter: Parameter, allowed: tuple[str, ...]) -> str:
    forms = [form for form in Form if form in parameter.takes.forms]
    nouns = [_NOUNS[form] for form in forms if form is not Form.NONE]
    if Form.TENSOR in forms:
        nouns[-1] += ", a variable, an array or a number" if len(nouns) == 1 else ""
    nouns += [*map(_value, parameter.takes.choices), *["null"] * (Form.NONE in forms)]
    text = (
        "; or ".join(nouns)
        if "," in "".join(nouns)
        else " or ".join(filter(None, (", ".join(nouns[:-1]), nouns[-1])))
    )
    sentences = [f"{text[0].upper()}{text[1:]}."]
    if allowed:
        subject = "Its dtype" if Form.TENSOR in forms or Form.TENSORS in forms else "It"
        sentences.append(f"{subject} is one of {', '.join(allowed)}.")
    if _null_is_default(parameter):
        sentences.append(f"Null stands for Python's default, {_value(parameter.default)}.")
    return " ".join(sentences)
