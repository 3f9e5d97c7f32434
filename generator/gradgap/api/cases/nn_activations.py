"""tf.nn: activations, dropout and the choice of the largest."""

import numpy as np

from gradgap.api.cases.builder import Calls, Draw, Fn, cases, const, dt, each, fixed


@cases("nn.softmax nn.log_softmax", "float32 float64 float16")
def softmax(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3, 4]))
    yield f(d.x([2, 3, 2, 4]), axis=each(0, 1, 3, -1, -2))
    yield f(d.x([5]))
    yield f(d.x([0, 3]))
    yield f([[1.0, 2.0], [1000.0, -1000.0]])
    yield f(d.x([2, 3]), axis=each(2, -3)).rejects("axis")
    yield f(d.x([])).rejects("logits")
    yield f(const([1, 2])).rejects("logits")


@cases("nn.gelu", "float32 float64 float16")
def gelu(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]), approximate=each(False, True))
    yield f(each(0.5, [-1.0, 0.0, 2.0]))
    yield f(const([1, 2])).rejects("features")


@cases("nn.leaky_relu", "float32 float64 float16 int32")
def leaky_relu(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]))
    yield f(d.x([2, 3]), alpha=each(0.01, 0, 2, -0.5))
    yield f(each(-3, [-1.0, 2.0]))
    yield f(const([True])).rejects("features")


@cases("nn.relu6", "float32 float64 int32")
def relu6(f: Fn, d: Draw) -> Calls:
    yield f(d.x([3, 4], (-3, 9)))
    yield f([-1.0, 3.0, 7.0])
    yield f(const([True])).rejects("features")


@cases("nn.crelu", "float32 float64 int32")
def crelu(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]))
    yield f(d.x([2, 3, 2]), axis=each(0, -2))
    yield f(d.x([2, 3]), axis=2).rejects("axis")


@cases("nn.silu", "float32 float64 float16", rich=2)
def silu(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]))
    yield f(d.x([2, 3]), beta=1.702)
    yield f(d.x([2, 3]), beta=each(2, d.x([])))
    yield f(d.x([2, 3]), d.x([3])).wrong_derivative("Python sums the slopes of all the betas")
    yield f(const([1, 2])).rejects("features")


@cases("nn.bias_add", "float32 float64 int32")
def bias_add(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]), d.x([3]))
    yield f(d.x([2, 3, 2, 4]), d.x([4]), data_format=each("NHWC", "N...C"))
    yield f(d.x([2, 3, 2, 4]), d.x([3]), data_format=each("NCHW", "NC..."))
    yield f(d.x([2, 3, 4]), d.x([3]), "NCW")
    yield f(d.to("float64").x([2, 2]), [0.1, 0.2])
    yield f(d.x([2, 3]), each(d.x([2]), d.x([1, 3]))).rejects("bias")
    yield f(d.x([2, 3]), d.x([3]), "CN").rejects("data_format")


@cases("nn.dropout", "float32 float64 float16")
def dropout(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]), 0.3).random()
    yield f(d.x([2, 3]), rate=fixed(const(0.25)), seed=3).random()
    yield f(d.x([2, 3]), 0.5, noise_shape=each([2, 1], [None, 1], [3], const([2, 1]), [const(2), 1])).random(
        lambda y: (y != 0).sum(-1) % 3 == 0
    )
    yield f(d.x([2, 3]), each(0, 0.0))
    yield f(d.x([0, 3]), 0.5)
    yield f(d.x([2, 3]), each(1, -0.1, [0.5], const([0.5]), const(0.5, "float64"))).rejects("rate")
    yield f(const([1, 2]), 0.5).rejects("x")
    yield f(d.x([2, 3]), 0.5, noise_shape=each([2, 2], [None])).rejects("noise_shape")


@cases("nn.top_k", "float32 float64 int32")
def top_k(f: Fn, d: Draw) -> Calls:
    yield f(d.distinct([2, 5]), 3)
    yield f(d.distinct([4]))
    yield f(d.distinct([2, 2, 4]), k=each(0, 4, const(2)))
    yield (
        f(d.distinct([2, 5]), 3, sorted=False)
        .up_to(lambda *both: [np.sort(part) for part in both])
        .differentiates()
    )
    yield f(fixed(d.distinct([2, 5])), 2, index_type=dt.int64)
    yield f([3, 1, 3, 2], 2)
    yield f(d.distinct([2, 3]), each(4, -1)).rejects("k")
    yield f(d.x([])).rejects("input")


@cases("nn.in_top_k")
def in_top_k(f: Fn, d: Draw) -> Calls:
    yield f(each(d.ints([6], 0, 3), d.ints([6], 0, 3, "int64")), d.distinct([6, 4]), 2)
    yield f([0, 1, 7], [[1.0, 1.0], [2.0, 1.0], [0.0, 1.0]], k=const(1))
    yield f(d.ints([5], 0, 3), d.distinct([6, 4]), 2).rejects("targets")


@cases("approx_top_k nn.approx_max_k")
def approximate_top(f: Fn, d: Draw) -> Calls:
    yield f(d.distinct([2, 6]), 2)
    yield f(d.distinct([5]), k=3, recall_target=0.9)
    yield f(d.distinct([2, 3]), 4).rejects("k")


@cases("nn.isotonic_regression", "float32 float64 int32 int16")
def isotonic_regression(f: Fn, d: Draw) -> Calls:
    yield f(d.distinct([2, 5]))
    yield f(d.distinct([4, 3]), decreasing=False, axis=each(-1, 0))
    yield f(d.x([2, 3]), axis=2).rejects("axis")


@cases("nn.zero_fraction", "float32 int32 bool")
def zero_fraction(f: Fn, d: Draw) -> Calls:
    yield f(fixed(d.of([[0, 1, 0], [1, 1, 0]])))
    yield f(each(d.x([0]), 0, [0.0, 2.0, 3.0]))
