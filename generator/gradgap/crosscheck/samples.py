"""The first inputs for an op: the user's examples, the table's cases, or guesses. It needs numpy only."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gradgap.cases import cases_for
from gradgap.cases.builder import Input, Op, Program, build_case
from gradgap.errors import GradGapError
from gradgap.model.case import Case
from gradgap.model.op_def import INEXACT, Arg, Attr, OpDef
from gradgap.user_gradients import Example

_GUESSES = 400


def given_samples(op_def: OpDef, examples: Sequence[Example]) -> Iterator[Case]:
    """In each, the op is the last step."""
    for example in examples:
        if len(example.inputs) != len(op_def.inputs) or example.attrs.keys() - op_def.argument_names:
            inputs, attrs = (", ".join(x.name for x in xs) for xs in (op_def.inputs, op_def.explicit_attrs))
            raise GradGapError(
                f"an example does not fit {op_def.name}, which takes the inputs ({inputs}) by position "
                f"and the attributes ({attrs}) by name."
            )
        inputs_ = [
            tuple(_as_input(each, arg) for each in value) if arg.length_attr else _as_input(value, arg)
            for arg, value in zip(op_def.inputs, example.inputs, strict=True)
        ]
        yield _case(op_def, inputs_, dict(example.attrs))
    for case in cases_for(op_def):
        steps = [index for index, step in enumerate(case.steps) if step.op == op_def.name]
        if steps and case.order == 1 and not case.graph_only and not any(s.functions for s in case.steps):
            yield replace(case, steps=case.steps[: steps[-1] + 1], setup=0)


def _as_input(value: Any, arg: Arg) -> Input:
    """Python's numbers get the dtypes that TensorFlow gives them."""
    array = np.asarray(value)
    natural = {"f": "float32", "i": "int32"}.get(array.dtype.kind)
    return Input(array if hasattr(value, "dtype") else array.astype(arg.dtype or natural or array.dtype))


def _case(op_def: OpDef, inputs: Sequence[Any], attrs: dict[str, Any]) -> Case:
    return build_case(op_def.name, "sample", Program(Op(op_def.name)(*inputs, **attrs)))


def guessed_samples(op_def: OpDef) -> Iterator[Case]:
    """For an op that takes none of the others. It will refuse most of these too."""
    rng = np.random.default_rng(0)
    needed = [attr for attr in op_def.attrs if not attr.has_default or "type" in attr.type]
    if any(arg.is_ref or arg.type_list_attr for arg in op_def.inputs):
        return
    for _ in range(_GUESSES):
        side, rank = int(rng.integers(2, 4)), int(rng.choice([1, 2, 2, 3, 4, 4, 5]))
        attrs = {attr.name: _guess_attr(attr, rank, rng) for attr in needed}
        inputs: list[Any] = []
        for arg in op_def.inputs:
            dtype = arg.dtype or attrs[arg.type_attr]
            if dtype not in INEXACT and not dtype.startswith(("int", "uint", "bool")):
                return
            count = attrs.get(arg.number_attr, 1)
            group = tuple(_guess_input(dtype, side, rank, rng, is_first=not inputs) for _ in range(count))
            inputs.append(group if arg.number_attr else group[0])
        yield _case(op_def, inputs, {a.name: attrs[a.name] for a in op_def.explicit_attrs if a.name in attrs})


def _guess_input(dtype: str, side: int, rank: int, rng: np.random.Generator, is_first: bool) -> Input:
    if dtype in INEXACT:
        own_rank = rank if is_first or rng.random() < 0.5 else rng.integers(0, rank + 1)
        return Input(np.asarray(rng.uniform(0.25, 1.5, [side] * own_rank)).astype(dtype))
    shapes: list[list[int]] = [[], [side], [rank], [2], [3], [rank, 2], [side, 1], [side] * rank]
    shape = shapes[rng.integers(len(shapes))]
    values = np.sort(rng.integers(0, side, shape), axis=None) if rng.random() < 0.5 else np.full(shape, side)
    return Input(np.reshape(values, shape).astype(dtype))


def _guess_attr(attr: Attr, rank: int, rng: np.random.Generator) -> Any:
    if attr.type == "type":
        return (
            attr.default
            or next((t for t in ("float32", "int32") if t in attr.allowed), None)
            or (attr.allowed[0] if attr.allowed else "float32")
        )
    if attr.type == "list(int)":
        return [int(rng.integers(1, 3)) if 0 < axis < rank - 1 else 1 for axis in range(rank)]
    if attr.type == "string":
        return attr.allowed[rng.integers(len(attr.allowed))] if attr.allowed else ""
    simple = {"int": max(attr.minimum or 0, int(rng.integers(0, 3))), "float": 0.75, "bool": False}
    return [] if attr.type.startswith("list(") else simple.get(attr.type)
