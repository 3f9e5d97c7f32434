"""The reference for dilated and grouped convolutions is the derivative of what the kernel computes."""

from dataclasses import replace

import numpy as np
import pytest

from gradgap.cases import cases_for
from gradgap.model.op_def import OpDef
from gradgap.parity.finite_differences import finite_differences
from gradgap.parity.reference import run_reference


@pytest.mark.parametrize("name", ["grouped-dilated-strided", "dilated-explicit"])
def test_it_agrees_with_differences_of_the_real_kernel(name: str) -> None:
    (case,) = [each for each in cases_for(OpDef("Conv2D")) if each.name == f"{name}-float32"]
    case = replace(case, inputs={key: array.astype(np.float64) for key, array in case.inputs.items()})
    reference = run_reference(case)
    pairs = zip(reference.outcome.gradients, finite_differences(case, reference.incoming), strict=True)
    for gradient, differences in pairs:
        np.testing.assert_allclose(gradient, differences, atol=1e-7)
