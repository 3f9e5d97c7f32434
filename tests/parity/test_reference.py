import numpy as np

from gradgap.model.case import Case, Step
from gradgap.parity.reference import run_reference
from gradgap.sources.tf_private import gradient_registry


def test_a_gradient_sees_the_float_attribute_that_the_kernel_saw(monkeypatch):
    monkeypatch.setitem(gradient_registry["LeakyRelu"], "type", lambda op, grad: grad * op.get_attr("alpha"))
    case = Case("LeakyRelu", "default", {"x": np.array(-1.0)}, (Step("LeakyRelu", ("x",)),), ("x",), ("0:0",))
    reference = run_reference(case)
    assert reference.outcome.gradients[0] == reference.incoming[0] * float(np.float32(0.2))
