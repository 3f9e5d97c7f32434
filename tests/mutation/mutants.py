"""Small, plausible faults in compiled gradients."""

from dataclasses import dataclass, replace

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind
from gradgap.compiler.library import Gradient
from gradgap.model.op_def import COMPLEXES

# The positions of two operands whose order matters.
ORDERED = {
    **dict.fromkeys(
        ["Sub", "RealDiv", "Div", "DivNoNan", "FloorDiv", "Pow", "Xlogy", "Xdivy", "Xlog1py"], (0, 1)
    ),
    **dict.fromkeys(
        ["MatMul", "BatchMatMulV2", "Cross", "Complex", "Less", "Greater", "GreaterEqual"], (0, 1)
    ),
    **dict.fromkeys(
        ["EluGrad", "SeluGrad", "TanhGrad", "SigmoidGrad", "ReciprocalGrad", "RsqrtGrad"], (0, 1)
    ),
    **dict.fromkeys(["Select", "SelectV2"], (1, 2)),
}
# Of each kind, so that the few very long gradients do not outweigh the rest.
MOST_PER_OP = 2


@dataclass(frozen=True)
class Mutant:
    kind: str
    site: str
    gradient: Gradient

    def __str__(self):
        return f"{self.gradient.op}: {self.kind} ({self.site})"


def mutants_of(gradient):
    for kind, mutate in KINDS.items():
        changes = list(mutate(gradient))
        # From both ends of the function.
        for number, (site, old, new) in list(enumerate(changes, 1))[:: max(1, len(changes) - 1)][
            :MOST_PER_OP
        ]:
            program = gradient.program.rewrite(lambda node, old=old, new=new: new if node is old else node)
            yield Mutant(
                kind,
                f"{site} {number}" if len(changes) > 1 and kind != "ignored attribute" else site,
                replace(gradient, program=program),
            )


def nodes(gradient):
    return ir.walk(gradient.program.result) if gradient.program.result else ()


def is_helper(node, name):
    return node.kind is Kind.HELPER and node.tag == name


def flipped_signs(gradient):
    result = gradient.program.result
    if result is not None and result.kind is Kind.LIST and len(result.args) == len(gradient.op_def.inputs):
        for position, (arg, grad) in enumerate(zip(gradient.op_def.inputs, result.args, strict=True)):
            is_zeros = grad.kind is Kind.OP and grad.tag.name == "ZerosLike"
            if (
                can_be(gradient.op_def, arg, ("float32", "complex64"))
                and grad.type == ir.TENSOR
                and grad is not ir.NULL
                and not is_zeros
            ):
                negated = ir.make(Kind.OP, ir.TENSOR, ir.OpTag("Neg", ()), grad)
                yield (
                    arg.name,
                    result,
                    result.with_args(
                        negated if i == position else each for i, each in enumerate(result.args)
                    ),
                )
    for node in nodes(gradient):
        if node.kind is Kind.OP and node.tag.name == "Neg":
            yield "Neg", node, node.args[0]


def swapped_operands(gradient):
    for node in nodes(gradient):
        if node.kind is Kind.OP and node.tag.name in ORDERED:
            args, (first, second) = list(node.args), ORDERED[node.tag.name]
            args[first], args[second] = args[second], args[first]
            if args[first] is not args[second]:
                yield node.tag.name, node, node.with_args(args)


def dropped_unbroadcasts(gradient):
    return (("Unbroadcast", node, node.args[0]) for node in nodes(gradient) if is_helper(node, "unbroadcast"))


def dropped_conjugates(gradient):
    # Without complex inputs the mutant would be the same program.
    if any(can_be(gradient.op_def, arg, COMPLEXES) for arg in gradient.op_def.inputs):
        yield from (("Conj", node, node.args[0]) for node in nodes(gradient) if is_helper(node, "conj"))


def ignored_attributes(gradient):
    for node in nodes(gradient):
        attr = gradient.op_def.attr(node.tag) if node.kind is Kind.ATTR else None
        if attr and attr.has_default:
            if attr.name == "keep_dims":
                # Taken as false it reshapes to the shape that is there already, which is no fault.
                yield attr.name, node, ir.TRUE
            elif attr.type.startswith("list("):
                items = (ir.literal(each, ir.element_type(attr.type)) for each in attr.default)
                yield attr.name, node, ir.make(Kind.LIST, attr.type, None, *items)
            else:
                yield attr.name, node, ir.literal(attr.default, attr.type)


def can_be(op_def, arg, dtypes):
    allowed = [arg.dtype] if arg.dtype else op_def.attr(arg.type_attr or arg.type_list_attr).allowed or dtypes
    return any(dtype in dtypes for dtype in allowed)


KINDS = {
    "flipped sign": flipped_signs,
    "swapped operands": swapped_operands,
    "dropped un-broadcast": dropped_unbroadcasts,
    "dropped conjugate": dropped_conjugates,
    "ignored attribute": ignored_attributes,
}
