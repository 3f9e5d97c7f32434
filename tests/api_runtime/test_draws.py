"""Stateful random numbers, and `tf.random.set_seed`."""

import platform

import numpy as np
import pytest
import tensorflow as tf

from tests.scenarios import assert_close


@pytest.mark.parametrize("way", ["eager", "threads", "clear_session", "compiled", "branch", "graph", "keras"])
def test_a_seed_repeats_a_run_whose_draws_are_unrelated(call, way):
    is_compiled = way in ("compiled", "branch")
    # A compiled step is traced again in its 16th call.
    reply = call("Draws.Run", way, [None, 0, 7, 0, None], 18 if is_compiled else 3)
    assert not isinstance(reply, str), reply
    (unseeded, zero, seven, zero_again, unseeded_again), runs = reply
    assert zero_again == zero
    # The binding seeds its own graphs, but nothing else is repeatable without a seed.
    assert unseeded_again != unseeded
    # Among 400 numbers, 0.35 is seven standard deviations.
    correlations = np.corrcoef([*unseeded, *zero, *seven])
    assert np.abs(correlations - np.eye(len(correlations))).max() < 0.35
    assert runs == [10 * is_compiled, ""]


@pytest.mark.parametrize(("seed", "own"), [(None, 5), (3, 5), (0, 0), (-4, 2**40)])
def test_an_op_with_its_own_seed_draws_pythons_numbers(call, seed, own):
    tf.random.set_seed(seed)
    expected = [f([3], seed=own).numpy() for f in (tf.random.uniform, tf.random.uniform, tf.random.normal)]
    tf.random.set_seed(None)
    assert_close(call("Draws.WithItsOwnSeed", seed, own), expected, 1e-6)


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="asks glibc how much memory is in use")
def test_a_long_loop_keeps_no_kernel_for_each_call(call):
    ours, with_a_kernel_each = call("Draws.Leaks", 4000)
    assert with_a_kernel_each > 500
    assert ours < with_a_kernel_each / 5


def test_a_step_that_sets_the_seed_runs_eagerly(call):
    (first, second), warnings = call("Draws.SetInAStep")
    assert first == second
    assert "runs eagerly, because it sets the seed" in warnings
