"""Connectionist temporal classification."""

from gradgap.api.cases.builder import Calls, Draw, Fn, cases, const, each, fixed, sparse

_LABELS = [[1, 2, 2], [2, 1, 0]]
_SPARSE = sparse([[0, 0], [0, 1], [0, 2], [1, 0]], const([1, 2, 2, 1]), [2, 3])


@cases("nn.ctc_loss", "float32 float16")
def dense_loss(f: Fn, d: Draw) -> Calls:
    yield f(const(_LABELS), d.x([5, 2, 4]), const([3, 2]), const([5, 3]))
    yield f(_LABELS, d.x([2, 5, 4]), [3, 2], [4, 5], logits_time_major=False, blank_index=each(0, -1, 3))
    yield f(
        const([[0, 3, -1]], "int64"), d.x([4, 1, 4]), const([2], "int64"), const([4], "int64"), blank_index=2
    )
    yield f(const(_LABELS), d.x([4, 2, 3]), [0, 1], [3, 9])
    yield f(const(_LABELS), d.x([5, 2]), [3, 2], [5, 3]).rejects("logits")
    yield f(const(_LABELS), d.to("float64").x([5, 2, 4]), [3, 2], [5, 3]).rejects("logits")
    yield f(const(_LABELS), d.x([5, 2, 4]), None, [5, 3]).rejects("label_length")
    yield f(const([1, 2]), d.x([5, 2, 4]), [1, 1], [5, 3]).rejects("labels")
    yield f(const(_LABELS), fixed(d.of([[[60, -60, 0]] * 2] * 5)), [3, 2], [5, 5])
    yield f(d.ints([4, 3], 1, 3), d.x([6, 4, 4]), d.ints([4], 0, 3), d.ints([4], 5, 6))


@cases("nn.ctc_loss", "float32 float64")
def sparse_loss(f: Fn, d: Draw) -> Calls:
    yield f(_SPARSE, d.x([5, 2, 4]), None, const([5, 3]), blank_index=0)
    yield f(_SPARSE, d.x([2, 5, 4]), [3, 1], [5, 4], logits_time_major=False, blank_index=-1)
    yield f(_SPARSE, d.x([5, 2, 4]), None, [5, 3]).rejects("blank_index")
    yield f(_SPARSE, d.x([5, 2, 4]), None, [2, 3], blank_index=0).rejects("logit_length")


@cases("nn.ctc_greedy_decoder", "float32 float64")
def greedy_decoder(f: Fn, d: Draw) -> Calls:
    yield f(d.distinct([6, 2, 3]), const([6, 4]))
    yield f(d.distinct([6, 2, 3]), [5, 0], each(True, False), each(0, -2))
    yield f(d.x([4, 2, 3]), [5, 1]).rejects("sequence_length")
    yield f(d.x([4, 2, 3]), [4, 1], blank_index=3).rejects("blank_index")


@cases("nn.ctc_beam_search_decoder", "float32 float64")
def beam_search_decoder(f: Fn, d: Draw) -> Calls:
    yield f(d.distinct([5, 2, 3]), const([5, 4]))
    yield f(fixed(d.x([5, 2, 4])), [5, 4], 12, each(2, 10))
    yield f(d.x([4, 2, 3]), [4, 4], 2, 3).rejects("top_paths")
    yield f(d.x([4, 3]), [4]).rejects("inputs")


@cases("nn.collapse_repeated", "int32 int64")
def collapse_repeated(f: Fn, d: Draw) -> Calls:
    yield f(d.x([3, 6], (1, 2)), d.of([6, 4, 0]))
    yield f([[1, 1, 2, 2, 1]], [4])
    yield f([1, 1, 2], [3]).rejects("labels")


@cases("nn.ctc_unique_labels", "int32 int64")
def unique_labels(f: Fn, d: Draw) -> Calls:
    yield f(d.x([3, 6], (0, 3)))
    yield f([[3, 4, 4, 3]])
    yield f([1, 1, 2]).rejects("labels")
