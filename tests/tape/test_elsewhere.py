"""Ops on other threads give the whole gradient or an error, and independent tapes leave each other alone."""

import pytest

NOT_RECORDED = (
    "InvalidOperationException: The target depends on a source through ops that ran on another thread"
)
SPAWNED = ["Task.Run", "await", "Parallel.For", "Thread"]
COMPILES = pytest.mark.parametrize("compiles", [False, True], ids=["eager", "compiled"])
TAPES = pytest.mark.parametrize("is_ours", [True, False], ids=["ours", "bindings"])
SOURCES = pytest.mark.parametrize("source", ["variable", "watched", "intermediate"])


@COMPILES
@TAPES
@SOURCES
@pytest.mark.parametrize("how", SPAWNED)
def test_work_that_is_started_under_a_tape_is_recorded(call, how, source, is_ours, compiles):
    assert call("Elsewhere.Gradient", how, source, is_ours, compiles) == [7, 12, 17]


@COMPILES
@SOURCES
def test_an_older_thread_is_recorded_by_the_bindings_tape_and_refused_by_ours(call, source, compiles):
    assert call("Elsewhere.Gradient", "pool", source, False, compiles) == [7, 12, 17]
    answers = call("Elsewhere.Gradient", "pool", source, True, compiles)
    assert [str(each)[: len(NOT_RECORDED)] for each in answers] == [NOT_RECORDED] * 3


@pytest.mark.parametrize("how", [*SPAWNED, "pool"])
def test_a_compiled_step_does_not_freeze_what_another_thread_computed(call, how):
    assert call("Elsewhere.Value", how) == [7, 14, 21]


def test_nor_what_it_only_returns(call):
    assert call("Elsewhere.Returned") == [5, 10, 15]


@TAPES
def test_a_tape_goes_on_after_an_await(call, is_ours):
    assert call("Elsewhere.OpenedBeforeAnAwait", is_ours) == 7


@pytest.mark.parametrize(
    "use",
    ["unused", "made before", "stopped", "as numbers", "discrete", "another variable", "started in a pause"],
)
def test_what_carries_no_gradient_from_another_thread_is_no_error(call, use):
    assert call("Elsewhere.Beside", use) == 2


@pytest.mark.parametrize("use", ["ran in a pause", "compiled there", "compiled here", "rows", "inner tape"])
def test_each_way_from_an_older_thread_to_the_target_is_refused(call, use):
    assert str(call("Elsewhere.Beside", use)).startswith(NOT_RECORDED)


def test_threads_that_share_a_variable_each_get_their_own_gradient(call):
    assert call("Elsewhere.SharedVariable", False) == [[1200, 2400, 0], None]
    assert call("Elsewhere.SharedVariable", True) == [[1200, 2400, 0], 1200]


@TAPES
def test_no_variable_is_lost_when_two_threads_are_the_first_on_a_tape(call, is_ours):
    assert call("Elsewhere.FirstUsedByTwoThreads", is_ours) == [7]


def test_functions_with_a_gradient_of_their_own(call):
    assert "ran Mul on another thread" in call("Elsewhere.InsideAFunction", "recomputed")
    assert call("Elsewhere.InsideAFunction", "custom") == 7
    assert "ran RandomUniform on another thread" in call("Elsewhere.InsideAFunction", "recomputed draw")
    assert "must take the variables too" in call("Elsewhere.InsideAFunction", "custom with a variable")
