"""`tf.function`, and what its steps hand to `GradGap.TF`."""

import pytest

# How often the C# runs in six calls: once more where the change is to a value that the trace holds.
TRACES = {
    "literals": 1,
    "an array's item": 2,
    "another array": 2,
    "a matrix": 2,
    "a list": 2,
    "a number": 2,
    "a number in a tuple": 2,
    "a flag": 2,
    "a tuple": 2,
    "a variable": 1,
    "a small NDArray": 2,
    "an NDArray in a list": 2,
    "an NDArray's static value": 2,
    "a large NDArray": 1,
    "a constant of a large NDArray": 1,
    "a large NDArray's static value": 6,
}


@pytest.mark.parametrize(("name", "traces"), TRACES.items())
def test_a_step_compiles_and_follows_what_it_captures(call, name, traces):
    reply = call("Steps.Run", name)
    assert not isinstance(reply, str), reply
    results, (runs, warnings) = reply
    compiled, eager = zip(*results, strict=True)
    assert compiled == eager
    assert (eager[0] == eager[-1]) == (name == "literals")
    assert runs == traces, warnings
    assert ("reads a tensor's value" in warnings) if traces == 6 else warnings == ""


def test_each_shape_of_delegate(call):
    assert call("Steps.Shapes") == [7, 4, [5, None, 2], [6, [3, 5], [5, 2]], [5, 6], [3, 2], 2]


def test_a_derivative_that_cannot_be_built_leaves_the_thread_eager(call):
    assert call("Steps.AfterAFailedDerivative") == [2, 2, 2, True, [1, 4]]
