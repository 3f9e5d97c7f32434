"""tf.sparse."""

from gradgap.api.cases.builder import Calls, Draw, Fn, cases, const, each, fixed, sparse

_NUMBERS = "float32 float64 int32"
_ANY = "float32 int64 string bool"
_UNORDERED = [[1, 2], [0, 1], [1, 0]]


@cases("sparse.from_dense", "float32 int32")
def from_dense(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]))
    yield f(each([[0, 2], [0, 0]], const(["", "a"]), const([False, True]), fixed(d.of([[0.0, 0.0]]))))
    yield f(3).rejects("tensor")


@cases("sparse.to_dense", _ANY)
def to_dense(f: Fn, d: Draw) -> Calls:
    yield f(d.sparse([2, 3]))
    yield f(d.sparse([2, 2, 2]), each(0.5, d.x([])))
    yield f(d.sparse([3], 0))
    yield f(sparse(_UNORDERED, d.x([3]), [2, 3]), validate_indices=False)
    yield f(sparse(_UNORDERED, d.x([3]), [2, 3])).rejects("sp_input")


@cases("sparse.eye", "float32 int32")
def eye(f: Fn, d: Draw) -> Calls:
    yield f(3, dtype=d.dt)
    yield f(each(0, 2, const(4)), each(3, const(1, "int64")))
    yield f(-1).rejects("num_rows")


@cases("sparse.add", "float32 int32 complex64")
def add(f: Fn, d: Draw) -> Calls:
    yield f(d.sparse([2, 3]), d.sparse([2, 3]))
    yield f(
        d.sparse([2, 3], within=(2, 3)), sparse([[0, 0], [1, 1]], d.of([0.1, 0.2]), [2, 3]), threshold=0.5
    )
    yield f(d.sparse([2, 3]), d.x([2, 3]))
    yield f(d.x([4]), d.sparse([4]))
    yield f(d.sparse([2, 3]), each(d.sparse([3, 3]), d.x([3]))).rejects("b")


@cases("sparse.maximum sparse.minimum", _NUMBERS)
def extremes(f: Fn, d: Draw) -> Calls:
    yield f(d.sparse([2, 3]), d.sparse([2, 3]))
    yield f(d.sparse([2, 3]), d.sparse([3, 3])).rejects("sp_b")


@cases("sparse.sparse_dense_matmul", "float32 float64 complex64")
def matmul(f: Fn, d: Draw) -> Calls:
    yield f(d.sparse([2, 3]), d.x([3, 4]))
    yield f(d.sparse([3, 3]), d.x([3, 3]), each(True, False), each(True, False))
    yield f(d.x([3, 3]), d.sparse([3, 3]), each(True, False), each(True, False))
    yield f(d.sparse([2, 2]), [[1.0], [0.5]])
    yield f(d.sparse([2, 3]), d.x([2, 3])).rejects("b")


@cases("sparse.concat", "float32 string")
def concat(f: Fn, d: Draw) -> Calls:
    yield f(1, [d.sparse([2, 3]), d.sparse([2, 1])])
    yield f(each(0, -1), [d.sparse([2, 3]), d.sparse([1, 2]), d.sparse([3, 1])], expand_nonconcat_dims=True)
    yield f(0, [d.sparse([2]) for _ in range(10)])
    yield f(0, [d.sparse([2, 2])])
    yield f(0, [d.sparse([2, 3]), d.sparse([2, 2])]).rejects("sp_inputs")
    yield f(2, [d.sparse([2, 2]), d.sparse([2, 2])]).rejects("axis")


@cases("sparse.split", "float32 int64")
def split(f: Fn, d: Draw) -> Calls:
    yield f(sp_input=d.sparse([2, 5]), num_split=2, axis=1)
    yield f(sp_input=d.sparse([10, 2]), num_split=each(1, 10), axis=each(0, -2))
    yield f(sp_input=d.sparse([2, 2]), num_split=2).rejects("axis")
    yield f(sp_input=d.sparse([2, 2]), num_split=3, axis=0).rejects("num_split")


@cases("sparse.expand_dims", "float32 string")
def expand_dims(f: Fn, d: Draw) -> Calls:
    yield f(d.sparse([2, 3]))
    yield f(d.sparse([2, 3]), each(0, 1, -2, const(2)))
    yield f(d.sparse([2, 3]), 3).rejects("axis")


@cases("sparse.fill_empty_rows", "float32 int64")
def fill_empty_rows(f: Fn, d: Draw) -> Calls:
    yield f(sparse([[0, 1], [2, 0], [2, 2]], d.x([3]), [4, 3]), each(7, d.x([])))
    yield f(d.sparse([2, 2], 0), 0)
    yield f(d.sparse([2, 2]), [1.0, 2.0]).rejects("default_value")


@cases("sparse.reduce_sum sparse.reduce_max", _NUMBERS)
def reductions(f: Fn, d: Draw) -> Calls:
    def values() -> object:
        drawn = d.distinct([4])
        return sparse(
            [[0, 0, 1], [0, 2, 0], [1, 0, 0], [1, 0, 1]],
            drawn,
            [2, 3, 2],
        )

    yield f(values(), 1)
    yield f(values(), each(None, -1, [0, 2], const([1])), each(None, True))
    yield f(values(), 1, output_is_sparse=True).not_compiled()
    yield f(values(), 3).rejects("axis")


@cases("sparse.reorder", "float32 string")
def reorder(f: Fn, d: Draw) -> Calls:
    yield f(sparse(_UNORDERED, d.x([3]), [2, 3]))
    yield f(d.sparse([3], 0))


@cases("sparse.reset_shape")
def reset_shape(f: Fn, d: Draw) -> Calls:
    yield f(sparse([[0, 1], [1, 0]], d.x([2]), [4, 3]), each(None, [4, 5], const([6, 3], "int64")))
    yield f(d.sparse([2, 3], 0))
    yield f(d.sparse([2, 3]), each([2, 2], [2, 3, 1], 4)).rejects("new_shape")


@cases("sparse.reshape", "float32 string")
def reshape(f: Fn, d: Draw) -> Calls:
    yield f(d.sparse([2, 6]), [3, 4])
    yield f(d.sparse([2, 6]), each([-1], [2, -1, 2], const([12, 1]), [const(4), -1]))
    yield f(d.sparse([2, 6]), each([5], [-1, -1], [5, -1])).rejects("shape")


@cases("sparse.retain", "float32 string")
def retain(f: Fn, d: Draw) -> Calls:
    yield f(d.sparse([2, 3], 4), d.mask([4]))
    yield f(d.sparse([2, 3], 2), each([True, False], [False, False]))
    yield f(d.sparse([2, 3], 2), each([True], [[True, False]])).rejects("to_retain")


@cases("sparse.slice", "float32 int32")
def slices(f: Fn, d: Draw) -> Calls:
    yield f(d.sparse([3, 4]), [1, 0], each([2, 3], const([9, 1], "int64")))
    yield f(d.sparse([3, 4]), [1], [2, 3]).rejects("start")


@cases("sparse.softmax", "float32 float64")
def softmax(f: Fn, d: Draw) -> Calls:
    yield f(d.sparse([2, 3]))
    yield f(d.sparse([2, 2, 3]))
    yield f(d.sparse([3])).rejects("sp_input")


@cases("sparse.transpose", "float32 string")
def transpose(f: Fn, d: Draw) -> Calls:
    yield f(d.sparse([2, 3]))
    yield f(d.sparse([2, 3, 2]), each(None, [1, 0, 2], const([2, 0, 1])))
    yield f(d.sparse([2, 3]), [0, 2]).rejects("perm")


@cases("sparse.to_indicator", "int64 int32")
def to_indicator(f: Fn, d: Draw) -> Calls:
    yield f(d.sparse([2, 3], within=(0, 4)), 5)
    yield f(d.sparse([2, 2, 2], within=(0, 2)), const(4))
    yield f(sparse([[0, 0]], d.of([7]), [1, 1]), 3).rejects("vocab_size")


@cases("sparse.bincount", "int32 int64")
def bincount(f: Fn, d: Draw) -> Calls:
    ids = sparse([[0, 0], [0, 2], [1, 1]], d.of([3, 3, 1]), [2, 3])
    weights = sparse([[0, 0], [0, 2], [1, 1]], const([2, 5, 1]), [2, 3])
    yield f(each(d.x([2, 4], (0, 5)), ids), axis=each(0, -1))
    yield f(d.x([2, 4], (0, 5)), fixed(d.to("float32").x([2, 4])), each(None, -1))
    yield f(ids, weights, each(0, -1))
    yield f([1, 1, 4, 6], minlength=each(None, 9), maxlength=each(None, 5), binary_output=True)
    yield f([1, 2], [1, 1], binary_output=True).rejects("weights")
    yield f([[1, 2]], axis=1).rejects("axis")
    yield f(ids, each([1, 1, 1], sparse([[0, 0], [0, 1], [1, 1]], const([2, 5, 1]), [2, 3]))).rejects(
        "weights"
    )


@cases("sparse.cross sparse.cross_hashed", "string int64 int32")
def cross(f: Fn, d: Draw) -> Calls:
    yield f([d.sparse([2, 3]), d.to("string").sparse([2, 2])])
    yield f([d.x([2, 1]), d.to("int32").x([2, 2]), d.x([2, 1])])
    if f.name.endswith("hashed"):
        yield f([d.x([2, 2]), d.x([2, 1])], 100, each(None, 0, 12345))
    else:
        yield f([d.x([2, 2]), d.x([2, 1])], separator="-")
    yield f([d.x([2, 1]), d.x([3, 1])]).rejects("inputs")
