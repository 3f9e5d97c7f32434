"""Selecting, scattering, repeating and sorting, and the functions on diagonals."""

from gradgap.api.cases.builder import Calls, Draw, Fn, cases, const, dt, each, fixed, ndarray, variable

ANY = "float32 float64 int32"


@cases("gather", f"{ANY} string")
def gather(f: Fn, d: Draw) -> Calls:
    yield f(d.x([4, 3]), [2, 0, 2])
    yield f(d.x([4, 3]), each(1, d.ints([2, 2], 0, 2, "int64")), axis=each(-1, const(1)))
    yield f(d.x([2, 3, 4]), d.ints([2, 2], 0, 1), axis=each(None, 2, 0), batch_dims=1)
    yield f(d.x([2, 3, 4]), d.ints([2, 3, 2], 0, 3), batch_dims=-1)
    yield f(each(variable(d.x([4, 3])), [10, 20, 30]), d.ints([5], 0, 2), validate_indices=True)
    yield f(d.x([4]), each([4], [-1], [0.5])).rejects("indices")
    yield f(d.x([4]), [0], axis=1).rejects("axis")


@cases("gather_nd", ANY)
def gather_nd(f: Fn, d: Draw) -> Calls:
    yield f(d.x([3, 4]), [[0, 1], [2, 3], [0, 1]])
    yield f(d.x([3, 4, 2]), each([1], d.ints([2, 2, 2], 0, 2, "int64")))
    yield f(d.x([2, 3, 4]), each([[1], [0]], d.ints([2, 5, 2], 0, 2, "int64")), batch_dims=1)
    yield f(d.x([2, 3, 4, 2]), each(d.ints([2, 3, 1], 0, 3), d.ints([2, 3, 2, 2], 0, 1)), batch_dims=2)
    yield f(d.x([2, 3]), [[1], [0]], batch_dims=each(-1, 2)).rejects("batch_dims")
    yield f(d.x([2, 3]), [[1], [0], [1]], batch_dims=1).rejects("indices")
    yield f(d.x([2, 3]), [[2, 0]]).rejects("indices")


@cases("where", ANY)
def where(f: Fn, d: Draw) -> Calls:
    yield f(d.mask([2, 3]), d.x([2, 3]), d.x([3]))
    yield f(d.mask([2, 1]), d.to("float64").x([3]), each(0.1, 2))
    yield f(d.mask([2, 1]), 0.1, d.to("float64").x([3]))
    yield f(each([True, False], True), 1.0, each(0, d.x([2])))
    yield f(d.mask([3]), 1, 0)
    yield f(each(d.mask([2, 3]), [0, 2, 0], const([0.0, 1.5]), [True, False]))
    yield f(d.mask([2]), d.x([2])).rejects("x")
    yield f(d.mask([2]), d.x([3]), 0).rejects("x")
    yield f(d.mask([2]), d.x([2]), d.ints([2], 0, 1)).rejects("y")
    yield f(d.x([2]), 1, 0).rejects("condition")


@cases("boolean_mask", ANY)
def boolean_mask(f: Fn, d: Draw) -> Calls:
    yield f(d.x([4, 2]), d.mask([4]))
    yield f(d.x([2, 3, 2]), each(d.mask([2, 3]), d.mask([2, 3, 2]), [False, False]))
    yield f(d.x([2, 3, 2]), each([True, False, True], d.mask([3, 2])), axis=1)
    yield f(d.x([2, 3, 2]), d.mask([3]), axis=-2)
    yield f(d.x([2, 3]), each(d.mask([3]), d.mask([3, 2]), True, [True])).rejects("mask")
    yield f(d.x([2, 3]), d.mask([3]), axis=-1).rejects("axis")


@cases("repeat", f"{ANY} bool")
def repeat(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]), [2, 0, 1], axis=1)
    yield f(d.x([2, 3]), each(2, [3], const(0, "int64")), axis=each(None, -1))
    yield f(d.x([2, 3]), each(11, d.ints([2], 0, 3), [0, 0]), axis=0)
    yield f(each(d.x([]), 5), 3, axis=each(None, 0))
    yield f([[1, 2], [3, 4]], [1, 2, 0, 1])
    yield f(d.x([2, 3]), each(1.5, [[1, 2]], [1, 2], -1, [1, -1, 1]), axis=1).rejects("repeats")
    yield f(d.x([2, 3]), 2, axis=2).rejects("axis")


@cases("sort argsort", "float32 float64 float16 int32 uint8")
def sorts(f: Fn, d: Draw) -> Calls:
    yield f(d.distinct([2, 5]))
    yield f(d.distinct([2, 3, 4]), axis=each(0, -2, 2), direction=each("ASCENDING", "DESCENDING"))
    yield f(each([3, -(2**31), 2**31 - 1], const([0, 2**63 + 1, 5], "uint64"), d.x([2, 0])))
    yield f(d.x([3]), direction="up").rejects("direction")
    yield f(d.x([3]), axis=1).rejects("axis")
    yield f(d.x([])).rejects("values")
    if f.name == "tf.argsort":
        yield f([2, 1, 2, 1], direction=each("ASCENDING", "DESCENDING"), stable=True)


@cases("searchsorted", ANY)
def searchsorted(f: Fn, d: Draw) -> Calls:
    yield f(d.of([[1, 3, 3, 7], [0, 2, 4, 6]]), d.x([2, 3]))
    yield f([1, 3, 3, 7], [3, 0, 9], side=each("left", "right"), out_type=dt.int64)
    yield f([1, 3], [2], side="middle").rejects("side")
    yield f([1, 3], [2.0]).rejects("values")


@cases("unique unique_with_counts", "int32 string")
def unique(f: Fn, d: Draw) -> Calls:
    yield f(d.x([9]))
    yield f(each([1.5, 2.0, 1.5], d.x([0]), d.to("float32").x([3])), out_idx=dt.int64)
    yield f(d.x([2, 2])).rejects("x")


@cases("scatter_nd", ANY)
def scatter_nd(f: Fn, d: Draw) -> Calls:
    yield f([[2], [0], [2]], d.x([3, 2]), [4, 2])
    yield f(d.ints([2, 2], 0, 2, "int64"), each(d.x([2]), [1, 2]), [3, 3])
    yield f([[4]], d.x([1]), [4]).rejects("indices")


@cases([f"tensor_scatter_nd_{how}" for how in ("update", "add", "sub", "min", "max")], ANY)
def scatter_into(f: Fn, d: Draw) -> Calls:
    yield f(d.x([4, 2]), [[2], [0]], d.x([2, 2]))
    yield f(d.to("float64").x([2, 3]), const([[0, 1], [1, 2]], "int64"), [0.1, 7])
    yield f(d.x([4]), [[1]], d.x([2])).rejects("updates")


@cases("dynamic_partition", ANY)
def dynamic_partition(f: Fn, d: Draw) -> Calls:
    yield f(d.x([4, 2]), [0, 2, 0, 2], 3)
    yield f(d.x([5]), d.ints([5], 0, 9), num_partitions=10)
    yield f(d.x([2]), [0, 2], 2).rejects("partitions")


@cases("dynamic_stitch", ANY)
def dynamic_stitch(f: Fn, d: Draw) -> Calls:
    yield f([[2, 0], const([1, 3, 4])], [d.x([2, 2]), d.x([3, 2])])
    yield f([1, [0, 2]], [d.x([]), [1, 2]])
    yield f([[0], [1]], [d.x([1])]).rejects("data")


@cases("math.invert_permutation", "int32 int64")
def invert_permutation(f: Fn, d: Draw) -> Calls:
    yield f(d.distinct([5]))
    yield f([2, 0, 1])
    yield f([0, 0]).rejects("x")


@cases("unravel_index", "int32 int64")
def unravel_index(f: Fn, d: Draw) -> Calls:
    yield f(d.x([3], (0, 11)), [4, 3])
    yield f(5, [2, 3])
    yield f([6], [2, 3]).rejects("indices")


@cases("linalg.band_part", ANY)
def band_part(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3, 4]), -1, 0)
    yield f(d.x([3, 3]), each(1, const(0)), -1)
    yield f(d.x([3]), 0, 0).rejects("input")


@cases("linalg.diag", f"{ANY} bool")
def diag(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]))
    yield f(d.to("float64").x([2]), k=each(1, const(-1)), num_rows=each(-1, 4), padding_value=0.1)
    yield f(d.x([2, 3]), k=(-1, 0), align=each("RIGHT_LEFT", "LEFT_RIGHT"))
    yield f(ndarray(d.mask([2])), num_cols=3, padding_value=1)
    yield f(d.x([])).rejects("diagonal")
    yield f(d.x([2]), align="LEFT").rejects("align")


@cases("linalg.diag_part", f"{ANY} bool")
def diag_part(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3, 4]))
    yield f(d.x([3, 4]), k=each(1, (-1, 2)), padding_value=9, align=each("RIGHT_LEFT", "LEFT_RIGHT"))
    yield f(d.x([3])).rejects("input")


@cases("linalg.set_diag", ANY)
def set_diag(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3, 4]), d.x([2, 3]))
    yield f(d.x([3, 3]), [1, 2], k=-1)
    yield f(d.x([3, 3]), d.x([2, 3]), k=(0, 1), align=each("RIGHT_LEFT", "LEFT_RIGHT"))
    yield f(d.x([3, 3]), d.x([2])).rejects("diagonal")


@cases("linalg.tensor_diag linalg.tensor_diag_part", ANY)
def tensor_diagonals(f: Fn, d: Draw) -> Calls:
    yield f(d.x([3, 3]))
    yield f(d.x([1, 2, 1, 2]))
    yield (
        f(d.x([])).rejects("diagonal")
        if f.name == "tf.linalg.tensor_diag"
        else f(d.x([2, 3])).rejects("input")
    )


@cases("ragged_fill_empty_rows", "float32 int32")
def fill_rows(f: Fn, d: Draw) -> Calls:
    yield f([0, 0, 2], d.x([3]), 4, d.x([]))
    yield f([0, 5], d.x([2]), 4, 0).rejects("value_rowids")


@cases("ragged_fill_empty_rows_grad", "float32 float64")
def fill_rows_gradient(f: Fn, d: Draw) -> Calls:
    yield f([0, 1, 3], d.x([5]))
    yield f([7], fixed(d.x([5]))).rejects("reverse_index_map")
