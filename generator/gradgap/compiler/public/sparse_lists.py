"""The symbol for a list of sparse tensors of any length."""

from typing import Any

from gradgap.compiler.public.lists import TensorList, for_range
from gradgap.compiler.trace.numbers import Number
from gradgap.compiler.trace.recorder import attr_node, record_op


class SparseList:
    """`parts` has the indices, values and dense shape of one tensor after those of another."""

    def __init__(self, parts: TensorList) -> None:
        self.parts = parts

    @classmethod
    def of(cls, grouped: TensorList, count: Any) -> "SparseList":
        """From the indices of all, then their values, then their dense shapes."""
        return cls(for_range(3 * count, lambda at: grouped[at % 3 * count + at // 3]))

    def unzipped(self) -> list[TensorList]:
        """The indices of all, their values, and their dense shapes."""

        def column(offset: int) -> Any:
            return for_range(Number(self.parts.count_node) // 3, lambda at: self.parts[3 * at + offset])

        return [column(offset) for offset in range(3)]


def all_outputs(op: str, counted_by: str, **arguments: Any) -> TensorList:
    """Of an op with several lists as long as its attribute `counted_by`, which its wrapper would pin."""
    *_, outputs = record_op(op, **(arguments | {counted_by: 1}))
    node = outputs[0].node.args[0]
    operands, attrs = list(node.args), node.tag.attrs
    operands[attrs.index(counted_by) - len(attrs)] = attr_node(arguments[counted_by], "int")
    return TensorList(node.with_args(operands))
