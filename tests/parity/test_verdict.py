import numpy as np
import pytest

from gradgap.model.case import Case
from gradgap.parity.outcome import Outcome
from gradgap.parity.verdict import judge

CASE = Case("Op", "case", {}, (), ("x",), ("0:0",))
ONES = np.ones(2, np.float32)
DISABLED = Outcome(error_type="LookupError", error="Gradient explicitly disabled. Reason: b'why'")
UNDEFINED = Outcome(error_type="LookupError", error="gradient registry has no entry for: Op")


def values(array):
    return Outcome((array,))


def error(kind, text, in_forward=False):
    return Outcome(error_type=kind, error=text, in_forward=in_forward)


@pytest.mark.parametrize(
    ("python", "binding", "kind"),
    [
        (values(ONES), values(ONES + 1.5e-5), None),
        (values(ONES), values(ONES + 3e-5), "wrong-value"),
        (values(np.ones(2)), values(np.ones(2) + 3e-9), "wrong-value"),
        (values(ONES * 1j), values(ONES * -1j), "wrong-value"),
        (values(ONES * np.nan), values(ONES * np.nan), None),
        (values(ONES), values(ONES * np.nan), "wrong-value"),
        (values(ONES), values(ONES[:1]), "wrong-shape"),
        (values(ONES), values(np.ones(2)), "wrong-dtype"),
        (values(None), values(None), None),
        (values(None), values(ONES * 0), "null"),
        (values(ONES * 0), values(None), "null"),
        (values(ONES), error("Exception", "boom"), "throws"),
        (DISABLED, error("LookupError", "Gradient explicitly disabled. Reason: why"), None),
        (DISABLED, error("LookupError", "Gradient explicitly disabled. Reason: other"), "throws"),
        (DISABLED, values(ONES * 0), "does-not-throw"),
        (UNDEFINED, error("Exception", "gradientFunctions not find op_name: Op"), None),
        (UNDEFINED, error("RuntimeError", "Invalid tape state."), "throws"),
        (UNDEFINED, error("Exception", "No gradient for Op", in_forward=True), "throws"),
        (UNDEFINED, values(None), "does-not-throw"),
    ],
)
def test_judge(python, binding, kind):
    failure = judge(CASE, python, binding)
    assert (failure and failure.kind) == kind
