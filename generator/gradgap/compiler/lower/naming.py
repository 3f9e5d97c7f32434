"""Names for locals: Python's own where it had one, else from what the value is made of."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, count

from gradgap.compiler import ir
from gradgap.compiler.ir import Hint, Kind, Node
from gradgap.model.op_def import OpDef

_LONGEST = 30
# For an operation: what its result is called, and the word between its operands if it has one.
_WORDS = {
    "AddV2": ("sum", "plus"),
    "+": ("sum", "plus"),
    "Sub": ("difference", "minus"),
    "-": ("difference", "minus"),
    **dict.fromkeys(("Mul", "*", "MatMul", "BatchMatMulV2", "SparseMatMul"), ("product", "times")),
    **dict.fromkeys(("RealDiv", "FloorDiv", "/", "//"), ("quotient", "over")),
    "FloorMod": ("wrapped", "mod"),
    "and": ("both", "and"),
    "or": ("either", "or"),
    "not": ("negated", ""),
    "Neg": ("negated", ""),
    "ExpandDims": ("expanded", ""),
    "Pack": ("packed", ""),
    "BroadcastGradientArgs": ("broadcast_axes", ""),
    "CSRSparseMatrixToSparseTensor": ("entries", ""),
    "require": ("checked", ""),
    "Sum": ("total", ""),
    "BroadcastTo": ("broadcast", ""),
    "unbroadcast": ("reduced", ""),
    "Square": ("squared", ""),
    "StridedSlice": ("part", ""),
    "Reshape": ("reshaped", ""),
    "ConcatV2": ("joined", "and"),
    **dict.fromkeys(("Select", "SelectV2"), ("selected", "")),
    **dict.fromkeys(("GatherV2", "GatherNd"), ("gathered", "at")),
    **dict.fromkeys(("Transpose", "matrix_transpose"), ("transposed", "")),
    "static_rank": ("rank", ""),
    "static_size": ("size", ""),
    "split": ("parts", ""),
    "keep": ("kept", ""),
    "common_dtype": ("dtype", ""),
}
_BY_TYPE = {
    "bool": "condition",
    "type": "dtype",
    "string": "text",
    "list(int)": "values",
    ir.TENSORS: "results",
}
# These read well after the name of what they are taken of.
_OF_ONE_VALUE = (
    *("shape", "rank", "size", "length", "dtype", "conj", "cast", "part", "parts", "entries", "checked"),
    *("reshaped", "expanded", "transposed", "squared", "negated"),
)
_ORDINALS = {0: "first", 1: "second", 2: "third", 3: "fourth", -1: "last", -2: "second_last"}


def snake_case(name: str) -> str:
    """Conv2DBackpropInput becomes conv2d_backprop_input."""
    name = re.sub(r"(?<=\d)D", "d", name)
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def unique(wanted: Iterator[str], taken: Collection[str]) -> str:
    """The first of some names that is free, or else the first with a number. Names are lower-case ASCII."""
    cleaned = (
        re.sub(r"^(unused_|[_\d]+)", "", re.sub(r"[^a-z0-9]+", "_", snake_case(each))) for each in wanted
    )
    names = [name for name in cleaned if name]
    names = [name for name in names if len(name) <= _LONGEST] or names[:1] or ["value"]
    numbered = (f"{names[0]}{'_' * names[0][-1].isdigit()}{number}" for number in count(2))
    return next(name for name in chain(names, numbered) if name not in taken)


@dataclass(frozen=True)
class Namer:
    hints: Mapping[Node, Hint]
    forward: OpDef | None
    op_defs: Mapping[str, OpDef]
    results: Mapping[Node, str] = field(default_factory=dict)  # the input that a node is the gradient of

    @property
    def forward_ports(self) -> list[Node]:
        sides = (("input", self.forward.inputs), ("output", self.forward.outputs)) if self.forward else ()
        return [
            ir.make(Kind.PORT, ir.TENSORS if arg.length_attr else ir.TENSOR, (role, arg.name))
            for role, args in sides
            for arg in args
        ]

    def is_only_gradient(self, port: Node) -> bool:
        return self.forward is not None and len(self.forward.outputs) == 1 and port.type == ir.TENSOR

    def is_named(self, node: Node) -> bool:
        return bool(node in self.hints and self.hints[node].name)

    def name(self, node: Node, locals_: Mapping[Node, Node], taken: Collection[str]) -> str:
        return unique(self._candidates(node, locals_), taken)

    def _candidates(self, node: Node, locals_: Mapping[Node, Node]) -> Iterator[str]:
        if node.kind is Kind.PORT:
            role, name = node.tag
            yield name if role != "grad" else "grad" if self.is_only_gradient(node) else f"{name}_grad"
            yield f"{role}_{name}"
            return
        if node in self.results:
            yield f"grad_{self.results[node]}"
        if self.is_named(node):
            yield self.hints[node].name
        if node.kind is Kind.SELECT and node.holds_tensors:
            for side in node.args[1:]:
                if side not in locals_ and side.args:
                    yield from self._candidates(side, locals_)
        noun, joint = self._words(node)
        if self.is_named(node):
            yield f"{self.hints[node].name}_{noun}"
        yield from self._descriptions(node, locals_)
        operands = list(dict.fromkeys(filter(None, (_stem(arg, locals_) for arg in _operands(node)))))
        if joint and len(operands) > 1 and all(arg in locals_ for arg in node.args[:2]):
            yield f"{operands[0]}_{joint}_{operands[1]}"
        if noun.lower() in _OF_ONE_VALUE and node.args[0] in locals_:
            yield f"{operands[0]}_{noun}"
        yield noun
        operands += [self._words(arg)[0] for arg in _operands(node) if arg.runs_ops]
        yield from (f"{each}_{noun}" for each in operands if not each.endswith(noun))

    def _descriptions(self, node: Node, locals_: Mapping[Node, Node]) -> Iterator[str]:
        """Names for the kinds of value whose operation says little."""
        first = _stem(node.args[0], locals_) if node.args else ""
        if node.kind is Kind.ATTR:
            yield from (node.tag, f"{node.tag}_attr")
        elif node.kind is Kind.PRIMITIVE and node.tag.startswith("as_") and first:
            noun = {ir.TENSOR: "tensor", ir.TENSORS: "tensors"}.get(node.type, "value")
            yield from (noun if first.endswith(noun) else f"{first}_{noun}", f"{first}_converted")
        elif node.is_primitive("dtype") and first.endswith("_tensor"):
            yield f"{first.removesuffix('_tensor')}_dtype"
        elif node.kind is Kind.CONSTANT and first:
            yield f"{first}_tensor"
        elif node.kind is Kind.HELPER and node.tag == "unbroadcast" and node.args[1] in locals_:
            yield f"{locals_[node.args[1]].tag}_grad"
        elif node.kind is Kind.ITEM and node.args[0].kind is Kind.OP and node.args[1].kind is Kind.LITERAL:
            outputs = self.op_defs[node.args[0].tag.name].outputs
            name = outputs[min(node.args[1].tag, len(outputs) - 1)].name
            yield from (name, f"{first}_{name}")
        elif node.kind is Kind.ITEM or (node.kind is Kind.HELPER and node.tag == "item"):
            if node.args[1].kind is Kind.LITERAL and node.args[1].tag in _ORDINALS:
                yield f"{first}_{_ORDINALS[node.args[1].tag]}"
            elif index := _stem(node.args[1], locals_):
                yield f"{first}_at_{index}"
        elif node.is_primitive("find") and node.args[1].kind is Kind.LITERAL:
            yield f"{node.args[1].tag}_position" if node.args[1].tag.isalpha() else f"{first}_position"
        elif node.kind is Kind.SELECT and not node.holds_tensors and node.type != "type":
            yield f"chosen_{locals_[node.args[2]].tag}" if node.args[2] in locals_ else f"by_{first}"
        elif node.kind is Kind.ONE_OF:
            is_complex = all(str(value).startswith("complex") for value in node.tag)
            yield (
                "is_complex"
                if is_complex
                else f"is_{node.tag[0]}"
                if len(node.tag) == 1
                else f"{first}_matches"
            )

    def _words(self, node: Node) -> tuple[str, str]:
        if node.kind is Kind.CONSTANT:
            return "scalar" if node.tag == () else "matrix" if node.tag else "vector", ""
        if node.is_primitive("+") and node.type == "string":
            return "text", "and"
        if node.kind is Kind.SLICE:
            return "part", ""
        if node.kind is Kind.MAP and node.args[1] is ir.NULL:
            return "nulls", ""
        if node.kind is Kind.MAP and node.args[1].runs_ops:
            return f"{self._words(node.args[1])[0]}_list", ""
        if node.kind is Kind.FUNCTION:
            return node.tag.name.rpartition(".")[2].partition("#")[0].strip("_"), ""
        if node.is_primitive("as_tensor", "as_tensor_like"):
            return "tensor", ""
        operation = node.tag.name if node.kind is Kind.OP else node.tag if isinstance(node.tag, str) else ""
        operation = operation.partition("#")[0].strip("_") if node.kind is Kind.CALL else operation
        if operation in _WORDS:
            return _WORDS[operation]
        if operation.isidentifier():
            return re.sub(r"V\d$", "", operation), ""
        return _BY_TYPE.get(node.type, "chosen" if node.kind is Kind.SELECT else "value"), ""


def _operands(node: Node) -> list[Node]:
    args = [each for arg in node.args for each in (arg.args if arg.kind is Kind.LIST else [arg])]
    return [arg for arg in args if arg.holds_tensors and arg.kind is not Kind.CONSTANT] or args


def _stem(node: Node, locals_: Mapping[Node, Node]) -> str:
    """The name of the first variable in an expression."""
    if node in locals_:
        return str(locals_[node].tag)
    if node.kind in (Kind.ATTR, Kind.PORT):
        return str(node.tag) if node.kind is Kind.ATTR else "grad"
    return next(filter(None, (_stem(arg, locals_) for arg in _operands(node))), "")
