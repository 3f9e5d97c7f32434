"""Looking up rows of a table."""

from gradgap.api.cases.builder import Calls, Draw, Fn, cases, const, each, sparse, variable

_PLACES = [[0, 0], [0, 2], [2, 0], [2, 1], [3, 1]]
_COMBINERS = each("mean", "sum", "sqrtn")


@cases("nn.embedding_lookup", "float32 float64 int32")
def lookup(f: Fn, d: Draw) -> Calls:
    yield f(d.x([5, 3]), d.ints([2, 4], 0, 4))
    yield f(variable(d.x([4, 2, 2])), each(2, [3, 0, 3], const([1], "int64"), d.ints([0], 0, 0)))
    yield f(d.x([4, 3], (1, 2)), each(1, [[0, 2]]), max_norm=each(0.7, 9, d.x([], (0.5, 1))))
    yield f([d.x([3, 2]), d.x([2, 2]), d.x([2, 2])], d.ints([2, 3], 0, 6), each(None, 0.1))
    yield f([d.x([3, 2])], [2, 0])
    yield f(d.x([4, 3]), each([4], [-1], [0.5])).rejects("ids")
    yield f([], [0]).rejects("params")


@cases("nn.embedding_lookup_sparse", "float32 float64")
def lookup_sparse(f: Fn, d: Draw) -> Calls:
    ids = sparse(_PLACES, d.ints([5], 0, 3, "int64"), [5, 3])
    weights = sparse(_PLACES, d.x([5], (0.5, 2)), [5, 3])
    yield f(d.x([4, 2]), ids, each(None, weights))
    yield f(d.x([4, 2]), ids, None, _COMBINERS)
    yield f(d.x([4, 2]), ids, weights, "sum")
    yield f(d.x([4, 2]), ids, weights, "sqrtn").wrong_derivative("an empty row makes it NaN", order=2)
    yield f(d.x([4, 2, 2], (1, 2)), ids, weights, max_norm=0.5, allow_fast_lookup=True)
    yield f([d.x([2, 3]), d.x([2, 3])], ids, None, "sum")
    yield f(d.x([4, 2]), ids, None, "max").rejects("combiner")
    yield f(d.x([4, 2]), ids, sparse([[0, 0]], d.x([1]), [5, 3])).rejects("sp_weights")


@cases("nn.safe_embedding_lookup_sparse", "float32 float64")
def safe_lookup_sparse(f: Fn, d: Draw) -> Calls:
    ids = sparse(_PLACES, const([1, 3, -1, 2, 0], "int64"), [5, 3])
    weights = sparse(_PLACES, d.of([1.5, -0.5, 1.0, 2.0, -1.0]), [5, 3])
    yield f(d.x([4, 2]), ids, each(None, weights))
    yield f(d.x([4, 2]), ids, weights, _COMBINERS, default_id=each(None, 2))
    yield f([d.x([2, 3], (1, 2)), d.x([2, 3], (1, 2))], ids, combiner=None, default_id=0, max_norm=0.5)
    yield f(d.x([4, 2]), sparse([[0, 1, 0], [1, 0, 1]], const([3, 1]), [2, 2, 2]))
    yield f(d.x([4, 2]), ids, combiner="max").rejects("combiner")
    yield f(d.to("float16").x([4, 2]), ids, weights).rejects("embedding_weights")
