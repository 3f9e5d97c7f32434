"""tf.random, stateful and stateless, and the candidate samplers."""

from typing import Any

import numpy as np

from gradgap.api.table import equivalent, function, rule, shared
from gradgap.compiler.signature import BOOL, DTYPE, FLOAT, FLOATS, INT, NONE, TENSOR, TEXT, Sight, choice
from gradgap.sources.tf_private import private_member, tf

_BLIND = Sight.NOTHING
_ALGORITHMS = {"philox": 1, "threefry": 2, "auto_select": 3}
_SAMPLED = ("sampled_candidates", "true_expected_count", "sampled_expected_count")
_SAMPLER: dict[str, Any] = {"num_true": INT, "num_sampled": INT, "unique": BOOL}
_FORKS_ON_DTYPES = "Python tries the dtypes one by one"
_TINY = "Python asks NumPy for the dtype's least positive number"

function(
    *("tf.random.normal", "tf.random.truncated_normal", "tf.random.shuffle", "tf.random.categorical"),
    *("tf.random.poisson", "tf.random.stateless_categorical", "tf.random.stateless_poisson"),
    *("tf.random.stateless_normal", "tf.random.stateless_truncated_normal", "tf.random.fold_in"),
    *("tf.random.stateless_parameterized_truncated_normal", "tf.random_index_shuffle"),
    sees=_BLIND,
)
function("tf.random.stateless_binomial", output_dtype=DTYPE, sees=_BLIND)
function("tf.random.split", num=TENSOR, sees=_BLIND)


@equivalent("ops.shape_util.shape_tensor")
def _sizes(shape: Any) -> Any:
    """Python tests for an empty list, which would otherwise become float32."""
    return tf.convert_to_tensor(shape, dtype_hint=tf.int32)


@shared(alg=choice(*_ALGORITHMS), seed=TENSOR, sees=_BLIND)
def key_and_counter(seed: Any, alg: str) -> Any:
    key, counter = private_member("ops.random_ops_util._get_key_counter")(seed, _ALGORITHMS[alg])
    return key, counter, tf.constant(_ALGORITHMS[alg])


@equivalent("ops.random_ops_util.get_key_counter_alg")
def _generator_state(seed: Any, alg: Any) -> Any:
    """One function forks on the algorithm, and not each of its callers."""
    return key_and_counter(seed, alg)


def _seeds(seed: Any) -> dict[str, Any]:
    first, second = tf.compat.v1.random.get_seed(seed)
    return {"seed": first, "seed2": second}


def _stretched(unit: Any, minval: Any, maxval: Any, dtype: Any) -> Any:
    low = tf.convert_to_tensor(minval, dtype)
    return unit * (tf.convert_to_tensor(1 if maxval is None else maxval, dtype) - low) + low


@rule("tf.random.uniform", _FORKS_ON_DTYPES, minval=TENSOR, sees=_BLIND)
def uniform(shape: Any, minval: Any, maxval: Any, dtype: Any, seed: Any) -> Any:
    if not dtype.is_integer:
        unit = tf.raw_ops.RandomUniform(shape=_sizes(shape), dtype=dtype, **_seeds(seed))
        return _stretched(unit, minval, maxval, dtype)
    if maxval is None:
        raise ValueError("maxval must be given for an integer dtype")
    low, high = tf.convert_to_tensor(minval, dtype), tf.convert_to_tensor(maxval, dtype)
    return tf.raw_ops.RandomUniformInt(shape=_sizes(shape), minval=low, maxval=high, **_seeds(seed))


@rule("tf.random.stateless_uniform", _FORKS_ON_DTYPES, minval=NONE | TENSOR, alg=TEXT, sees=_BLIND)
def stateless_uniform(shape: Any, seed: Any, minval: Any, maxval: Any, dtype: Any, alg: Any) -> Any:
    key, counter, algorithm = key_and_counter(seed, alg)
    state = {"shape": _sizes(shape), "key": key, "counter": counter, "alg": algorithm}
    if not dtype.is_integer:
        if minval is None:
            raise ValueError("minval must not be null for a floating dtype")
        return _stretched(tf.raw_ops.StatelessRandomUniformV2(**state, dtype=dtype), minval, maxval, dtype)
    if (minval is None) != (maxval is None):
        raise ValueError("maxval must be given for an integer dtype, unless minval is null too")
    if minval is None:
        return tf.raw_ops.StatelessRandomUniformFullIntV2(**state, dtype=dtype)
    if dtype.is_unsigned:
        raise ValueError("dtype must not be unsigned when there are bounds")
    low, high = tf.convert_to_tensor(minval, dtype), tf.convert_to_tensor(maxval, dtype)
    return tf.raw_ops.StatelessRandomUniformIntV2(**state, minval=low, maxval=high)


def _gamma(draw: Any, alpha: Any, beta: Any, dtype: Any) -> Any:
    """`draw` takes the concentrations. No sample is zero, so each has a logarithm."""
    known = next((each for each in (tf.float32, tf.float64, tf.float16) if dtype == each), None)
    if known is None:
        raise ValueError("dtype must be float16, float32 or float64")
    alpha = tf.convert_to_tensor(alpha, dtype)
    least = tf.constant(float(np.finfo(known.as_numpy_dtype).tiny), dtype)
    if beta is None:
        return tf.maximum(least, draw(alpha))
    beta = tf.convert_to_tensor(beta, dtype)
    both = tf.raw_ops.BroadcastArgs(s0=tf.shape(alpha), s1=tf.shape(beta))
    return tf.maximum(least, tf.raw_ops.RealDiv(x=draw(tf.broadcast_to(alpha, both)), y=beta))


@rule("tf.random.gamma", _TINY, sees=_BLIND)
def gamma(shape: Any, alpha: Any, beta: Any, dtype: Any, seed: Any) -> Any:
    fixed = {"shape": tf.convert_to_tensor(shape, tf.int32), **_seeds(seed)}
    return _gamma(lambda each: tf.raw_ops.RandomGamma(alpha=each, **fixed), alpha, beta, dtype)


@rule("tf.random.stateless_gamma", _TINY, sees=_BLIND)
def stateless_gamma(shape: Any, seed: Any, alpha: Any, beta: Any, dtype: Any) -> Any:
    key, counter, algorithm = key_and_counter(seed, "auto_select")
    state = {"shape": _sizes(shape), "key": key, "counter": counter, "alg": algorithm}
    return _gamma(lambda each: tf.raw_ops.StatelessRandomGammaV3(alpha=each, **state), alpha, beta, dtype)


function("tf.nn.all_candidate_sampler", **_SAMPLER, sees=_BLIND, returns=_SAMPLED)
function(
    *("tf.random.uniform_candidate_sampler", "tf.random.log_uniform_candidate_sampler"),
    "tf.nn.learned_unigram_candidate_sampler",
    **_SAMPLER,
    range_max=INT,
    sees=_BLIND,
    returns=_SAMPLED,
)
function(
    "tf.nn.fixed_unigram_candidate_sampler",
    **_SAMPLER,
    range_max=INT,
    distortion=FLOAT,
    unigrams=FLOATS,
    sees=_BLIND,
    returns=_SAMPLED,
)
function("tf.nn.compute_accidental_hits", num_true=INT, sees=_BLIND, returns=("indices", "ids", "weights"))


@equivalent("ops.random_ops._maybe_set_static_shape_helper")
def _no_static_shape(*_: Any) -> None:
    """It only tells a graph what the op's own shape function does."""
