"""The functions that runtime/Api has by hand."""

from gradgap.api.cases.builder import Calls, Draw, Fn, cases, dt, each


@cases("constant convert_to_tensor")
def conversions(f: Fn, d: Draw) -> Calls:
    yield f(each(1, 0.1, True, "text", [[1, 2], [3, 4]], [1, 2.5], []))
    yield f([1, 2], dtype=each(dt.float64, dt.uint8, dt.complex64))
    yield f(0.5, dtype=dt.int32).rejects("value")
    yield f([[1], [2, 3]]).rejects("value")


@cases("constant")
def shaped(f: Fn, d: Draw) -> Calls:
    yield f(each(2, [1, 2, 3, 4]), shape=[2, 2])
    yield f([1, 2, 3], shape=[2, 2]).rejects("value")


@cases("convert_to_tensor", dtypes="float32 int64")
def tensors(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3]))
    yield f([d.x([2]), d.x([2])])
    yield f(each(1, 1.5), dtype_hint=each(dt.float64, dt.int64))
    yield f(d.x([2]), dtype=dt.float64).rejects("value")
