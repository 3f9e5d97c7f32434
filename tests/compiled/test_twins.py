"""A compiled step gives what it gives eagerly, call by call, or says why it is not compiled."""

import pytest

from tests.scenarios import assert_close

CALLS = 20
CHECKS = 1  # the sixteenth call of a trace is traced again

# Each step, and how often it is traced: twice where the first call makes variables.
COMPILED = {
    "Perceptron": 1,
    "KerasWithAdam": 2,
    "KerasConvolution": 2,
    "KerasText": 2,
    "LayerThatBuildsItself": 2,
    "Metric": 1,
    "ReadsBetweenWrites": 1,
    "ArgumentsConstantsAndNulls": 1,
    "ConstantsFromNumpy": 1,
    "Embedding": 1,
    "GradientPenalty": 1,
    "CustomAndRecomputed": 1,
    "MaskedMean": 1,
    "MaskedSum": 1,
    "Normalised": 1,
    "Branch": 1,
    "BranchThatGuardsAnIndex": 1,
    "Accumulation": 2,
    "Loop": 1,
    "LoopThatGrowsAndBranches": 1,
    "LoopOnAVariable": 1,
    "CallsACompiledOne": 1,
    "Iterator": 1,
}
EAGER = {
    "BranchesInCSharp": "reads a tensor's value in C#",
    "ReadsThroughNumpy": "reads a tensor's value in C#",
    "ReadsAVariable": "reads a tensor's value in C#",
    "ReadsInABranch": "reads a tensor's value in C#",
    "UsesTheBindingsCond": "Functions.cond",
    "ReadsAShapeThatVaries": "depends on the shape of a tensor",
    "UsesAShapeThatVaries": "depends on the shape of a tensor",
    "CarriesATensor": "changes the C# variable state in every call",
    "CountsItsSteps": "changes the C# variable count in every call",
    "CountsInAnExpression": "changes the C# variable count in every call",
    "TakesFromAnEnumerator": "changes the C# variable rates in every call",
    "DrawsFromTheSharedGenerator": "draws random numbers in C#",
    "DrawsInCSharp": "changes the C# variable random in every call",
    "MakesAVariableEachTime": "makes a variable or an iterator in every call",
    "RunsOnAnotherThread": "runs ops on another thread",
    "StatefulLayer": "calls the stateful layer",
}


def run(call, name, jit=False):
    outcome = call("Twins.Run", name, jit)
    assert not isinstance(outcome, str), outcome
    expected, actual, runs, warnings = outcome
    assert len(expected) == CALLS
    assert not [each for each in expected if isinstance(each, str)]
    assert_close(actual, expected, 2e-5)
    return runs - CHECKS, warnings


@pytest.mark.parametrize("name", COMPILED)
def test_a_step_is_compiled(call, name):
    assert run(call, name) == (COMPILED[name], "")


@pytest.mark.parametrize("name", EAGER)
def test_a_step_that_would_be_frozen_runs_eagerly_and_says_why_once(call, name):
    _, warnings = run(call, name)
    assert warnings.count("GradGap warning") == 1
    assert "runs eagerly" in warnings
    assert EAGER[name] in warnings


@pytest.mark.parametrize(
    "name", ["Perceptron", "KerasWithAdam", "ReadsBetweenWrites", "Embedding", "Accumulation"]
)
def test_xla_compiles_a_step(call, name):
    assert run(call, name, jit=True) == (COMPILED[name], "")


def test_a_step_that_xla_refuses_goes_on_without_it(call):
    runs, warnings = run(call, "Iterator", jit=True)
    assert runs == 1
    assert "runs without XLA" in warnings
