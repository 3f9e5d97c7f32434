"""Making tensors, reading their shapes, and joining, cutting and rearranging them."""

from gradgap.api.cases.builder import Calls, Draw, Fn, cases, const, dt, each, ndarray, static_shape, variable

ANY = "float32 float64 int32"


@cases("zeros ones")
def filled(f: Fn, d: Draw) -> Calls:
    yield f(each([2, 3], [], 3, [0, 2], const([2, 1], "int64"), const(2), static_shape(2, 3), [const(2), 3]))
    yield f([2], each(dt.float64, dt.float16, dt.uint8, dt.bool, dt.complex64))
    yield f(each([2, -1], [1.5], [[1, 2]])).rejects("shape")
    yield f([2], dt.string) if f.name == "tf.zeros" else f([2], dt.string).rejects("dtype")


@cases("zeros_like ones_like", "float32 int64 bool")
def filled_like(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]))
    yield f(d.x([2, 3]), dtype=each(dt.float32, dt.int32, dt.bool))
    yield f(each(2.5, [[1, 2]], d.x([0, 2])))


@cases("fill", ANY)
def fill(f: Fn, d: Draw) -> Calls:
    yield f([2, 3], d.x([]))
    yield f([const(2), 3], each(7, 0.1, True, "a"))
    yield f(each([], const([2, 0], "int64")), d.x([]))
    yield f([2], d.x([2])).rejects("value")
    yield f([-1], 0).rejects("dims")


@cases("shape size rank")
def measures(f: Fn, d: Draw) -> Calls:
    yield f(each(d.x([2, 3]), d.x([2, 0]), 1.5, [[1, 2]], d.sparse([3, 4])))
    if f.name != "tf.rank":
        yield f(each(d.x([2, 3]), d.sparse([3, 4])), out_type=dt.int64)


@cases("shape_n identity_n", "float32 int32")
def several(f: Fn, d: Draw) -> Calls:
    yield f([d.x([2, 3]), d.x([4])])
    yield f([d.x([])], out_type=dt.int64) if f.name == "tf.shape_n" else f([d.x([2]), d.ints([3], 0, 5)])


@cases("identity guarantee_const stop_gradient", "float32 int64")
def unchanged(f: Fn, d: Draw) -> Calls:
    for value in (d.x([2, 3]), [1, 2], variable(d.x([2]))):
        yield f(value)


@cases("concat", f"{ANY} string")
def concat(f: Fn, d: Draw) -> Calls:
    yield f([d.x([2, 3]), d.x([2, 1]), d.x([2, 2])], 1)
    yield f((d.x([2, 3]), d.x([2, 3])), axis=each(0, -1, const(1)))
    yield f(each([d.x([2])], d.x([2, 3]), [d.x([1]) for _ in range(12)], [d.x([0]), d.x([2])]), 0)
    yield f(
        each([[0.1], d.to("float64").x([2])], [[1, 2], [3]], [const([2], "int64"), [-1]], [[const(2)], [3]]),
        0,
    )
    yield f([d.x([2, 3]), d.x([3, 2])], 0).rejects("values")
    yield f([d.x([2]), d.ints([2], 0, 3)], 0).rejects("values")
    yield f([d.x([2]), d.x([2])], 1).rejects("axis")
    yield f([], 0).rejects("values")


@cases("stack", f"{ANY} bool")
def stack(f: Fn, d: Draw) -> Calls:
    yield f([d.x([2, 3]), d.x([2, 3])])
    yield f([d.x([2, 3]) for _ in range(9)], axis=each(1, -1))
    yield f(each([1, 2.5], [[d.x([]), 1], [2, 3]], []))
    yield f([[1, 2], [3, 4]], axis=1)
    yield f(d.x([2, 3]), axis=each(0, 1))
    yield f([d.x([2]), d.x([3])]).rejects("values")
    yield f([d.x([2]), d.x([2])], axis=2).rejects("axis")
    yield f([d.x([2])])
    # Variables, as in a list an NDArray keeps a dtype that NumPy's array loses: see docs/api.md.
    yield f(each([variable(const(2, "int64")), 3], [0.1, variable(d.to("float64").x([]))]))


@cases("split", ANY)
def split(f: Fn, d: Draw) -> Calls:
    yield f(d.x([4, 6]), 2)
    yield f(d.x([2, 12]), each(1, 12, [5, -1, 0], const([4, 8], "int64"), [const(2), 10]), axis=-1)
    yield f(d.x([2, 4]), const([1, 3]), axis=const(1), num=2)
    yield f(d.x([4]), 2).differentiates(1)
    yield f(d.x([4]), each(3, 0, [1, 2], const(2))).rejects("num_or_size_splits")
    yield f(d.x([4]), 2, axis=1).rejects("axis")


@cases("unstack", ANY)
def unstack(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]))
    yield f(d.x([2, 11]), axis=each(1, -1), num=each(None, 11))
    yield f(each(d.x([0, 2]), d.x([1]), [1, 2]))
    yield f(d.x([2, 3]), axis=each(2, -3)).rejects("axis")
    yield f(d.x([2, 3]), num=3).rejects("num")


@cases("reshape", f"{ANY} complex64")
def reshape(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 6]), [3, -1])
    yield f(d.x([2, 6]), each((12,), [const(2), -1, 2], const([4, 3], "int64"), static_shape(6, 2)))
    yield f([7], [])
    yield f(d.x([2, 6]), each([5, -1], [-1, -1], [2.0, 6.0])).rejects("shape")


@cases("transpose", "complex64 float32 int32")
def transpose(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3, 4]), [2, 0, 1])
    yield f(d.x([2, 3, 4]), perm=each(None, const([0, 2, 1], "int64")), conjugate=each(True, False))
    yield f(each(d.x([]), [[1, 2]]), conjugate=True)
    yield f(d.x([2, 3]), each([0, 0], [0, 1, 2])).rejects("perm")


@cases("linalg.matrix_transpose", "complex64 float32")
def matrix_transpose(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3, 4]))
    yield f(each(d.x([2, 3]), d.x([1, 2, 1, 2, 3])), conjugate=True)
    yield f(d.x([3])).rejects("a")


@cases("expand_dims", ANY)
def expand_dims(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]), 1)
    yield f(each(d.x([2, 3]), 2), axis=each(-1, const(0), [0]))
    yield f(d.x([2]), 2).rejects("axis")


@cases("squeeze", ANY)
def squeeze(f: Fn, d: Draw) -> Calls:
    yield f(d.x([1, 3, 1]))
    yield f(d.x([1, 3, 1]), each(0, -1, [0, 2], []))
    yield f(d.x([1, 3]), each(1, 2)).rejects("axis")


@cases("pad", f"{ANY} bool string")
def pad(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]), [[1, 0], [2, 1]])
    yield f(d.x([3, 3]), [[1, 2], [0, const(2)]], each("REFLECT", "symmetric", "Constant"))
    yield f(
        d.to("float64").x([2]), const([[1, 2]], "int64"), constant_values=each(0.1, -3, d.to("float64").x([]))
    )
    yield f([1, 2], [[1, 1]], constant_values=each(0.0, 5))
    yield f(d.mask([2]), [[1, 1]], constant_values=each(True, False))
    yield f([1, 2], [[1, 1]], constant_values=0.5).rejects("constant_values")
    yield f(d.x([2]), [[1, 1]], "WRAP").rejects("mode")
    yield f(d.x([2]), each([[2, 0]], [[-1, 0]], [1, 1]), "REFLECT").rejects("paddings")


@cases("slice", ANY)
def slices(f: Fn, d: Draw) -> Calls:
    yield f(d.x([3, 4]), [1, 0], [2, -1])
    yield f(d.x([3, 4]), each([const(1), 2], const([0, 1], "int64")), [1, 2])
    yield f(d.x([3]), [2], [2]).rejects("size")


@cases("strided_slice", ANY)
def strided_slice(f: Fn, d: Draw) -> Calls:
    yield f(d.x([3, 4]), [1, 0], [3, -1])
    yield f(d.x([3, 4]), const([2, 0], "int64"), [0, 9], [-1, 2])
    yield f(d.x([3, 4]), [1, 1], [2, 2], begin_mask=1, end_mask=2)
    yield f(
        d.x([2, 3, 4]), [0, 0, 1], [0, 0, 2], [1, 1, 1], ellipsis_mask=1, new_axis_mask=2, shrink_axis_mask=4
    )
    yield f(d.x([3]), [0], [2], [0]).rejects("strides")


@cases("tile broadcast_to", ANY)
def enlarged(f: Fn, d: Draw) -> Calls:
    yield f(d.x([1, 3]), [2, 3])
    yield f(d.x([2, 1]), each([2, const(2)], const([2, 0], "int64")))
    yield f(d.x([2, 3]), [2]).rejects("input")


@cases("broadcast_dynamic_shape")
def broadcast_shapes(f: Fn, d: Draw) -> Calls:
    yield f(each([2, 1, 3], const([1], "int64")), [4, 1])
    yield f([2], [3]).rejects("shape_x")


@cases("reverse", ANY)
def reverse(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]), [0])
    yield f(d.x([2, 3]), axis=each([0, -1], const([1], "int64")))
    yield f(d.x([2, 3]), each([2], [0, 0], 0)).rejects("axis")


@cases("reverse_sequence", ANY)
def reverse_sequence(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 4]), [3, 0], seq_axis=1)
    yield f(d.x([4, 2, 3]), d.ints([3], 0, 4), seq_axis=0, batch_axis=2)
    yield f(d.x([2, 4]), [3, 0]).rejects("seq_axis")
    yield f(d.x([2, 4]), [5, 0], 1).rejects("seq_lengths")


@cases("roll", ANY)
def roll(f: Fn, d: Draw) -> Calls:
    yield f(d.x([3, 4]), 1, -1)
    yield f(d.x([3, 4]), shift=each([-1, 6], (const(2), 1)), axis=(0, 1))
    yield f(d.x([3]), 1, 1).rejects("axis")


@cases("one_hot")
def one_hot(f: Fn, d: Draw) -> Calls:
    yield f(each([0, 2, -1, 5], 1, d.ints([2, 3], 0, 3, "uint8")), 3)
    yield f(d.ints([2, 3], 0, 3), const(4), axis=each(0, 1), dtype=dt.int64)
    yield f([0, 2], 3, on_value=each(None, 0.9), off_value=0.1, dtype=each(None, dt.float64))
    yield f([0, 2], 3, on_value=each(5, d.x([])))
    yield f([0, 2], 3, True, False)
    yield f([0, 2], 3, 1, 0.5).rejects("on_value")
    yield f([0, 2], 3, 0.5, dtype=dt.int32).rejects("on_value")
    yield f([0, 2], 3, dtype=each(dt.bool, dt.string)).rejects("dtype")
    yield f(d.x([2]), 3).rejects("indices")
    yield f([0], -1).rejects("depth")


@cases("sequence_mask")
def sequence_mask(f: Fn, d: Draw) -> Calls:
    yield f(each([1, 3, 0], d.ints([2, 3], 0, 4, "int64"), 2), maxlen=each(None, 4))
    yield f(d.ints([0], 0, 1))
    yield f(d.ints([3], 0, 4), const(3), dt.float32)
    yield f([1, 2], [3]).rejects("maxlen")


@cases("meshgrid", "float32 int32")
def meshgrid(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2]), d.x([3]))
    yield f(d.x([2]), d.x([3]), d.x([4]), indexing=each("xy", "ij"))
    yield f(each([1, 2, 3], d.x([2, 2])))
    yield f(d.x([2]), d.x([3]), indexing="ji").rejects("indexing")
    yield f(d.x([2]), d.x([1]), d.x([]), d.x([2]), d.x([3]))
    yield f(d.x([2]), None, d.x([3])).rejects("x2")
    yield f([d.x([2]), d.x([2])], [1.0, 2.0])


@cases("bitcast")
def bitcast(f: Fn, d: Draw) -> Calls:
    yield f(d.ints([2, 2], -99, 99), each(dt.uint32, dt.uint8, dt.int64))
    yield f(d.ints([3], 0, 9), dt.int64).rejects("input")


@cases("as_string")
def as_string(f: Fn, d: Draw) -> Calls:
    yield f(each(d.x([2, 2]), [1, -20], True, ndarray(d.ints([2], 0, 99, "int64"))))
    yield f(d.x([2]), precision=2, scientific=each(True, False), width=10, fill="0")
    yield f([0.5], shortest=True)
    yield f([1], precision=2).rejects("precision")


@cases("fingerprint", "int32 string")
def fingerprint(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]))
    yield f(d.x([2]), method="md5").rejects("method")


@cases("timestamp")
def timestamp(f: Fn, d: Draw) -> Calls:
    yield f().up_to(lambda seconds: (seconds > 1e9) & (seconds < 1e10))


@cases("nn.depth_to_space nn.space_to_depth", ANY)
def blocks_and_depth(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 2, 4, 4]), 2)
    yield f(d.x([1, 3, 3, 9]), block_size=3, data_format="NHWC")
    yield f(d.x([1, 2, 2, 4]), each(1, 3)).rejects("block_size")


@cases("space_to_batch space_to_batch_nd batch_to_space", ANY)
def blocks_and_batch(f: Fn, d: Draw) -> Calls:
    yield f(d.x([4, 3, 2, 1]), [2, 2], [[1, 0], [0, 2]])
    yield f(d.x([3, 4, 2]), const([3], "int64"), const([[1, 1]]))
    yield f(d.x([3, 3, 1]), [2], [[0, 0]]).rejects("block_shape")
    if f.name == "tf.batch_to_space":
        yield f(d.x([4, 1, 2, 1]), 2, [[0, 0], [1, 0]])


@cases("required_space_to_batch_paddings")
def required_paddings(f: Fn, d: Draw) -> Calls:
    yield f(each([5, 6, 7], d.ints([3], 1, 20)), [2, 3, 4], each(None, [[1, 0], [2, 2], [0, 3]]))
    yield f([], [])
    yield f([5, 6], each([2], 2)).rejects("block_shape")
    yield f([5], [2], [[1, 1], [1, 1]]).rejects("base_paddings")


@cases("image.extract_patches", "float32 float64 uint8")
def image_patches(f: Fn, d: Draw) -> Calls:
    yield f(d.x([1, 4, 4, 2]), [1, 2, 2, 1], [1, 2, 2, 1], [1, 1, 1, 1], "VALID")
    yield f(d.x([2, 4, 3, 1]), sizes=[1, 2, 2, 1], strides=[1, 1, 2, 1], rates=[1, 2, 1, 1], padding="SAME")
    yield f(d.x([1, 4, 4, 1]), [2, 2], [1, 1, 1, 1], [1, 1, 1, 1], "VALID").rejects("sizes")
    yield f(d.x([1, 4, 4, 1]), [1, 2, 2, 1], [1, 1, 1, 1], [1, 1, 1, 1], "same").rejects("padding")


@cases("extract_volume_patches", "float32 float64")
def volume_patches(f: Fn, d: Draw) -> Calls:
    yield f(d.x([1, 2, 3, 3, 1]), [1, 2, 2, 2, 1], [1, 1, 2, 1, 1], each("VALID", "SAME"))
    yield f(d.x([2, 3, 3, 1]), [1, 2, 2, 2, 1], [1, 1, 1, 1, 1], "SAME").rejects("input")
