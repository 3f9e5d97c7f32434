"""Everyday calls in a form that the binding's own wrappers can express. Those get most of them wrong."""

from gradgap.api.cases.builder import Calls, Draw, Fn, cases, const, each, variable


@cases("where")
def where_with_a_vector(f: Fn, d: Draw) -> Calls:
    yield f(const([True, False, False]), d.x([3, 3]), d.x([3, 3]))


@cases("where")
def where_with_a_scalar(f: Fn, d: Draw) -> Calls:
    yield f(d.mask([2, 3]), d.x([2, 3]), 0.0)


@cases("where")
def where_with_a_broadcast(f: Fn, d: Draw) -> Calls:
    yield f(d.mask([2, 3]), d.x([2, 3]), d.x([3]))


@cases("one_hot")
def on_value(f: Fn, d: Draw) -> Calls:
    yield f(d.ints([4], 0, 2), 3, on_value=5.0, off_value=-1.0)


@cases("eye")
def eye(f: Fn, d: Draw) -> Calls:
    yield f(3)


@cases("linalg.qr")
def reduced_qr(f: Fn, d: Draw) -> Calls:
    yield f(d.x([4, 2]))


@cases("norm")
def norm_of_rows(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]), axis=1)


@cases("nn.softmax_cross_entropy_with_logits")
def soft_labels(f: Fn, d: Draw) -> Calls:
    yield f(d.of([[0.25, 0.25, 0.5], [0.125, 0.75, 0.125]]), d.x([2, 3])).wrong_derivative(
        "Python takes the labels to add up to 1", order=2
    )


@cases("divide")
def integer_division(f: Fn, d: Draw) -> Calls:
    yield f(const([1, 3, 7]), each(2, const([2, 2, 4])))
    yield f(each(const([1, 3, 7], "int64"), const([1, 3, 7], "uint8")), 2)
    yield f(7, const([2, 3, 4]))


@cases("random.categorical")
def categorical(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]), 4).random()


@cases("image.random_contrast")
def random_contrast(f: Fn, d: Draw) -> Calls:
    yield f(d.x([3, 3, 3], (0, 1)), 0.5, 1.5).random()


@cases("nn.ctc_greedy_decoder")
def greedy_decoding(f: Fn, d: Draw) -> Calls:
    yield f(d.distinct([4, 2, 3]), const([4, 3])).differentiates()


@cases("matmul")
def batches(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 2, 3]), d.x([2, 3, 2]))


@cases("maximum minimum greater greater_equal less less_equal", "float32 float64 int64 int32")
def integer_zero(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]), 0)
    yield f(0, d.x([2, 3]))
    yield f(d.x([2, 3], (0.5, 2)), 0.25)


@cases("pad")
def padding_value(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]), const([[1, 0], [0, 2]]), constant_values=2)


@cases("nn.sparse_softmax_cross_entropy_with_logits")
def sequences(f: Fn, d: Draw) -> Calls:
    yield f(d.ints([2, 3], 0, 3), d.x([2, 3, 4]))


@cases("boolean_mask")
def mask_of_rank_two(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 2, 3]), const([[True, False], [True, True]]))


@cases("image.adjust_hue")
def hue(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 2, 3], (0, 1)), each(0.25, const(0.25))).differentiates()


@cases("square cumsum")
def rows(f: Fn, d: Draw) -> Calls:
    """The audit also computes these with map_fn and scan."""
    yield f(d.x([3, 2]))


@cases("pad")
def reflection(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]), const([[1, 0], [0, 2]]), mode=each("REFLECT", "SYMMETRIC"))


@cases("nn.bias_add")
def bias_in_a_variable(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]), variable(d.x([3])))


@cases("dynamic_stitch")
def indices_in_tensors(f: Fn, d: Draw) -> Calls:
    yield f([const([0, 2]), const([1])], [d.x([2, 3]), d.x([1, 3])])


@cases("nn.conv2d")
def four_strides(f: Fn, d: Draw) -> Calls:
    yield f(d.x([1, 4, 4, 2]), d.x([2, 2, 2, 3]), [1, 2, 2, 1], each("SAME", "VALID"))


@cases("nn.max_pool")
def four_sizes(f: Fn, d: Draw) -> Calls:
    yield f(d.distinct([1, 4, 4, 2]), [1, 2, 2, 1], [1, 2, 2, 1], each("SAME", "VALID"))


@cases("argmax")
def along_an_axis(f: Fn, d: Draw) -> Calls:
    yield f(d.distinct([2, 3]), each(0, 1, -1))


@cases("reduce_logsumexp")
def keeping_one_axis(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]), each(1, -1), keepdims=True)
