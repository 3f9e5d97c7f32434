"""Ops that exist only in graphs, or that Python differentiates only there."""

from gradgap.cases.builder import Op, Output, Program, Value, fixed, i64, precomputed, raw
from gradgap.cases.draw import Draw, Shape
from gradgap.cases.rows import WIDE, Scenarios, row


@row("AccumulateNV2", graph="only")
def accumulate(op: Op, d: Draw) -> Scenarios:
    shape = d.shape()
    x = d.x(shape)
    yield "three", op((x, d.x(shape), d.x(shape)), shape=shape)
    yield "repeated", op((x, d.x(shape), x), shape=shape)
    yield "one", op((d.x([]),), shape=[])
    yield "long", op(tuple(d.x([2]) for _ in range(19)), shape=[2])


@row("RefIdentity DebugGradientRefIdentity", graph="only")
def reference_variable(op: Op, d: Draw) -> Scenarios:
    def variable(shape: Shape) -> Output:
        assigned = raw.Assign(raw.VariableV2(shape=shape, dtype=d.dtype), fixed(d.x(shape)))
        return precomputed(assigned, watched=True)

    yield "squared", raw.Square(op(variable(d.shape())))
    yield "vector", op(variable(d.shape(1)))
    yield "scalar", op(variable([]))


@row("DebugGradientIdentity", graph="python")
def debugged(op: Op, d: Draw) -> Scenarios:
    yield "tensor", raw.Square(op(d.x()))
    yield "scalar", op(d.x([]))


@row("XlaSharding", WIDE, graph="python")
def sharding(op: Op, d: Draw) -> Scenarios:
    yield "defaults", op(d.x())
    yield "unspecified", op(d.x(d.shape(2)), unspecified_dims=[1])


@row("XlaSpmdFullToShardShape XlaSpmdShardToFullShape", WIDE, graph="xla")
def one_shard(op: Op, d: Draw) -> Scenarios:
    for name, attrs in {"defaults": {}, "unspecified": {"unspecified_dims": [1]}}.items():
        shape = d.shape(2)
        sizes = {"full_shape": shape} if op.name.endswith("FullShape") else {}
        yield name, raw.Square(op(d.x(shape), manual_sharding="", **attrs, **sizes))


class _Array:
    """A TensorArray. Each write passes its flow on to the next op."""

    def __init__(self, d: Draw, size: int, **attrs: bool) -> None:
        self.dtype = d.dtype
        self.handle = raw.TensorArrayV3(size, dtype=d.dtype, **attrs)
        self.flow = self.handle.out(1)

    def write(self, index: int, value: Value) -> "_Array":
        self.flow = raw.TensorArrayWriteV3(self.handle, index, value, self.flow)
        return self

    def scatter(self, indices: list[int], value: Value) -> "_Array":
        self.flow = raw.TensorArrayScatterV3(self.handle, indices, value, self.flow)
        return self

    def split(self, value: Value, lengths: list[int]) -> "_Array":
        self.flow = raw.TensorArraySplitV3(self.handle, value, i64(lengths), self.flow)
        return self

    def read(self, index: int) -> Output:
        return raw.TensorArrayReadV3(self.handle, index, self.flow, dtype=self.dtype)

    def gather(self, indices: list[int]) -> Output:
        return raw.TensorArrayGatherV3(self.handle, indices, self.flow, dtype=self.dtype)

    def concat(self) -> Output:
        return raw.TensorArrayConcatV3(self.handle, self.flow, dtype=self.dtype)


# Python has no second derivative for these: the kernel refuses a gradient array's own gradient array.
@row("TensorArrayReadV3 TensorArrayWriteV3", twice="no", graph="only")
def items(op: Op, d: Draw) -> Scenarios:
    array = _Array(d, 2).write(1, d.x()).write(0, d.x())
    yield "both", [array.read(0), array.read(1)]
    yield "two-calls", Program([array.read(1), array.read(0)], calls=2)
    yield "one-unread", array.read(1)
    kept = _Array(d, 1, clear_after_read=False).write(0, d.x([]))
    yield "read-twice", [kept.read(0), kept.read(0)]
    grown = _Array(d, 0, dynamic_size=True).write(0, d.x([2])).write(2, d.x([3]))
    yield "grown", [grown.read(2), grown.read(0)]


@row("TensorArrayGatherV3 TensorArrayScatterV3", twice="no", graph="only")
def rows(op: Op, d: Draw) -> Scenarios:
    array = _Array(d, 4).scatter(d.permutation(4), d.x([4, *d.shape(2)]))
    yield "all", array.gather(d.permutation(4))
    yield "two-calls", Program(array.gather(d.permutation(4)), calls=2)
    yield "some", array.gather(d.permutation(4)[:2])
    kept = _Array(d, 3, clear_after_read=False).scatter([2, 0], d.x([2])).scatter([1], d.x([1]))
    yield "repeated", kept.gather([2, 1, 2])
    yield "grown", _Array(d, 1, dynamic_size=True).scatter([3, 0], d.x([2, 3])).gather([0, 3])


@row("TensorArrayConcatV3 TensorArraySplitV3", twice="no", graph="only")
def parts(op: Op, d: Draw) -> Scenarios:
    lengths, width = d.shape(3), d.integer(2, 3)
    array = _Array(d, 3).split(d.x([sum(lengths), width]), lengths)
    yield "uneven", array.concat()
    yield "two-calls", Program(array.concat(), calls=2)
    yield "empty-part", _Array(d, 3).split(d.x([3]), [1, 0, 2]).concat()
    if op.name == "TensorArraySplitV3":
        yield "one-part-used", array.read(1)
    else:
        yield "written", _Array(d, 2).write(1, d.x([1, width])).write(0, d.x([3, width])).concat()
