"""After Repair(), each wrapper in Wrappers.cs has the gradient that its own forward pass implies."""

import re
from pathlib import Path

import pytest

from tests.library.conftest import Ask

WRAPPERS = re.findall(r'\["(.+?)"\] = x', Path(__file__).with_name("Wrappers.cs").read_text("utf-8"))
MODES = ("tape", "graph", "tape over function", "tape in function")
# The binding's wrapper throws there before any gradient is asked for.
NO_FORWARD_PASS = {"top_k": MODES[1:], "softmax_cross_entropy": MODES[1:], "crop_and_resize": MODES[2:]}


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_wrapper_agrees_with_finite_differences(stock: Ask, repaired: Ask, wrapper: str) -> None:
    expected = stock(f"differences: {wrapper}")
    largest = max(map(abs, expected))
    assert largest > 0.01
    for mode in MODES:
        found = repaired(f"{mode}: {wrapper}")
        if mode in NO_FORWARD_PASS.get(wrapper, ()):
            assert isinstance(found, str)
            assert found == stock(f"{mode}: {wrapper}")
        else:
            # Differences in float32 are good to about three digits.
            assert found == pytest.approx(expected, abs=1e-3 * largest), mode
