"""tf.nn: losses."""

import numpy as np

from gradgap.api.cases.builder import Calls, Draw, Fn, Input, cases, const, each, fixed

_UNIT = (0.1, 0.9)


def _probabilities(d: Draw, shape: list[int], axis: int = -1) -> Input:
    weights = d.array(shape, _UNIT)
    return fixed(d.of(weights / np.sum(weights, axis, keepdims=True)))


@cases("nn.softmax_cross_entropy_with_logits", "float32 float64 float16")
def softmax_cross_entropy(f: Fn, d: Draw) -> Calls:
    yield f(_probabilities(d, [3, 4]), d.x([3, 4]))
    yield f(labels=_probabilities(d, [2, 3, 4]), logits=d.x([2, 3, 4]))
    yield f(_probabilities(d, [4]), d.x([4]))
    yield f(_probabilities(d, [2, 3, 4], 1), d.x([2, 3, 4]), axis=1)
    yield f([[0, 1], [1, 0]], d.x([2, 2]))
    yield f(d.x([0, 3]), d.x([0, 3]))
    yield f(d.x([2, 3], _UNIT), d.x([2, 3])).wrong_derivative("Python takes the labels to add up to 1")
    yield f(d.x([2, 4]), d.x([2, 3])).rejects("labels", "logits")
    yield f(d.x([2, 3, 4]), d.x([2, 3, 4]), axis=each(3, -2)).rejects("axis")
    yield f(d.x([]), d.x([])).rejects("logits")
    yield f([0.25, 0.75], d.x([3, 2]))
    yield f(_probabilities(d, [3, 2], 0), d.x([3, 2]), axis=0)


@cases("nn.sparse_softmax_cross_entropy_with_logits", "float32 float64 float16")
def sparse_cross_entropy(f: Fn, d: Draw) -> Calls:
    yield f(d.ints([3], 0, 3), d.x([3, 4]))
    yield f(labels=d.ints([2, 3], 0, 3, "int64"), logits=d.x([2, 3, 4]))
    yield f(1, d.x([4]))
    yield f([0, 2], d.x([2, 3]))
    yield f(d.ints([0], 0, 1), d.x([0, 3]))
    yield f(each([0, 3], [[0], [1]], [0, 1, 2], [0.0, 1.0]), d.x([2, 3])).rejects("labels")
    yield f(d.ints([3, 2], 0, 3), d.x([2, 3, 4])).rejects("labels")
    yield f(0, d.x([])).rejects("logits")


@cases("nn.sigmoid_cross_entropy_with_logits", "float32 float64 float16")
def sigmoid_cross_entropy(f: Fn, d: Draw) -> Calls:
    yield f(labels=d.x([2, 3], _UNIT), logits=d.x([2, 3]))
    yield f([1.0, 0.0, 0.25, 1.0], d.of([0, 0, 50, -50]))
    yield f(1.0, d.x([]))
    yield f(each(d.x([2]), d.x([1, 1]), const([[0], [1]])), d.x([2, 1])).rejects("labels")
    yield f(logits=d.x([2])).rejects("labels")


@cases("nn.weighted_cross_entropy_with_logits", "float32 float64 float16")
def weighted_cross_entropy(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3], _UNIT), d.x([2, 3]), 1.1)
    yield f(d.x([2, 3], _UNIT), d.x([2, 3]), pos_weight=each(3, d.x([3], (0.5, 2))))
    yield f([1.0, 0.0], d.of([-60, 60]), 2.0)
    yield f([1.0, 0.0], d.of([0, 0]), 2.0).wrong_derivative("Python's abs and relu have no slope at zero")
    yield f(d.x([3]), d.x([2, 3]), 2.0).rejects("labels")


@cases("nn.log_poisson_loss", "float32 float64")
def log_poisson_loss(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3], (1.5, 4)), d.x([2, 3]), compute_full_loss=each(False, True))
    yield f([0.0, 1.0, 3.0], d.x([3]), True)
    yield f(d.x([3]), d.x([2, 3])).rejects("targets")


@cases("nn.l2_loss nn.scale_regularization_loss", "float32 float64 float16")
def total(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]))
    yield f(each(d.x([0]), 0.5, [d.x([]), d.x([])]))
    yield f(const([True])).rejects("t" if f.name == "tf.nn.l2_loss" else "regularization_loss")


@cases("nn.compute_average_loss", "float32 float64")
def average_loss(f: Fn, d: Draw) -> Calls:
    yield f(d.x([4, 2]))
    yield f(d.x([4]), global_batch_size=each(8, 0, const(8, "int64")))
    yield f(d.x([4]), sample_weight=each(0.5, d.x([4]), d.x([4, 1])))
    yield f(d.x([4, 2]), d.x([4]), 16)
    yield f(d.x([0]))
    yield f(d.x([])).rejects("per_example_loss")
    yield f(d.x([4]), global_batch_size=each(-1, 2.0, [4])).rejects("global_batch_size")


@cases("nn.nce_loss nn.sampled_softmax_loss", "float32 float64")
def sampled(f: Fn, d: Draw) -> Calls:
    def drawn(true: int) -> tuple[Input, ...]:
        return const([1, 4, 5], "int64"), fixed(d.x([2, true], _UNIT)), fixed(d.x([3], _UNIT))

    weights, biases, inputs, labels = d.x([6, 3]), d.x([6]), d.x([2, 3]), const([[1], [2]], "int64")
    yield f(weights, biases, labels, inputs, 3, 6, sampled_values=drawn(1))
    yield f(
        weights,
        biases,
        const([[1, 0], [2, 5]]),
        inputs,
        3,
        6,
        2,
        drawn(2),
        remove_accidental_hits=each(True, False),
    )
    yield f(weights, biases, labels, inputs, num_sampled=3, num_classes=6).random()
    yield f(weights, biases, labels, inputs, 3, 6, num_true=2).rejects("num_true")
    yield f(weights, biases, labels, d.x([2, 4]), 3, 6).rejects("inputs")
