"""tf.random and the candidate samplers."""

from gradgap.api.cases.builder import Calls, Draw, Fn, cases, const, dt, each, fixed, static_shape

_REALS = "float32 float64 float16"
_SEED = [3, 14]


@cases("random.normal random.truncated_normal", _REALS)
def normal(f: Fn, d: Draw) -> Calls:
    yield f([2, 3], 0.1, 2.5, d.dt).random()
    yield f(each([], [0, 2], const([3], "int64"), [const(2), 2], static_shape(2))).random()
    yield f([2, 3], mean=d.x([3]), stddev=d.x([2, 1], (0.5, 2)), seed=7).random()
    yield f([2], dtype=dt.int32).rejects("dtype")
    yield f(each([-1], [1.5], 3)).rejects("shape")
    yield f([2], mean=d.to("float64").x([2])).rejects("mean")


@cases("random.uniform", _REALS)
def uniform(f: Fn, d: Draw) -> Calls:
    yield f([2, 3], -0.1, 2.5, d.dt).random()
    yield f(each([], [0], const([3])), maxval=each(None, 4)).random()
    yield f([2, 3], d.x([3], (-2, -1)), d.x([2, 1], (1, 2)), seed=7).random()
    yield f([4], each(0, -2, const(1)), 5, dt.int32).random()
    yield f([4], maxval=2**40, dtype=dt.int64).random()
    yield f([2], dtype=dt.int32).rejects("maxval")
    yield f([2], 0, 2.5, dt.int32).rejects("maxval")
    yield f([2], 0, 2, each(dt.uint8, dt.complex64)).rejects("dtype")


@cases("random.shuffle", "float32 int64")
def shuffle(f: Fn, d: Draw) -> Calls:
    yield f(d.distinct([4, 2])).random(lambda y: y.sum(0))
    yield f([1, 2, 3], seed=5).random(lambda y: y.prod())
    yield f(each(fixed(d.x([])), fixed(d.x([0, 2])), fixed(d.x([1, 3]))))


@cases("random.categorical", _REALS)
def categorical(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]), 4).random()
    yield f([[0.0, 1.0]], each(0, const(2)), dt.int32, seed=3).random()
    yield f(d.x([3]), 1).rejects("logits")
    yield f(d.x([1, 3]), 1, dt.float32).rejects("dtype")


@cases("random.gamma", "float32 float64")
def gamma(f: Fn, d: Draw) -> Calls:
    yield f([2], d.x([3], (1, 3)), d.x([2, 1], (1, 2)), d.dt).random()
    yield f([3], each(0.5, [1.0, 4.0]), seed=2).random()
    yield f([3], 1.0, dtype=dt.int32).rejects("dtype")


@cases("random.poisson", "float32 float64")
def poisson(f: Fn, d: Draw) -> Calls:
    yield f([2], fixed(d.x([3], (1, 3))), d.dt).random()
    yield f([3], each(0.5, [1, 20]), dt.int64, seed=2).random()
    yield f([-1], 1.0).rejects("shape")


@cases("random.stateless_normal random.stateless_truncated_normal", _REALS)
def stateless_normal(f: Fn, d: Draw) -> Calls:
    yield f([2, 3], d.ints([2], -99, 99), 0.1, 2.3, d.dt)
    yield f(each([], [0, 2], [const(2), 2]), each(_SEED, [1, const(-5)], const([2**40, 1], "int64")))
    yield f([2, 3], _SEED, d.x([3]), d.x([2, 1]), alg=each("philox", "auto_select"))
    yield f([2], each(1, [1, 2, 3], [0.5, 1.0])).rejects("seed")
    yield f([2], _SEED, alg="dice").rejects("alg")


@cases("random.stateless_uniform", _REALS)
def stateless_uniform(f: Fn, d: Draw) -> Calls:
    yield f([2, 3], d.ints([2], -99, 99), -0.1, 2.3, d.dt)
    yield f(each([], [0], const([3])), _SEED, maxval=each(None, 4))
    yield f([2, 3], _SEED, d.x([3]), d.x([2, 1]), alg="philox")
    yield f([4], _SEED, each(-2, const(1)), 50, dt.int32)
    yield f([4], _SEED, maxval=2**40, dtype=dt.int64)
    yield f([3], _SEED, minval=None, maxval=None, dtype=each(dt.int32, dt.int64, dt.uint32))
    yield f([2], _SEED, dtype=dt.int32).rejects("maxval")
    yield f([2], _SEED, minval=None).rejects("minval")
    yield f([2], _SEED, 0, 4, each(dt.uint32, dt.int8)).rejects("dtype")


@cases("random.stateless_categorical", _REALS)
def stateless_categorical(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 5]), 6, d.ints([2], 0, 99))
    yield f([[0.0, 1.0]], each(0, const(5)), _SEED, dt.int32)
    yield f(d.x([3]), 1, _SEED).rejects("logits")
    yield f(d.x([1, 3]), 1, _SEED, dt.float32).rejects("dtype")


_IMPLICIT = "it is the derivative of the quantile, while the sampler rejects draws"


@cases("random.stateless_gamma", "float32 float64")
def stateless_gamma(f: Fn, d: Draw) -> Calls:
    yield f([2, 3], _SEED, d.x([3], (1, 3)), d.x([2, 1], (1, 2)), d.dt).stands(_IMPLICIT)
    yield f([3, 2], d.ints([2], 0, 99), each(0.1, [1.0, 4.0]), each(None, 0.3), dt.float64)
    yield f([3], _SEED, [1.0, 2.0]).rejects("shape")
    yield f([3], _SEED, 1.0, dtype=dt.int32).rejects("dtype")


@cases("random.stateless_poisson", "float32 float64")
def stateless_poisson(f: Fn, d: Draw) -> Calls:
    yield f([2, 3], d.ints([2], 0, 99), fixed(d.x([3], (1, 30))))
    yield f([3, 2], _SEED, each(0.5, [1, 20]), dt.int64)
    yield f([3], _SEED, [1.0, 2.0]).rejects("shape")


@cases("random.stateless_binomial", "float32 float64")
def stateless_binomial(f: Fn, d: Draw) -> Calls:
    yield f([2, 3], d.ints([2], 0, 99), fixed(d.of([5, 20, 100])), fixed(d.x([3], (0.2, 0.8))))
    yield f([3, 2], _SEED, each(10, [10.0, 20.0]), 0.3, dt.int64)
    yield f([3], _SEED, [1.0, 2.0], 0.5).rejects("shape")


@cases("random.stateless_parameterized_truncated_normal", "float32 float64")
def parameterized_truncated_normal(f: Fn, d: Draw) -> Calls:
    bounds = d.x([3], (-3, -2)), d.x([], (2, 3))
    yield f([2, 3], _SEED, d.x([3], (-1, 1)), d.x([2, 1], (0.5, 1)), *bounds).stands(_IMPLICIT)
    yield f([4], d.ints([2], 0, 99), stddevs=each(1.0, 0.3))
    yield f([3], _SEED, [1.0, 2.0]).rejects("shape")


@cases("random.split", "int32 int64")
def split(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2]))
    yield f(_SEED, each(0, 3, const(4)), each("philox", "auto_select"))
    yield f([1, 2, 3]).rejects("seed")


@cases("random.fold_in", "int32 int64")
def fold_in(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2]), d.x([]))
    yield f(_SEED, 7, each("philox", "auto_select"))
    yield f(_SEED, 0.5).rejects("data")


@cases("random_index_shuffle", "int32 int64")
def index_shuffle(f: Fn, d: Draw) -> Calls:
    yield f(d.of([0, 3, 7]), d.ints([3], 0, 99), d.of(20))
    yield f(2, [1, 2, 3], 9, rounds=6)
    yield f(2, [1, 2], 9).rejects("seed")


_CLASSES = const([[0, 2], [3, 1]], "int64")


@cases("random.uniform_candidate_sampler random.log_uniform_candidate_sampler")
def samplers(f: Fn, d: Draw) -> Calls:
    yield f(_CLASSES, 2, 3, each(True, False), 6).random()
    yield f([[1], [4]], 1, 2, False, 5, seed=4).random()
    yield f(_CLASSES, 1, 3, False, 6).rejects("num_true")
    yield f(_CLASSES, 2, 7, True, 6).rejects("range_max")


@cases("nn.learned_unigram_candidate_sampler")
def learned_sampler(f: Fn, d: Draw) -> Calls:
    """Its kernel learns from every call, so only a range of one class has a fixed distribution."""
    yield f(const([[0], [0]], "int64"), 1, 1, each(True, False), 1)
    yield f(_CLASSES, 2, 3, False, 2**31).rejects("range_max")


@cases("nn.fixed_unigram_candidate_sampler")
def fixed_sampler(f: Fn, d: Draw) -> Calls:
    yield f(_CLASSES, 2, 3, False, 4, unigrams=[4.0, 1.0, 2.0, 0.5], distortion=each(1.0, 0.5)).random()
    yield f(_CLASSES, 2, 2, True, 4, num_reserved_ids=1, unigrams=[4, 1, 2]).random()
    yield f(_CLASSES, 2, 3, False, 4).rejects("unigrams")


@cases("nn.all_candidate_sampler")
def all_sampler(f: Fn, d: Draw) -> Calls:
    yield f(each(_CLASSES, [[0, 1]]), 2, 4, True)
    yield f(_CLASSES, 1, 4, True).rejects("num_true")


@cases("nn.compute_accidental_hits")
def accidental_hits(f: Fn, d: Draw) -> Calls:
    yield f(_CLASSES, each(const([1, 5, 2], "int64"), [7, 8]), 2)
    yield f(_CLASSES, [1], 3).rejects("num_true")
