"""An error that a wrapper of the binding swallows reaches the program, and names the op."""

import pytest

FAILING = {"where": "Select", "shapes": "Mul", "dtypes": "Maximum", "list": "AddN", "attribute": "Squeeze"}
COMPILES = pytest.mark.parametrize("compiles", [False, True], ids=["eager", "compiled"])
TAPES = pytest.mark.parametrize("is_ours", [True, False], ids=["ours", "bindings"])


def assert_each_starts(answers, start):
    assert [str(each)[: len(start)] for each in answers] == [start] * 3, answers


@COMPILES
@TAPES
@pytest.mark.parametrize("use", ["target", "summed", "through Ops", "returned"])
def test_the_wrapper_throws(call, use, is_ours, compiles):
    for how, op in FAILING.items():
        assert_each_starts(
            call("Swallowed.Use", how, use, is_ours, compiles), f"InvalidArgumentError: {op} failed"
        )


@pytest.mark.parametrize("how", FAILING)
def test_it_throws_with_no_tape_too(call, how):
    assert_each_starts(call("Swallowed.WithNoTape", how), f"InvalidArgumentError: {FAILING[how]} failed")


@COMPILES
def test_one_target_of_several_is_not_left_out(call, compiles):
    assert_each_starts(
        call("Swallowed.AmongTargets", "where", compiles), "InvalidArgumentError: Select failed"
    )
    assert all(
        "added Multinomial to a graph" in each for each in call("Swallowed.AmongTargets", "untried", compiles)
    )


@COMPILES
@TAPES
@pytest.mark.parametrize("use", ["target", "summed", "through Ops"])
def test_an_op_that_went_to_a_graph_untried_is_named_by_the_tape(call, use, is_ours, compiles):
    answers = call("Swallowed.Use", "untried", use, is_ours, compiles)
    assert all("added Multinomial to a graph" in str(each) for each in answers), answers


def test_other_errors_and_graphs_are_as_before(call):
    direct, *rest = call("Swallowed.GraphsGoOn")
    assert direct.startswith("InvalidArgumentError") and "Mul failed" not in direct
    assert rest == [True, [4, 9]]
