"""Each pass over the IR, before and after."""

import pytest

from gradgap.compiler import interpret, ir
from gradgap.compiler.ir import Hint, Kind, Program
from gradgap.compiler.ir.fold import evaluate
from gradgap.compiler.ir.forks import OTHER, Fork
from gradgap.compiler.ir.refusals import as_leaves, name_subjects
from gradgap.compiler.ir.slices import as_slice
from gradgap.compiler.lower.arithmetic import bare_numbers
from gradgap.compiler.lower.needs import skip_unneeded
from gradgap.compiler.lower.outlining import Outliner
from gradgap.compiler.passes.branches import narrow_branches
from gradgap.compiler.passes.merge import merge
from gradgap.compiler.passes.simplify import simplify
from gradgap.compiler.trace.paths import refuse
from gradgap.csharp.primitives import FORMS, INFIX
from tests.compiler.build import (
    GRAD,
    MUL,
    OP_DEFS,
    A,
    B,
    N,
    X,
    Y,
    assert_shows,
    chain,
    grads,
    guard,
    op,
    returning,
    scalar,
    vector,
)


def rank(tensor):
    return ir.length(ir.primitive("static_shape", "list(int)", tensor))


def test_the_primitives_are_a_closed_list_that_csharp_and_the_interpreter_cover():
    with pytest.raises(NotImplementedError, match="'gamma' is not a primitive"):
        ir.primitive("gamma", "float", N)
    assert {*FORMS, *INFIX, "is_unused"} == ir.PRIMITIVES | ir.SIGNATURE_PRIMITIVES | ir.LOWERED_PRIMITIVES
    assert {*interpret.PRIMITIVES, "and", "or", "executing_eagerly"} >= ir.PRIMITIVES


def test_the_printer_writes_a_shared_op_once():
    shared = op("Cumsum", X, scalar(0), reverse=A)
    program = Program((guard(ir.one_of(N, [1, 2])),), grads(op("Mul", shared, shared), ir.NULL))
    assert_shows(
        program,
        """
        %0 = Cumsum(input.x, constant(0, int32), reverse=attr.a)
        %1 = Mul(%0, %0)
        guard (attr.n in [1, 2]): 'no'
        return [%1, None]
        """,
    )


def test_fold_evaluates_what_is_known_and_no_more():
    total = ir.primitive("+", "int", ir.primitive("*", "int", N, ir.integer(2)), rank(X))
    assert_shows(evaluate(total, {N: 3}), "return (6 + length(static_shape(input.x)))")
    assert evaluate(ir.primitive("//", "int", N, ir.integer(0)), {N: 3}).kind is Kind.PRIMITIVE


def test_fold_tells_a_rank_without_running_the_op():
    assert evaluate(rank(op("MatrixInverse", op("Reshape", X, vector(-1, 3, 3)))), {}) is ir.integer(3)
    is_matrix = ir.primitive("==", "bool", rank(op("ExpandDims", X, scalar(0))), ir.integer(2))
    assert_shows(evaluate(is_matrix, {}), "return (length(static_shape(input.x)) == 1)")


def test_merge_puts_the_attribute_back_where_paths_differ_only_in_it():
    paths = {n: returning(op("Pack", grads(X, Y), axis=n)) for n in (0, 1)} | {OTHER: refuse("no")}
    assert_shows(
        merge(Fork(N, paths), {}),
        """
        %0 = Pack([input.x, input.y], axis=attr.n)
        guard not((attr.n in [0, 1])): 'no'
        return [%0]
        """,
    )


def test_merge_leaves_a_refusal_in_place_when_an_op_decides_it():
    result = op("Where", X)
    merged = merge(Fork(rank(result), {2: returning(result), OTHER: refuse("no")}), {})
    assert_shows(
        merged,
        """
        %0 = Where(input.x)
        %1 = select((length(static_shape(%0)) in [2]), [%0], refusal('no'))
        return %1
        """,
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (op("Neg", op("Identity", X)), "Neg(input.x)"),
        (op("Range", scalar(0), op("Rank", X), scalar(1)), "all_axes(input.x)"),
        (op("Range", op("Sub", op("Rank", X), scalar(1)), scalar(-1), scalar(-1)), "reversed_axes(input.x)"),
        (op("Fill", op("Reshape", op("Shape", X), vector(-1)), scalar(1)), "ones_like(input.x, int32)"),
        (op("Fill", op("Reshape", X, vector(-1)), scalar(0)), "zeros(input.x, int32)"),
        (op("StridedSlice", X, vector(-1), vector(0), vector(1), shrink_axis_mask=1), "item(input.x, -1)"),
    ],
)
def test_simplify_finds_a_helper(before, after):
    assert_shows(simplify(Program((), before)), f"%0 = {after}\nreturn %0")


@pytest.mark.parametrize(
    ("operands", "masks", "notation"),
    [
        (((1,), (0,), (1,)), {"end_mask": 1}, "1:"),
        (
            ((0, 0, 0), (0, 0, N), (1, 1, 1)),
            {"ellipsis_mask": 1, "new_axis_mask": 2, "begin_mask": 4},
            "..., None, :attr.n",
        ),
        (((0, 2), (0, 3), (-1, 1)), {"begin_mask": 1, "end_mask": 1, "shrink_axis_mask": 2}, "::-1, 2"),
    ],
)
def test_a_strided_slice_is_a_slice(operands, masks, notation):
    before = op("StridedSlice", X, *(vector(*each) for each in operands), **masks)
    assert_shows(as_slice(before), f"%0 = input.x[{notation}]\nreturn %0")


def test_a_strided_slice_that_python_cannot_write_stays():
    assert as_slice(op("StridedSlice", X, Y, vector(0), vector(1))) is None
    assert as_slice(op("StridedSlice", X, vector(0), vector(0), vector(1), begin_mask=N)) is None
    assert as_slice(op("StridedSlice", X, vector(0), vector(5), vector(1), shrink_axis_mask=1)) is None


def test_a_branch_narrows_to_the_one_op_that_differs():
    sides = (grads(chain(start, "Sin", "Exp", "Log"), op("Neg", Y)) for start in (op("Abs", X), X))
    assert_shows(
        narrow_branches(Program((), ir.select(A, *sides))),
        """
        %0 = Abs(input.x)
        %1 = select(attr.a, %0, input.x)
        %2 = Sin(%1)
        %3 = Exp(%2)
        %4 = Log(%3)
        %5 = Neg(input.y)
        return [%4, %5]
        """,
    )


def test_each_output_keeps_only_its_own_branch():
    def result(a, b):
        return grads(op("Sin", X) if a else X, op("Cos", Y) if b else Y)

    whole = ir.select(A, *(ir.select(B, result(a, True), result(a, False)) for a in (True, False)))
    assert_shows(
        narrow_branches(Program((), whole)),
        """
        %0 = Sin(input.x)
        %1 = select(attr.a, %0, input.x)
        %2 = Cos(input.y)
        %3 = select(attr.b, %2, input.y)
        return [%1, %3]
        """,
    )


def test_a_branch_around_a_stateful_op_stays_whole():
    noise = op("RandomUniform", X, dtype="float32", serial=1)
    program = Program((), ir.select(A, *(grads(chain(x, "Sin", "Exp", "Log")) for x in (noise, X))))
    assert narrow_branches(program) == program


def test_only_a_gradient_that_costs_something_waits_to_be_needed():
    assert_shows(
        skip_unneeded(returning(GRAD, ir.NULL, op("Neg", GRAD))),
        """
        %0 = Neg(grad.z)
        %1 = select(needs(2), %0, None)
        return [grad.z, None, %1]
        """,
    )
    only = returning(ir.NULL, op("Neg", GRAD))
    assert skip_unneeded(only) == only


def test_each_gradient_of_a_list_waits_for_its_own_position():
    each = ir.make(Kind.MAP, ir.TENSORS, None, N, op("Mul", GRAD, ir.item(op("Unpack", X, num=N), ir.INDEX)))
    assert_shows(
        skip_unneeded(returning(ir.NULL, each, op("Neg", GRAD))),
        """
        %0 = Unpack(input.x, num=attr.n)
        %1 = Mul(grad.z, %0[index])
        %2 = select(needs((1 + index)), %1, None)
        %3 = map(attr.n, %2)
        %4 = Neg(grad.z)
        %5 = select(needs((1 + attr.n)), %4, None)
        return [None, %3, %5]
        """,
    )


def test_a_guard_becomes_a_leaf_that_names_its_values():
    tree = as_leaves(Program((guard(ir.one_of(N, [0])),), grads(X)))
    assert_shows(
        name_subjects(tree),
        """
        %0 = select((attr.n in [0]), refusal('no', 'n', attr.n), [input.x])
        return %0
        """,
    )


def test_a_number_is_bare_only_beside_a_tensor_of_its_dtype():
    same, other = scalar(0.5, ir.dtype_of(X)), scalar(0.5, ir.literal("float32", "type"))
    program = returning(op("Sub", same, op("Sin", GRAD)), op("Mul", GRAD, other))
    assert_shows(
        bare_numbers(program, MUL, OP_DEFS),
        """
        %0 = Sin(grad.z)
        %1 = Sub(0.5, %0)
        %2 = Mul(grad.z, constant(0.5, float32))
        return [%1, %2]
        """,
    )


def test_a_python_helper_stays_a_function_unless_its_inside_is_used_too():
    given = op("Neg", X)
    steps = [chain(given, *("Sin", "Exp", "Log", "Cos")[:count]) for count in range(1, 5)]
    hints = {given: Hint(parameters={"_wave": "angle"})} | dict.fromkeys(steps, Hint(calls=("_wave",)))
    outliner = Outliner(hints, ())
    assert_shows(
        outliner.keep_helpers(grads(op("Mul", GRAD, steps[-1])), 0),
        """
        %0 = Neg(input.x)
        %1 = _wave#0(%0)
        %2 = Mul(grad.z, %1)
        return [%2]
        """,
    )
    assert_shows(
        outliner.functions["_wave#0"].program,
        """
        %0 = Sin(parameter.angle)
        %1 = Exp(%0)
        %2 = Log(%1)
        %3 = Cos(%2)
        return %3
        """,
    )
    leaking = grads(op("Mul", steps[0], steps[-1]))
    assert Outliner(hints, ()).keep_helpers(leaking, 0) is leaking
