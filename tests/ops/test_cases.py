"""Each wrapper, on the first-order parity cases of its op."""

import numpy as np
import pytest

from gradgap.cases import cases_for, ops_with_cases, tolerance
from gradgap.cases.steps import _wrapper_names, prepare
from gradgap.parity.outcome import Outcome, Reference
from gradgap.parity.reference import forward
from gradgap.parity.wire import encode_case, unpack
from gradgap.sources.tf_private import tf
from tests.ops.python_wrappers import TENSORFLOW, WITH_GRADIENT, method_name

# Their results are integers or flags, so no tape asks for their gradients.
DISCRETE = ("ArgMax", "ArgMin", "LoopCond")


def cases(op):
    found = [case for case in cases_for(TENSORFLOW.op_defs[op]) if case.order == 1]
    # Python's side here is eager, and the driver takes no functions.
    found = [case for case in found if not case.graph_only and not any(s.functions for s in case.steps)]
    return [case for case in found if any(step.op == op for step in case.steps)]


OPS = sorted(filter(cases, ops_with_cases().intersection(WITH_GRADIENT)))


def request(case, fetch):
    encoded = encode_case(case, Reference(Outcome(()), ()), TENSORFLOW.op_defs.__getitem__)
    return {**encoded, "fetch": fetch, "method": method_name(case.op), "renamed": _wrapper_names(case.op)}


def pythons_values(case):
    """The case's targets, and each output of the op that holds numbers."""
    values = prepare(case, case.inputs)
    forward(case, values)
    outputs = TENSORFLOW.op_defs[case.op].outputs
    # A kernel may leave these unwritten: its scratch space, and vectors that it was told not to compute.
    skips = any(step.attrs.get(flag) is False for step in case.steps for flag in ("compute_v", "compute_uv"))
    # BlockLSTM leaves its gates unwritten for the steps past seq_len_max.
    is_short = case.op.startswith("BlockLSTM") and case.name.startswith("short")
    scratch = {
        str(index)
        for index, arg in enumerate(outputs)
        if arg.name.startswith("reserve_space")
        or (skips and arg.name in ("u", "v"))
        or (is_short and arg.name not in ("cs", "h"))
    }
    steps = {str(index) for index, step in enumerate(case.steps) if step.op == case.op}
    own = [ref for ref in values if ref.partition(":")[0] in steps and ref.partition(":")[2] not in scratch]
    opaque = (tf.variant, tf.resource, tf.string)
    return {ref: np.asarray(values[ref]) for ref in [*case.targets, *own] if values[ref].dtype not in opaque}


@pytest.mark.parametrize("op", OPS)
def test_it_gives_pythons_values(ask, op):
    for case in cases(op):
        expected = pythons_values(case)
        for mode in ("eager", "graph"):
            reply = ask(mode, **request(case, list(expected)))
            assert isinstance(reply, list), (case.name, mode)
            for (ref, want), got in zip(expected.items(), map(unpack, reply), strict=True):
                where = f"{case.name}, {mode}, {ref}"
                assert (got.dtype, got.shape) == (want.dtype, want.shape), where
                wide = np.result_type(want.dtype, np.float64)
                bounds = tolerance(op, want.dtype.name)
                np.testing.assert_allclose(got.astype(wide), want.astype(wide), *bounds, err_msg=where)


@pytest.mark.parametrize("mode", ["stock-tape", "repaired-tape", "gradgap-tape"])
def test_each_is_recorded(ask, mode):
    def is_recorded(op):
        # In some cases no gradient can flow through the op, as in a Cast to integers.
        replies = (ask(mode, **request(case, [])) for case in cases(op))
        return next((reply for reply in replies if reply is not False), False)

    replies = {op: is_recorded(op) for op in OPS}
    # As on Python's tape, what follows a StopGradient is not watched.
    expected = dict.fromkeys([*DISCRETE, *([] if mode.startswith("stock") else ["StopGradient"])], False)
    assert {op: reply for op, reply in replies.items() if reply is not True} == expected
