"""Names for C# locals: Python's own where it had one, else from the op def."""

from collections.abc import Mapping
from dataclasses import dataclass

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node
from gradgap.model.op_def import OpDef

_OF_ONE_VALUE = (
    "shape",
    "rank",
    "size",
    "conj",
    "cast",
    "length",
    "transposed",
    "part",
    "squared",
    "expanded",
    "item",
    "head",
    "tail",
)
_NOUNS = {
    "AddV2": "sum",
    "Sub": "difference",
    "Mul": "product",
    "BatchMatMulV2": "product",
    "RealDiv": "quotient",
    "ExpandDims": "expanded",
    "Pack": "packed",
    "BroadcastGradientArgs": "broadcast_axes",
    "require": "checked_grad",
    "Sum": "total",
    "BroadcastTo": "broadcast",
    "unbroadcast": "reduced",
    "Square": "squared",
    "StridedSlice": "part",
    "Reshape": "reshaped",
    "ConcatV2": "joined",
    "SelectV2": "selected",
    "GatherV2": "gathered",
    "matrix_transpose": "transposed",
    "bool": "condition",
    "type": "dtype",
    "string": "text",
    "list(int)": "values",
    ir.TENSORS: "results",
}


@dataclass(frozen=True)
class Namer:
    hints: Mapping[Node, str]
    forward: OpDef | None
    op_defs: Mapping[str, OpDef]
    variables: Mapping[Node, str]

    def suggest(self, node: Node) -> str:
        if node.kind is Kind.PORT:
            role, name = node.tag
            is_only = self.forward is not None and len(self.forward.outputs) == 1 and node.type == ir.TENSOR
            return str(name) if role != "grad" else "grad" if is_only else f"{name}_grad"
        hint = self.hints.get(node)
        if hint is not None and (hint not in self.variables.values() or node.kind is not Kind.HELPER):
            return hint
        if node.kind is Kind.ATTR:
            return str(node.tag)
        if node.kind is Kind.CONSTANT:
            is_attr = node.args[0].kind is Kind.ATTR
            return f"{node.args[0].tag}_tensor" if is_attr else "scalar" if node.tag == () else "vector"
        if node.kind is Kind.SELECT:
            return self.suggest(node.args[1]) if node.holds_tensors else _NOUNS.get(node.type, "setting")
        if node.kind is Kind.ITEM and node.args[0].kind is Kind.OP and node.args[1].kind is Kind.LITERAL:
            outputs = self.op_defs[node.args[0].tag.name].outputs
            return outputs[min(node.args[1].tag, len(outputs) - 1)].name
        operation = node.tag.name if node.kind is Kind.OP else node.tag if isinstance(node.tag, str) else ""
        noun = _NOUNS.get(operation) or (
            operation if operation.isidentifier() else _NOUNS.get(node.type, "value")
        )
        if noun.lower() in _OF_ONE_VALUE and (owner := self.variables.get(node.args[0])):
            return f"{owner.lstrip('@')}_{noun}"
        return noun
