"""The API's gate passes what is right, and catches a planted fault of each kind."""

import json
from pathlib import Path

import pytest

from gradgap import paths
from gradgap.api.cases.builder import Row, const, each, ndarray, variable
from gradgap.api_gate import run as api_gate
from gradgap.cli.parity_api import first_names
from gradgap.errors import GradGapError
from gradgap.parity import gate
from gradgap.parity.dotnet_side import read_sources, without_api
from gradgap.report import parity as report
from gradgap.sources.api_verified import load_verified, save_verified

TAPES = {"gradgap-tape", "binding-tape"}
TRACES = {"compiled", "graph", "graph-unknown-dims"}
FORMS = {"variables", "ndarrays", "arrays"}
HIDDEN_MEAN = "the variance stops the mean's gradient"


def plain(f, d):
    yield f(d.x([2, 3]))


def exp(f, d):
    yield f(each(d.x([2, 3]), d.x([2], dtype="complex64"), d.x([2], dtype="float16")))
    yield f(each(variable(d.x([2])), ndarray(d.x([2])), [[1.0, 2.0]], 0.5))
    yield f(const(True)).rejects("x")


def identity(f, d):
    yield f(each(*(d.x([2, 2], dtype=dtype) for dtype in ("string", "bool", "uint8", "bfloat16"))))
    yield f(each(d.x([0, 2]), const([b"\x89PNG\xff\xfe?"])))


def two(f, d):
    yield f(d.x([2]), d.x([2]))


def moments(f, d):
    yield f(d.x([3, 2]), axes=each([0], [1])).wrong_derivative(HIDDEN_MEAN, order=2)
    yield f(d.x([3, 2]), axes=[1])


RECIPES = {
    **dict.fromkeys(["sin", "cos", "tan", "sign", "tanh", "ones_like", "sinh", "cosh", "atan"], plain),
    **dict.fromkeys(["asinh", "square", "negative"], plain),
    "exp": exp,
    "identity": identity,
    "subtract": two,
    "nn.moments": moments,
    "add_n": lambda f, d: iter([f([d.x([2]), d.x([2])]), f([d.x([2]), d.x([3])])]),
    "nn.top_k": lambda f, d: iter([f(d.distinct([4]), k=2)]),
    "stop_gradient": lambda f, d: iter([f(d.x([2])).stands("needless")]),
    "sparse.reorder": lambda f, d: iter([f(d.sparse([2, 3]))]),
    "random.uniform": lambda f, d: iter([f([50]).random()]),
    "random.normal": lambda f, d: iter([f([50]).random()]),
    "floor": lambda f, d: iter([f(d.x([])), f(d.x([2])), f(d.x([2])).not_compiled()]),
    "abs": lambda f, d: iter([f(const(True)).rejects("x"), f(d.x([2])).rejects("x")]),
    "round": lambda f, d: iter([f(d.x([2])).not_compiled()]),
    "sqrt": lambda f, d: iter([]),
}


@pytest.fixture(scope="module")
def results(dotnet, real_binding):
    library = without_api(read_sources(paths.LIBRARY))
    library["Planted.cs"] = Path(__file__).with_name("Planted.cs").read_text()
    cases = {
        f"tf.{name}": list(Row(recipe, ("float32",), 1).cases(f"tf.{name}", 0))
        for name, recipe in RECIPES.items()
    }
    with api_gate.Harness(dotnet, real_binding("0.150.0"), library, 120) as harness:
        assert {"tf.exp", "tf.nn.top_k"} <= set(harness.offered()) and "tf.sqrt" not in harness.offered()
        return harness.run(cases)


def modes(results, function, case=0):
    return results.reports[f"tf.{function}"][case][1].modes


def failures(results, function, case=0):
    """Without the aliases, most of which the stand-in lacks."""
    found = modes(results, function, case).items()
    return {mode: failure for mode, failure in found if failure and not mode.startswith("tf.")}


def problems(results, function):
    found = api_gate.check(results, gate.NO_BASELINE).problems
    return [each for each in found if each.op == f"tf.{function}"]


@pytest.mark.parametrize("function", ["exp", "identity", "sparse.reorder", "random.uniform"])
def test_a_right_function_is_verified(results, function):
    assert problems(results, function) == []
    assert f"tf.{function}" in results.verified


def test_a_case_is_run_in_every_mode(results):
    assert set(modes(results, "exp")) == {"eager", *TAPES, *TRACES, *FORMS, "positional", "tf.math.exp"}
    assert "tf.exp" in results.verified_twice


@pytest.mark.parametrize(
    ("function", "kind", "failing", "words"),
    [
        ("sin", "wrong-value", {"eager"}, "result[0, 0]"),
        ("cos", "wrong-shape", {"eager"}, "(1, 2, 3)"),
        ("tan", "wrong-dtype", {"eager"}, "float64"),
        ("sign", "wrong-shape", {"eager"}, "Python gives tensor, C# (tensor)"),
        ("nn.top_k", "wrong-shape", {"eager"}, "Python names its results"),
        ("tanh", "null", {*TAPES, *TRACES, "variables"}, "gradient for x0"),
        ("ones_like", "null", {*TAPES, *TRACES, "variables"}, "Python null"),
        ("sinh", "wrong-value", {*TAPES, *TRACES, "variables"}, "gradient for x0"),
        ("cosh", "wrong-value", TAPES, "second derivative for x0"),
        ("atan", "throws", {"compiled"}, "ran its C# again"),
        ("asinh", "throws", {"graph-unknown-dims"}, "size"),
        ("square", "throws", {"variables", "arrays"}, "is null"),
        ("subtract", "wrong-value", {"positional"}, "result[0]"),
        ("random.normal", "wrong-value", {"eager"}, "another distribution"),
    ],
)
def test_a_planted_fault_fails_the_modes_that_show_it(results, function, kind, failing, words):
    found = failures(results, function)
    assert set(found) == failing
    assert all(each.kind == kind and words in each.detail for each in found.values()), found
    assert f"tf.{function}" not in results.verified


def test_a_wrong_alias_is_caught(results):
    assert [mode for mode, failure in modes(results, "negative").items() if failure] == ["tf.math.negative"]


def test_a_crash_fails_its_own_case_only(results):
    assert failures(results, "floor", 0)["eager"].kind == "crashes"
    assert failures(results, "floor", 1) == {} and "graph" in modes(results, "floor", 1)


def test_a_refusal_must_come_and_name_its_cause(results):
    assert "must throw ArgumentException that says 'x'" in failures(results, "abs", 0)["eager"].detail
    assert failures(results, "floor", 2)["eager"].kind == "does-not-throw"


def test_a_case_that_python_does_not_take_as_marked_is_at_fault(results):
    assert failures(results, "add_n", 0) == {}
    for found in (failures(results, "add_n", 1), failures(results, "abs", 1)):
        assert found["eager"].kind == "no-reference" and "THE CASE IS AT FAULT" in found["eager"].detail


def test_a_function_needs_a_case_that_gives_a_result(results):
    assert failures(results, "round") == {}
    for function in ("round", "sqrt"):
        assert [each.kind for each in problems(results, function)] == ["nothing-compared"]
        assert f"tf.{function}" not in results.verified


def test_where_pythons_derivative_is_wrong_only_the_true_one_passes(results):
    assert failures(results, "nn.moments", 0) == {}
    assert set(failures(results, "nn.moments", 1)) == TAPES
    assert results.verifications["tf.nn.moments"].corrects == (HIDDEN_MEAN,)


def test_finite_differences_find_pythons_fault_without_a_mark(results):
    assert failures(results, "nn.moments", 2) == {}
    (found,) = (each for each in problems(results, "nn.moments") if each.kind == "not-the-derivative")
    assert "at order 2" in found.message and "moments-2-" in found.case


def test_a_mark_that_no_case_needs_fails(results):
    assert [each.kind for each in problems(results, "stop_gradient")] == ["stale-disagreement"]


def test_a_baseline_excuses_what_it_lists(results):
    verdict = api_gate.check(results, gate.updated(results, gate.NO_BASELINE))
    assert {each.kind for each in verdict.problems} == {
        *("nothing-compared", "not-the-derivative", "stale-disagreement")
    }


def test_reports_show_the_call_and_the_modes(results):
    verdict = api_gate.check(results, gate.NO_BASELINE)
    shown = "[gradgap-tape, binding-tape] wrong-value\n    tf.cosh(x0:float32[2, 3]): second derivative"
    assert shown in report.as_list(verdict, None)
    statuses = {each["op"]: each["status"] for each in json.loads(report.as_json(verdict, None))["ops"]}
    assert (statuses["tf.exp"], statuses["tf.cosh"]) == ("verified", "failed")


def test_the_record_reads_back(results, tmp_path):
    assert load_verified(tmp_path) == {}
    save_verified(results.verifications, "0.150.0", "2.15.1", tmp_path)
    assert load_verified(tmp_path) == results.verifications


def test_functions_are_chosen_by_any_name():
    assert first_names(["math.abs", "tf.abs", "nn.softmax"]) == ["tf.abs", "tf.nn.softmax"]
    with pytest.raises(GradGapError, match=r"Did you mean tf\.nn\.softmax"):
        first_names(["nn.sofmax"])


def test_options_are_crossed():
    def recipe(f, d):
        yield f([1, each(2, 3)], axis=each(None, 0))
        yield f(d.x([2]))

    cases = list(Row(recipe, ("float32", "int32"), 1).cases("tf.abs", 0))
    crossed = [([1, 2], None), ([1, 2], 0), ([1, 3], None), ([1, 3], 0)]
    assert [(case.args[0], case.kwargs["axis"]) for case in cases[:4]] == crossed
    assert len({case.name for case in cases}) == len(cases) == 9
    assert (cases[4].args[0].array != cases[4].replay[0][0].array).all()
