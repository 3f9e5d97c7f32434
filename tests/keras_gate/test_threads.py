"""A model gives the same numbers on any thread, and whatever other threads do."""

import pytest


@pytest.mark.parametrize("optimizer", ["Adam", "RMSprop", "rmsprop"])
def test_a_model_trains_evaluates_and_predicts_on_threads_that_did_not_build_it(repaired, optimizer):
    expected = repaired("Threads.Stages", optimizer, True)
    assert isinstance(expected, list), expected
    assert repaired("Threads.Stages", optimizer, False) == expected
