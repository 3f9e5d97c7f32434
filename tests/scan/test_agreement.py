"""Verdicts against what the real tape returns."""

from collections import Counter

import pytest

from gradgap.diagnose.scan.verdicts import Tape
from gradgap.sources.tf_private import tf
from tests.scan.random_graphs import agrees, compare


@pytest.fixture(autouse=True)
def _without_grappler():
    """It is slow, and in TensorFlow 2.15 it gives some of these programs an empty result."""
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
    yield
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": False})


@pytest.mark.parametrize(("nested", "count"), [(False, 120), (True, 30)])
def test_random_graphs(nested, count):
    pairs = {seed: compare(seed, nested=nested) for seed in range(count)}
    assert {seed: found for seed, found in pairs.items() if not all(agrees(*pair) for pair in found)} == {}
    exact = Counter(real for found in pairs.values() for predicted, real in found if predicted is real)
    assert set(exact) == set(Tape) - ({Tape.RAISES} if nested else set())
    assert exact.total() >= 0.85 * 3 * count
