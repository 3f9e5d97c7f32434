"""The binding's best-known faults are in the record, reproduce on the real binding, and are explained."""

import pytest

from gradgap.api_gate.run import table
from gradgap.diagnose.explain.errors import explain_error
from gradgap.diagnose.knowledge import Knowledge
from gradgap.wrapper_audit.run import audit, subjects

# The wrapper, its case in api/cases/binding_faults.py, and what goes wrong.
KNOWN = [
    ("tf.where", "where_with_a_vector-1", "wrong-value"),
    ("tf.one_hot", "on_value-1", "wrong-value"),
    ("tf.linalg.eye", "eye-1", "wrong-dtype"),
    ("tf.linalg.qr", "reduced_qr-1", "wrong-shape"),
    ("tf.linalg.norm", "norm_of_rows-1", "wrong-shape"),
    ("tf.nn.softmax_cross_entropy_with_logits", "soft_labels-1", "wrong-gradient"),
    ("operator /", "integer_division-1.1", "wrong-dtype"),
    ("tf.where", "where_with_a_scalar-1", "graph-tensor"),
    ("tf.where", "where_with_a_broadcast-1", "graph-tensor"),
    ("tf.random.categorical", "categorical-1", "graph-tensor"),
    ("tf.image.random_contrast", "random_contrast-1", "graph-tensor"),
    ("tf.nn.ctc_greedy_decoder", "greedy_decoding-1", "graph-tensor"),
    ("tf.matmul", "batches-1", "throws"),
    ("tf.maximum", "integer_zero-1", "throws"),
    ("operator >=", "integer_zero-1", "throws"),
    ("tf.pad", "padding_value-1", "throws"),
    ("tf.nn.sparse_softmax_cross_entropy_with_logits", "sequences-1", "throws"),
    ("tf.boolean_mask", "mask_of_rank_two-1", "throws"),
    ("tf.map_fn", "rows-1", "throws"),
    ("tf.scan", "rows-1", "throws"),
    ("tf.image.adjust_hue", "hue-1.1", "crashes"),
]
RIGHT = [("tf.square", "rows-1"), ("tf.maximum", "integer_zero-3"), ("operator /", "integer_division-1.2")]


@pytest.fixture(scope="module")
def measured(dotnet, real_binding):
    binding, names = real_binding("0.150.0"), {name for name, *_ in KNOWN + RIGHT}
    chosen = [each for each in subjects(dotnet, binding) if each.name in names]
    cases = {
        function: [case for case in cases if case.name.startswith("binding_faults.")]
        for function, cases in table([each.reference for each in chosen]).items()
    }
    found = audit(dotnet, binding, chosen, cases, timeout=300).cases
    return lambda name, case: found[name][f"binding_faults.{case}-float32"]


@pytest.mark.parametrize(("name", "case", "harm"), KNOWN)
def test_a_known_fault_is_recorded(recorded, name, case, harm):
    assert harm in [fault.kind for fault in recorded[name].faults if fault.when]


@pytest.mark.parametrize(("name", "case", "harm"), KNOWN)
def test_a_known_fault_reproduces(measured, name, case, harm):
    assert measured(name, case).harm == harm


@pytest.mark.parametrize(("name", "case"), RIGHT)
def test_a_right_call_passes(measured, name, case):
    assert measured(name, case).harm is None


def test_half_of_the_image_functions_fail(recorded):
    images = [each for name, each in recorded.items() if name.startswith("tf.image.")]
    assert sum(bool(each.faults) for each in images) > len(images) / 2


@pytest.mark.parametrize(
    ("name", "case"),
    [
        ("tf.where", "where_with_a_broadcast-1"),
        *((name, case) for name, case, harm in KNOWN if harm == "throws"),
    ],
)
def test_the_real_stack_trace_is_explained(measured, name, case):
    answer = explain_error(measured(name, case).stack, Knowledge())
    assert (answer.kind, answer.wrappers[0].name) == ("wrapper", name)
