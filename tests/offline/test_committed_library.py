"""The committed gradients, compiled by the real C# compiler, against the gate's reference. Not parity."""

import numpy as np
import pytest

from gradgap import paths
from gradgap.cases import cases_for, ops_with_cases
from gradgap.cases.steps import prepare
from gradgap.csharp.method_index import read_methods
from gradgap.model.results import Treatment
from gradgap.parity.dotnet_side import read_sources, without_api
from gradgap.parity.oracles import expected
from gradgap.parity.outcome import Outcome
from gradgap.parity.reference import forward
from gradgap.parity.verdict import judge
from gradgap.sources import records
from gradgap.sources.tf_private import tf
from tests.offline.replacement import Replacement, run_op

OP_DEFS = records.load_tensorflow().op_defs
COMPILED = {
    op
    for op, each in records.load_generated().items()
    if each.treatment in (Treatment.TRACED, Treatment.RULE)
}


def one_op_cases(op):
    cases = cases_for(OP_DEFS[op])
    return [
        c
        for c in cases
        if c.order == 1 and [step.op for step in c.steps[c.setup :]] == [op]
        if not c.zero_if_unconnected and not c.python_needs_graph
    ]


@pytest.fixture(scope="module")
def csharp(dotnet, tmp_path_factory):
    replacement = Replacement(
        dotnet, without_api(read_sources(paths.LIBRARY)), tmp_path_factory.mktemp("offline")
    )
    yield replacement
    replacement.worker.close()


def run_in_csharp(csharp, case, incoming, only=None):
    values = prepare(case, case.inputs)
    forward(case, values)
    step, prefix = case.steps[-1], f"{case.setup}:"
    tensors = {ref: getattr(value, "handle", value) for ref, value in values.items()}
    inputs = [
        tensors[refs] if isinstance(refs, str) else [tensors[ref] for ref in refs] for refs in step.inputs
    ]
    outputs = [ref for ref in values if ref.startswith(prefix)]
    seeds = dict(zip(case.targets, map(tf.constant, incoming), strict=True))
    outcome = csharp.gradients(
        step.op,
        OP_DEFS[step.op],
        inputs,
        step.attrs,
        [values[ref] for ref in outputs],
        list(map(seeds.get, outputs)),
        only and [position for position, ref in enumerate(tf.nest.flatten(step.inputs)) if ref == only],
    )
    if outcome.error_type:
        return outcome
    pairs = list(zip(tf.nest.flatten(step.inputs), outcome.gradients, strict=True))
    parts = [[grad for ref, grad in pairs if ref == source and grad is not None] for source in case.sources]
    return Outcome(tuple(np.asarray(tf.add_n(grads)) if grads else None for grads in parts))


@pytest.mark.parametrize("op", sorted(op for op in COMPILED & ops_with_cases() if one_op_cases(op)))
def test_gives_pythons_numbers(csharp, op):
    for case in one_op_cases(op):
        reference = expected(case)
        failure = judge(case, reference.outcome, run_in_csharp(csharp, case, reference.incoming))
        assert failure is None, case.name


def test_a_gradient_is_the_same_when_no_other_is_needed(csharp):
    ops = [op for op, text in read_methods(paths.LIBRARY).items() if "op.Needs(" in text]
    cases = [case for op in ops if op in ops_with_cases() for case in one_op_cases(op)[:1]]
    skipped = 0
    for case in cases:
        incoming = expected(case).incoming
        whole = run_in_csharp(csharp, case, incoming)
        for position, source in enumerate(() if whole.error_type else case.sources):
            alone = run_in_csharp(csharp, case, incoming, only=source)
            assert not alone.error_type, (case.op, alone.error)
            np.testing.assert_array_equal(alone.gradients[position], whole.gradients[position], case.op)
            skipped += any(
                a is None and b is not None for a, b in zip(alone.gradients, whole.gradients, strict=True)
            )
    assert skipped > len(cases) > 80


@pytest.mark.parametrize("kernel_dilates", [True, False])
def test_a_depthwise_kernel_that_ignores_dilations_gets_no_gradient(csharp, monkeypatch, kernel_dilates):
    def run(op, inputs, attrs):
        if op != "DepthwiseConv2dNative":
            return run_op(op, inputs, attrs)
        # With one channel, Conv2D is the same op, and runs on every CPU.
        return run_op("Conv2D", inputs, attrs if kernel_dilates else {**attrs, "dilations": [1, 1, 1, 1]})

    monkeypatch.setattr("tests.offline.replacement.run_op", run)
    op, inputs = "DepthwiseConv2dNative", [tf.ones([1, 4, 4, 1]), tf.ones([2, 2, 1, 1])]
    attrs = {"strides": [1, 1, 1, 1], "padding": "SAME", "dilations": [1, 2, 1, 1]}
    outputs = run(op, inputs, attrs)
    outcome = csharp.gradients(op, OP_DEFS[op], inputs, attrs, outputs, outputs)
    assert outcome.error == "" if kernel_dilates else "ignored the dilations" in outcome.error
