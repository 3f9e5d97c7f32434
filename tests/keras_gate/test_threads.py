"""A model gives the same numbers on any thread, and whatever other threads do."""

import pytest


@pytest.mark.parametrize("optimizer", ["Adam", "RMSprop", "rmsprop"])
def test_a_model_trains_evaluates_and_predicts_on_threads_that_did_not_build_it(repaired, optimizer):
    expected = repaired("Threads.Stages", optimizer, True)
    assert isinstance(expected, list), expected
    assert repaired("Threads.Stages", optimizer, False) == expected


WORK = ["fit", "predict", "Apply", "our tape", "the binding's tape"]


def assert_as_alone(call, scenario, first, *rest):
    expected = call(f"Threads.{scenario}", first, True, *rest)
    assert isinstance(expected, list), expected
    assert call(f"Threads.{scenario}", first, False, *rest) == expected


@pytest.mark.parametrize("work", WORK)
def test_another_thread_works_in_the_middle_of_each_step(repaired, work):
    assert_as_alone(repaired, "Within", work)


@pytest.mark.parametrize("is_persistent", [False, True])
def test_a_fit_leaves_another_threads_tape_alone(repaired, is_persistent):
    assert_as_alone(repaired, "AroundFit", is_persistent)


@pytest.mark.parametrize("work", ["fit", "predict", "Apply", "our tape"])
def test_a_fit_runs_beside_other_work(repaired, work):
    assert_as_alone(repaired, "Beside", work, 15, False)


def test_a_step_that_throws_leaves_nothing_open(repaired):
    error, tapes, losses = repaired("Threads.AfterAnError", True)
    assert error.startswith("TimeoutException") and tapes == 0
    assert losses == repaired("Threads.AfterAnError", False)[2]


def test_a_compiled_step_assigns_to_a_variable_of_another_thread(repaired):
    assert repaired("Threads.CompiledAssignment") == 34
