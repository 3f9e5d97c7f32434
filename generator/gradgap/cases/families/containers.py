"""Tensor lists, optionals and composite tensors, which are variants: each case fills one and reads it."""

from gradgap.cases.builder import Op, Output, i64, raw
from gradgap.cases.draw import Draw, Shape
from gradgap.cases.rows import WIDE, Scenarios, row


def _list(d: Draw, length: int, element: Shape) -> Output:
    return raw.TensorListFromTensor(d.x([length, *element]), element)


def _stack(d: Draw, items: Output, element: Shape) -> Output:
    return raw.TensorListStack(items, element, element_dtype=d.dtype)


@row("TensorListFromTensor TensorListStack")
def round_trip(op: Op, d: Draw) -> Scenarios:
    element = d.shape(2)
    yield "matrices", _stack(d, _list(d, 3, element), element)
    yield "scalars", _stack(d, _list(d, 19, []), [])
    yield "counted", raw.TensorListStack(_list(d, 1, [2]), [2], element_dtype=d.dtype, num_elements=1)
    unknown = raw.TensorListFromTensor(d.x(), i64(-1))
    yield "unknown-shape-int64", raw.TensorListStack(unknown, -1, element_dtype=d.dtype)
    yield "empty", _stack(d, _list(d, 0, [2]), [2])


@row("TensorListPushBack")
def push_back(op: Op, d: Draw) -> Scenarios:
    element = d.shape(2)
    yield "onto-items", _stack(d, op(_list(d, 2, element), d.x(element)), element)
    empty = raw.EmptyTensorList([], -1, element_dtype=d.dtype)
    yield "twice-onto-empty", _stack(d, op(op(empty, d.x([])), d.x([])), [])


@row("TensorListPopBack")
def pop_back(op: Op, d: Draw) -> Scenarios:
    element = d.shape(2)
    rest = op(_list(d, 3, element), element, element_dtype=d.dtype)
    yield "both-outputs", [_stack(d, rest, element), rest.out(1)]
    yield "list-only", _stack(d, rest, element)
    yield "item-only", op(_list(d, 1, [2]), [2], element_dtype=d.dtype).out(1)
    yield "item-only-of-several", rest.out(1)


@row("TensorListGetItem")
def get_item(op: Op, d: Draw) -> Scenarios:
    element = d.shape(2)
    items = _list(d, 4, element)
    yield "one", op(items, d.integer(0, 3), element, element_dtype=d.dtype)
    yield "several", [op(items, index, -1, element_dtype=d.dtype) for index in (2, 0, 2)]
    yield "scalar", op(_list(d, 2, []), 1, [], element_dtype=d.dtype)


@row("TensorListSetItem")
def set_item(op: Op, d: Draw) -> Scenarios:
    element = d.shape(2)
    yield "overwrite", _stack(d, op(_list(d, 3, element), d.integer(0, 2), d.x(element)), element)
    grown = op(_list(d, 2, element), 3, d.x(element), resize_if_index_out_of_bounds=True)
    yield "grow", _stack(d, grown, element)
    reserved = raw.TensorListReserve([], 3, element_dtype=d.dtype)
    yield "reserved", _stack(d, op(op(reserved, 2, d.x([])), 0, d.x([])), [])


@row("TensorListResize")
def resize(op: Op, d: Draw) -> Scenarios:
    element = d.shape(1)
    yield "shrink", _stack(d, op(_list(d, 4, element), d.integer(1, 3)), element)
    yield "grow", _stack(d, op(_list(d, 2, element), d.integer(3, 5)), element)


@row("TensorListGather")
def gather(op: Op, d: Draw) -> Scenarios:
    element = d.shape(2)
    yield "some", op(_list(d, 5, element), d.permutation(5)[:3], element, element_dtype=d.dtype)
    yield "repeated", op(_list(d, 3, []), [2, 0, 2], [], element_dtype=d.dtype)
    yield "empty", op(_list(d, 3, [2]), [], [2], element_dtype=d.dtype)


@row("TensorListScatter TensorListScatterV2 TensorListScatterIntoExistingList")
def scatter(op: Op, d: Draw) -> Scenarios:
    for name, element, indices in [("some", d.shape(2), d.permutation(5)[:3]), ("all", [], d.permutation(5))]:
        values = d.x([len(indices), *element])
        if op.name.endswith("ExistingList"):
            items = op(_list(d, 5, element), values, indices)
        else:
            items = op(values, indices, element, *([6] if op.name.endswith("V2") else []))
        yield name, _stack(d, items, element)


@row("TensorListScatter TensorListScatterV2 TensorListScatterIntoExistingList", WIDE)
def scatter_twice(op: Op, d: Draw) -> Scenarios:
    values, indices = d.x([4, 2]), [2, 0, 2, 2]
    if op.name.endswith("ExistingList"):
        items = op(_list(d, 3, [2]), values, indices)
    else:
        items = op(values, indices, [2], *([3] if op.name.endswith("V2") else []))
    yield "overwritten", _stack(d, items, [2])


@row("TensorListConcat TensorListConcatV2 TensorListSplit")
def concat(op: Op, d: Draw) -> Scenarios:
    def joined(items: Output) -> Output:
        if op.name == "TensorListConcat":
            return op(items, element_dtype=d.dtype)
        return raw.TensorListConcatV2(items, -1, i64([]), element_dtype=d.dtype)

    lengths, width = d.shape(3), d.integer(2, 3)
    yield "uneven", joined(raw.TensorListSplit(d.x([sum(lengths), width]), [-1, width], i64(lengths)))
    yield "empty-part", joined(raw.TensorListSplit(d.x([3]), i64([-1]), i64([1, 0, 2])))
    if op.name == "TensorListSplit":
        items = op(d.x([sum(lengths), width]), [-1, width], i64(lengths))
        yield "one-part-used", raw.TensorListGetItem(items, 1, -1, element_dtype=d.dtype)
    elif op.name == "TensorListConcat":
        element = d.shape(2)
        yield "even", op(_list(d, 3, element), element_dtype=d.dtype, element_shape=element)
    else:
        element = d.shape(2)
        yield "even", op(_list(d, 3, element), element, i64([]), element_dtype=d.dtype)


@row("OptionalFromValue OptionalGetValue")
@row("CompositeTensorVariantFromComponents CompositeTensorVariantToComponents")
def components(op: Op, d: Draw) -> Scenarios:
    for name, shapes, dtypes, used in [
        ("three", [d.shape(), [], [2]], [d.dtype] * 3, range(3)),
        ("some-outputs", [[2], [3]], [d.dtype] * 2, [1]),
        ("one", [d.shape()], [d.dtype], [0]),
        ("mixed-dtypes", [[2], [0, 2]], [d.dtype, "float64"], range(2)),
        ("long", [[2]] * 19, [d.dtype] * 19, range(19)),
    ]:
        values = tuple(d.x(shape, dtype=dtype) for shape, dtype in zip(shapes, dtypes, strict=True))
        if op.name.startswith("Optional"):
            optional = raw.OptionalFromValue(values)
            result = raw.OptionalGetValue(optional, output_types=dtypes, output_shapes=shapes)
        else:
            metadata = "\n\x02\x08\x01"  # a serialized type spec that gives only its class
            encoded = raw.CompositeTensorVariantFromComponents(values, metadata=metadata)
            result = raw.CompositeTensorVariantToComponents(encoded, metadata=metadata, Tcomponents=dtypes)
        yield name, [result.out(index) for index in used]
