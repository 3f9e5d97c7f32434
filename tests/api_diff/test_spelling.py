"""A case becomes a programmer's call, and failing calls become the analyzer's conditions."""

import inspect

import pytest

from gradgap.api.cases.builder import const, dt, variable
from gradgap.api_gate.trial import trial_of
from gradgap.model.api_case import ApiCase
from gradgap.model.wrappers import Condition
from gradgap.wrapper_audit.conditions import EVERYDAY_DTYPES, for_function, for_operator, form_of
from gradgap.wrapper_audit.overloads import Overload, Parameter
from gradgap.wrapper_audit.spelling import spellings

X = const([1.0, 2.0])
SUM = [("input", "Tensor", None), ("axis", "Axis", "null"), ("keep_dims", "Boolean", "False")]


def python(x, axis=None, keepdims=False, dtype=None, name=None): ...


def spelt(parameters, *args, **kwargs):
    overload = Overload("tf.f", "Tensorflow.tensorflow.f", tuple(Parameter(*each) for each in parameters))
    return spellings(trial_of(ApiCase("tf.f", "case", args, kwargs)), inspect.signature(python), [overload])


@pytest.mark.parametrize(
    ("args", "kwargs", "texts"),
    [
        ((X,), {"axis": [0, 1], "keepdims": True}, ["tf.f(x, axis: new[] { 0, 1 }, keep_dims: true)"]),
        ((variable(X), None), {"name": "dropped"}, ["tf.f(x)"]),
        (([[1.5], [2]],), {}, ["tf.f(tf.constant(new[,] { { 1.5f }, { 2f } }))"]),
        ((2,), {}, ["tf.f(tf.constant(2))", "tf.f(tf.constant(2L))", "tf.f(tf.constant(2f))"]),
        ((X, const(0)), {}, []),
        ((X,), {"dtype": dt.float64}, []),
        (([[1], [2, 3]],), {}, []),
    ],
)
def test_arguments_go_by_name_and_else_by_position(args, kwargs, texts):
    assert [each.text for each in spelt(SUM, *args, **kwargs)] == texts


def test_a_required_parameter_gets_pythons_default():
    required = [("x", "Tensor", None), ("keepdims", "Boolean", None)]
    assert [each.text for each in spelt(required, X)] == ["tf.f(x, false)"]


def form(*args, **kwargs):
    return form_of(spelt(SUM, *args, **kwargs)[0], EVERYDAY_DTYPES)


def test_a_fault_of_one_option_spares_the_other_calls():
    failing, right = [form(X, 0, True), form(X, keepdims=True)], [form(X), form(X, 0)]
    assert for_function(failing, right) == ((Condition("keep_dims", "MayBe", ("true",)),),)


def test_a_fault_that_no_argument_shows_is_warned_of_in_every_call():
    assert for_function([form(X), form(X, 0)], [form(X), form(X, 0)]) == ((),)


def test_a_wrong_default_is_warned_of_where_it_is_used():
    assert for_function([form(X)], [form(X, 0)]) == ((Condition("axis", "Default", ("null",)),),)


def test_a_fault_of_a_rare_dtype_needs_that_dtype():
    when = for_function([form(const([1j], "complex64"))], [form(X)])
    assert when == ((Condition("input", "Holds", ("TF_COMPLEX64",)),),)


def test_an_operator_is_spared_where_the_same_types_were_right():
    assert for_operator([form(X)], [form(X)]) == ()
