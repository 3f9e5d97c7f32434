"""What is kept for later has the elements that an NDArray had when it was used, as in Python."""

import pytest

COMPILES = pytest.mark.parametrize("compiles", [False, True], ids=["eager", "compiled"])
TAPES = pytest.mark.parametrize("is_ours", [True, False], ids=["ours", "bindings"])
ROUTES = [
    "direct",
    "view",
    "older view",
    "array's view",
    "one of a list",
    "Ops",
    "call",
    "custom",
    "recomputed",
]


@COMPILES
@TAPES
def test_sparse_gradients_keep_their_own_ids(call, is_ours, compiles):
    assert call("Overwritten.SummedRows", is_ours, compiles) == [[0, 1, 1, 1]] * 3


@COMPILES
@TAPES
@pytest.mark.parametrize("route", ROUTES)
def test_the_gradient_is_that_of_the_forward_pass(call, route, is_ours, compiles):
    assert call("Overwritten.BeforeTheGradient", route, is_ours, compiles) == [[2, 3]] * 3


@COMPILES
@TAPES
def test_an_array_that_a_recomputed_function_captures_must_not_change(call, is_ours, compiles):
    answers = call("Overwritten.BeforeTheGradient", "captured", is_ours, compiles)
    assert all("An NDArray that recompute_grad read was overwritten" in each for each in answers), answers


@COMPILES
@pytest.mark.parametrize("size", [3, 100_001])
def test_each_call_sees_the_array_as_it_then_is(call, size, compiles):
    assert call("Overwritten.BetweenCalls", size, compiles) == [0, 1, 2]


def test_an_outer_tape_takes_the_copy_for_the_array(call):
    assert call("Overwritten.SecondOrder") == [12, 18]


@TAPES
@pytest.mark.parametrize("is_sparse", [False, True])
def test_a_gradient_does_not_follow_its_incoming_gradient(call, is_ours, is_sparse):
    assert call("Overwritten.Seed", is_ours, is_sparse) == [2, 3]


@pytest.mark.parametrize("scatters", [False, True])
def test_reads_of_a_large_table_keep_their_values(call, scatters):
    assert call("Overwritten.Snapshots", scatters) == [[0, 0, 0, 0], [1, 0, 0, 0], [1, 1, 0, 0], [1, 1, 1, 0]]


def test_a_variable_does_not_follow_an_array_but_the_arrays_view_does(call):
    assert call("Overwritten.Variable") == [[2, 3], [2, 3], [100, 3]]


def test_remembered_sizes_do_not_follow_an_array(call):
    assert call("Overwritten.Remembered") == [41, 43]


def test_an_attribute_is_kept_too(call):
    assert call("Overwritten.Attribute") == [1, 0, 1]


def test_an_array_is_copied_again_only_when_it_has_changed(call):
    assert call("Overwritten.Copies") == 2
