"""Ops that pass values through, reshape, reorder, join or split them."""

import math

from gradgap.cases.builder import Op, Output, const, fixed, i64, raw
from gradgap.cases.draw import Draw
from gradgap.cases.rows import F32, REAL, Scenarios, row


def gathered(d: Draw, value: Output) -> Output:
    """Rows of a tensor that has two or more, so that it receives its gradient as IndexedSlices."""
    return raw.GatherV2(value, [1, 0, 1, d.integer(0, 1)], 0)


@row("Identity DebugIdentityV2 PlaceholderWithDefault EnsureShape Print", rich=1)
@row("CheckNumerics CheckNumericsV2", REAL, rich=1)
def identity(op: Op, d: Draw) -> Scenarios:
    for name, shape in {"tensor": d.shape(), "scalar": [], "empty": [0, 2]}.items():
        if op.name == "Print":
            yield name, op(d.x(shape), (d.x([2]), 7)[: len(shape) + 1], first_n=0)
        elif op.name.startswith("CheckNumerics"):
            yield name, op(d.x(shape), message="checked")
        elif op.name in ("PlaceholderWithDefault", "EnsureShape"):
            yield name, op(d.x(shape), shape=shape)
        else:
            yield name, op(d.x(shape))
    if op.name in ("PlaceholderWithDefault", "EnsureShape"):
        yield "unknown-dimension", op(d.x([2, 3]), shape=[-1, 3])
    if op.name == "PlaceholderWithDefault":  # in a graph, EnsureShape refuses an unknown rank
        yield "unknown-rank", op(d.x(), shape=None)


@row("Enter NextIteration LoopCond", F32, twice="no")
def loop_plumbing(op: Op, d: Draw) -> Scenarios:
    if op.name == "LoopCond":
        x = d.x([])
        yield "outside-a-loop", raw.Mul(raw.Cast(op(raw.Greater(x, d.const(0))), DstT=d.dtype), x)
    else:
        yield "outside-a-loop", op(d.x(), **({"frame_name": "loop"} if op.name == "Enter" else {}))


@row("IdentityN")
def identity_n(op: Op, d: Draw) -> Scenarios:
    yield "three", op((d.x(), d.x([]), d.x([2]))).outs(3)
    yield "some-outputs", op((d.x(), d.x(), d.x())).out(1)
    yield "one", op((d.x(),))
    mixed = op((d.x(), [1, 2], d.x(dtype="float64")))
    yield "mixed-dtypes", [mixed, mixed.out(2)]
    yield "long", op(tuple(d.x([2]) for _ in range(19))).outs(19)
    yield "empty", op((d.x([0, 2]), d.x([2]))).outs(2)


@row("Reshape", rich=1)
def reshape(op: Op, d: Draw) -> Scenarios:
    shape = d.shape()
    yield "inferred", op(d.x(shape), [-1, shape[0]])
    yield "flat-int64", op(d.x(shape), i64([math.prod(shape)]))
    yield "to-scalar", op(d.x([1, 1]), [])
    yield "from-scalar", op(d.x([]), [1, 1])
    yield "empty", op(d.x([0, 3]), [3, 0])
    yield "gathered", gathered(d, op(d.x(shape), shape[::-1]))


@row("ExpandDims", rich=1)
def expand_dims(op: Op, d: Draw) -> Scenarios:
    yield "inner", op(d.x(), d.integer(1, 2))
    yield "negative-int64", op(d.x(), i64(d.integer(-3, -1)))
    yield "scalar", op(d.x([]), 0)
    yield "empty", op(d.x([0, 2]), 1)
    yield "gathered", gathered(d, op(d.x(), 1))


@row("Squeeze", rich=1)
def squeeze(op: Op, d: Draw) -> Scenarios:
    a, b = d.shape(2)
    yield "defaults", op(d.x([1, a, 1, b, 1]))
    yield "some-axes", op(d.x([1, a, 1, b, 1]), squeeze_dims=[0, -1])
    yield "to-scalar", op(d.x([1, 1]))
    yield "empty", op(d.x([0, 1]), squeeze_dims=[1])


@row("Transpose ConjugateTranspose")
def transpose(op: Op, d: Draw) -> Scenarios:
    # A cycle is not its own inverse.
    yield "cycle", op(d.x(d.shape(3)), d.choice([[1, 2, 0], [2, 0, 1]]))
    yield "matrix", op(d.x(d.shape(2)), [1, 0])
    yield "cube-int64", op(d.x([2, 2, 2]), i64([2, 0, 1]))
    yield "rank5", op(d.x(d.shape(5)), d.permutation(5))
    yield "vector", op(d.x(d.shape(1)), [0])  # a scalar aborts oneDNN's kernel
    yield "empty", op(d.x([0, 2]), [1, 0])


@row("Tile")
def tile(op: Op, d: Draw) -> Scenarios:
    yield "tensor", op(d.x(d.shape(3)), [2, 1, d.integer(2, 3)])
    yield "vector", op(d.x(d.shape(1)), [d.integer(2, 4)])
    yield "int64", op(d.x(d.shape(2)), i64([3, 2]))
    yield "rank4", op(d.x(d.shape(4)), [1, 2, 1, 2])
    yield "scalar", op(d.x([]), [])
    yield "zero-times", op(d.x([2, 3]), [0, 2])
    yield "empty", op(d.x([0, 3]), [2, 2])
    yield "gathered", raw.GatherV2(op(d.x([2, 3]), [3, 2]), [5, 0, 2, 5], 0)


@row("BroadcastTo")
def broadcast_to(op: Op, d: Draw) -> Scenarios:
    a, b, c = d.shape(3)
    yield "new-and-unit-axes", op(d.x([b, 1]), [a, b, c])
    yield "scalar", op(d.x([]), d.shape())
    yield "int64", op(d.x([a, 1]), i64([a, b]))
    yield "unchanged", op(d.x([a, b]), [a, b])
    yield "rank5", op(d.x([a, 1, 2]), [2, 2, a, b, 2])
    yield "empty", op(d.x([1, 2]), [0, 2])


@row("Fill", rich=1)
def fill(op: Op, d: Draw) -> Scenarios:
    yield "tensor", op(d.shape(), d.x([]))
    yield "int64", op(i64(d.shape(1)), d.x([]))
    yield "scalar", op([], d.x([]))
    yield "empty", op([0, 2], d.x([]))


@row("Reverse", rich=1)
def reverse(op: Op, d: Draw) -> Scenarios:
    yield "some-axes", op(d.x(d.shape(3)), d.mask([3]))
    yield "rank5", op(d.x(d.shape(5)), d.mask([5]))
    yield "no-axes", op(d.x(d.shape(1)), [False])


@row("ReverseV2", rich=1)
def reverse_v2(op: Op, d: Draw) -> Scenarios:
    yield "some-axes", op(d.x(d.shape(3)), [-1, d.integer(0, 1)])
    yield "rank5-int64", op(d.x(d.shape(5)), i64(d.permutation(5)[:2]))
    yield "no-axes", op(d.x(), [])
    yield "scalar", op(d.x([]), [])
    yield "empty", op(d.x([0, 2]), [1])


@row("ReverseSequence", rich=1)
def reverse_sequence(op: Op, d: Draw) -> Scenarios:
    lengths = [4, d.integer(2, 3), 0]
    yield "batch-last", op(d.x([4, 2, 3]), i64(lengths), seq_dim=0, batch_dim=2)
    yield "defaults", op(d.x([3, 4]), lengths, seq_dim=1)
    batch_dim, seq_dim = d.permutation(4)[:2]
    yield "rank4", op(d.x([3, 3, 3, 3]), [2, 3, 1], seq_dim=seq_dim, batch_dim=batch_dim)


@row("Roll", rich=1)
def roll(op: Op, d: Draw) -> Scenarios:
    yield "two-axes", op(d.x([3, 2, 5]), [1, d.integer(-4, -1)], [0, -1])
    yield "scalar-shift", op(d.x([5]), d.integer(6, 9), 0)
    yield "int64", op(d.x([2, 5]), i64([2]), i64([1]))
    yield "repeated-axis", op(d.x([5, 2]), [1, 2], [0, 0])
    yield "empty", op(d.x([0, 3]), [1], [1])


@row("Pack")
def pack(op: Op, d: Draw) -> Scenarios:
    shape = d.shape()
    yield "three", op(tuple(d.x(shape) for _ in range(3)), axis=d.integer(1, 2))
    yield "negative-axis", op((d.x(shape), d.x(shape)), axis=d.integer(-2, -1))
    yield "defaults", op((d.x(shape), d.x(shape)))
    yield "square", op((d.x([2, 2]), d.x([2, 2])), axis=2)
    yield "one", op((d.x(),), axis=1)
    yield "long-scalars", op(tuple(d.x([]) for _ in range(d.integer(17, 21))))
    x = d.x(shape)
    yield "repeated-and-fixed", op((x, fixed(d.x(shape)), x), axis=1)
    yield "empty", op((d.x([0, 2]), d.x([0, 2])), axis=1)


@row("Unpack")
def unpack(op: Op, d: Draw) -> Scenarios:
    a, b, c = d.shape(3)
    yield "inner", op(d.x([a, b, c]), num=b, axis=1).outs(b)
    yield "some-outputs", op(d.x([a, b, 3]), num=3, axis=-1).out(1)
    yield "defaults", op(d.x([2, a]), num=2).outs(2)
    yield "one", op(d.x([a, 1]), num=1, axis=1)
    yield "long-scalars", op(d.x([19]), num=19).outs(19)
    yield "empty", op(d.x([0, 2]), num=2, axis=1).outs(2)


@row("Concat ConcatV2")
def concat(op: Op, d: Draw) -> Scenarios:
    def join(rank: int, axis: int, sizes: list[int], wide: bool = False) -> Output:
        shape = d.shape(rank)
        at = axis % rank
        values = tuple(d.x([*shape[:at], size, *shape[at + 1 :]]) for size in sizes)
        return op(axis, values) if op.name == "Concat" else op(values, i64(axis) if wide else axis)

    yield "three", join(3, d.integer(1, 2), d.shape(3))
    yield "negative-axis", join(3, d.integer(-3, -1), d.shape(2))
    yield "vectors", join(1, 0, d.shape(2))
    yield "rank5", join(5, d.integer(0, 4), [1, 2])
    yield "long", join(2, -1, d.integers([d.integer(17, 21)], 1, 3))
    yield "empty-part", join(2, 1, [2, 0, 1])
    yield "gathered-same-axis", gathered(d, join(2, 0, [1, 2]))
    yield "gathered-other-axis", gathered(d, join(2, 1, [1, 2]))
    if op.name == "ConcatV2":
        yield "int64", join(2, 1, [1, 2], wide=True)


@row("Split")
def split(op: Op, d: Draw) -> Scenarios:
    a, b = d.shape(2)
    yield "three", op(1, d.x([a, 6, b]), num_split=3).outs(3)
    yield "some-outputs", op(-1, d.x([a, 6]), num_split=3).out(1)
    yield "two", op(0, d.x([2 * a, b]), num_split=2).outs(2)
    yield "one", op(0, d.x(), num_split=1)
    yield "long", op(0, d.x([19]), num_split=19).outs(19)
    yield "empty", op(1, d.x([0, 4]), num_split=2).outs(2)


@row("SplitV")
def split_v(op: Op, d: Draw) -> Scenarios:
    sizes = d.shape(3)
    yield "three", op(d.x([2, sum(sizes), 3]), i64(sizes), 1, num_split=3).outs(3)
    yield "some-outputs", op(d.x([2, sum(sizes)]), sizes, -1, num_split=3).out(1)
    yield "inferred-size", op(d.x([5, 2]), [-1, d.integer(1, 4)], 0, num_split=2).outs(2)
    yield "one", op(d.x([3, 2]), [3], 0, num_split=1)
    sizes = d.integers([19], 1, 2)
    yield "long", op(d.x([sum(sizes)]), sizes, 0, num_split=19).outs(19)
    yield "empty-part", op(d.x([2, 3]), [1, 0, 2], 1, num_split=3).outs(3)


@row("Pad PadV2")
def pad(op: Op, d: Draw) -> Scenarios:
    value = [d.x([])] if op.name == "PadV2" else []
    yield "tensor", op(d.x(d.shape(3)), [[1, 2], [0, 1], [d.integer(1, 3), 0]], *value)
    yield "int64", op(d.x(d.shape(2)), i64([[2, 0], [1, 3]]), *value)
    yield "vector", op(d.x(d.shape(1)), [[2, 1]], *value)
    yield "rank5", op(d.x([2, 1, 2, 2, 2]), d.integers([5, 2], 0, 1), *value)
    yield "nothing-added", op(d.x([2, 3]), [[0, 0], [0, 0]], *value)
    yield "empty", op(d.x([0, 2]), [[1, 1], [0, 1]], *value)


@row("MirrorPad MirrorPadGrad")
def mirror_pad(op: Op, d: Draw) -> Scenarios:
    def padded(shape: list[int], paddings: list[list[int]]) -> list[int]:
        grown = [size + sum(pair) for size, pair in zip(shape, paddings, strict=True)]
        return grown if op.name == "MirrorPadGrad" else shape

    for mode in ("REFLECT", "SYMMETRIC"):
        paddings = [[1, 2], [d.integer(1, 2), 0]]
        yield mode.lower(), op(d.x(padded([3, 4], paddings)), paddings, mode=mode)
    yield "int64", op(d.x(padded([3], [[3, 1]])), i64([[3, 1]]), mode="SYMMETRIC")
    paddings = d.integers([5, 2], 0, 1)
    yield "rank5", op(d.x(padded([2] * 5, paddings)), paddings, mode="REFLECT")


@row("SpaceToDepth DepthToSpace", rich=1)
def depth(op: Op, d: Draw) -> Scenarios:
    # The CPU kernels take NHWC only.
    for name, block, attrs in [("block2", 2, {"data_format": "NHWC"}), ("block3", 3, {})]:
        batch, channels = d.integer(1, 2), d.integer(1, 2)
        spatial = op.name == "SpaceToDepth"
        shape = [batch, block, 2 * block, channels] if spatial else [batch, 1, 2, channels * block**2]
        yield name, op(d.x(shape), block_size=block, **attrs)


@row("SpaceToBatch", REAL, rich=1)
def space_to_batch(op: Op, d: Draw) -> Scenarios:
    yield "padded", op(d.x([2, 3, 2, d.integer(1, 2)]), [[1, 0], [0, 2]], block_size=2)
    yield "block3-int64", op(d.x([1, 3, 4, 2]), i64([[0, 0], [1, 1]]), block_size=3)


@row("BatchToSpace", REAL, rich=1)
def batch_to_space(op: Op, d: Draw) -> Scenarios:
    yield "cropped", op(d.x([8, 2, 3, d.integer(1, 2)]), [[1, 0], [0, 2]], block_size=2)
    yield "block3-int64", op(d.x([9, 1, 2, 2]), i64([[0, 0], [1, 1]]), block_size=3)


@row("SpaceToBatchND BatchToSpaceND", REAL)
def batch_nd(op: Op, d: Draw) -> Scenarios:
    for name, blocks, rest, index in [
        ("two-axes", d.choice([[2, 3], [3, 2]]), [2], "int32"),
        ("one-axis-int64", [d.integer(2, 4)], [], "int64"),
        ("three-axes", [2, 1, 2], [1], "int32"),
        ("trailing-axes", [2], d.shape(2), "int32"),
    ]:
        edges = [[1, d.integer(0, 1)] for _ in blocks]
        if op.name == "SpaceToBatchND":
            shape = [2, *(3 * block - sum(edge) for block, edge in zip(blocks, edges, strict=True))]
        else:
            shape = [math.prod(blocks), *[3] * len(blocks)]
        yield name, op(d.x([*shape, *rest]), const(blocks, index), const(edges, index))
