"""The ops that are timed, and their inputs. None is picked or dropped for its speed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gradgap.model.results import Treatment
from gradgap.sources import records
from gradgap.sources.tf_private import op_def_registry, tf

_RANDOM = np.random.default_rng(0)
# On a large input these need the cube or the fourth power of its side in memory, in Python too.
_EXPLODING = ("Diag", "MatrixDiag", "MatrixSquareRoot")


@dataclass(frozen=True)
class Workload:
    op: str
    inputs: list[Any]  # an array, or a list of them, for each input. Every float32 one is a source
    attrs: dict[str, Any] = field(default_factory=dict)


def workloads(side: int) -> list[Workload]:
    """With a main input of side x side elements, for the ops that the library has a gradient for."""
    treatments = {op: each.treatment for op, each in records.load_generated().items()}
    ops = [op for op, treatment in treatments.items() if treatment in (Treatment.TRACED, Treatment.RULE)]
    found = {each.op: each for each in (*_plain(ops, side), *_layers(side))}
    return [found[op] for op in ops if op in found and not (side > 8 and op in _EXPLODING)]


def draw(*shape: int) -> np.ndarray:
    """Inside the domain of nearly every elementwise op."""
    return _RANDOM.uniform(0.1, 0.9, shape).astype(np.float32)


def _plain(ops: list[str], side: int) -> Iterator[Workload]:
    """Every op from one or two tensors to one, all of one type, that needs no attribute."""
    first, second = draw(side, side), draw(side, side)
    # Linear algebra on a random matrix overflows. The first row of a banded one is its diagonal.
    definite = (first + first.T) / side + 2 * np.eye(side, dtype=np.float32)
    banded = np.vstack([first[:1] + 2, first[1:] / side])
    for op in ops:
        definition = op_def_registry.get(op)
        if not hasattr(tf.raw_ops, op) or definition.is_stateful or definition.HasField("deprecation"):
            continue
        inputs, outputs = definition.input_arg, definition.output_arg
        if (
            len(inputs) in (1, 2)
            and len(outputs) == 1
            and all(a.type_attr == "T" and not (a.number_attr or a.is_ref) for a in (*inputs, *outputs))
            and all(attr.name == "T" or attr.HasField("default_value") for attr in definition.attr)
            # Those are the kernels of other ops' gradients, and are only differentiated for a second order.
            and not op.endswith("Grad")
        ):
            is_algebra = op == "Cholesky" or op.startswith("Matrix")
            main = banded if op.startswith("Banded") else definite if is_algebra else first
            yield Workload(op, [main, second][: len(inputs)])


def _layers(side: int) -> Iterator[Workload]:
    """What layers and losses are made of: reductions, indexing, convolution, pooling and resizing."""

    def ints(values: Any) -> np.ndarray:
        return np.array(values, np.int32)

    x, y = draw(side, side), draw(side, side)
    # A real image has channels, and a real volume depth, as far as the size allows.
    channels = 16 if side > 8 else 1
    edge = math.isqrt(x.size // channels)
    image = x.reshape(1, edge, edge, channels)
    volume = x.reshape(1, 4, edge // 2, edge // 2, channels)
    window = {"strides": [1, 1, 1, 1], "padding": "SAME", "data_format": "NHWC"}
    convolution = {**window, "dilations": [1, 1, 1, 1], "explicit_paddings": [], "use_cudnn_on_gpu": True}
    pool = {"ksize": [1, 2, 2, 1], "strides": [1, 2, 2, 1], "padding": "VALID", "data_format": "NHWC"}
    pool_3d = {"ksize": [1, 2, 2, 2, 1], "strides": [1, 2, 2, 2, 1], "padding": "VALID"}
    resize = {"align_corners": False, "half_pixel_centers": True}
    masks = dict.fromkeys(
        (f"{kind}_mask" for kind in ("begin", "end", "ellipsis", "new_axis", "shrink_axis")), 0
    )

    # The binding's own gradients need some attributes spelt out, as its wrappers do.
    yield Workload("MatMul", [x, y], {"transpose_a": False, "transpose_b": False})
    yield Workload("BatchMatMul", [x[None], y[None]], {"adj_x": False, "adj_y": False})
    yield Workload("LeakyRelu", [x], {"alpha": 0.2})
    yield Workload("Einsum", [[x, y]], {"equation": "ij,jk->ik"})
    for op in ("Sum", "Mean", "Max", "Min", "Prod"):
        yield Workload(op, [x + 0.53, ints([1])], {"keep_dims": False})  # a product that stays in range
    yield Workload("Cumsum", [x, ints(1)], {"exclusive": False, "reverse": False})
    for op in ("Select", "SelectV2"):
        yield Workload(op, [x > y, x, y])
    yield Workload("ClipByValue", [x, np.array(0.3, np.float32), np.array(0.7, np.float32)])
    yield Workload("ConcatV2", [[x, y], ints(1)])
    yield Workload("Pack", [[x, y]], {"axis": 0})
    yield Workload("Split", [ints(1), x], {"num_split": 2})
    yield Workload("Transpose", [x, ints([1, 0])])
    yield Workload("Tile", [x, ints([2, 1])])
    yield Workload("BroadcastTo", [x, ints([2, side, side])])
    yield Workload("Slice", [x, ints([1, 1]), ints([side // 2] * 2)])
    yield Workload("StridedSlice", [x, ints([0, 0]), ints([side, side]), ints([1, 2])], masks)
    yield Workload("GatherV2", [x, ints(range(0, side, 2)), ints(0)], {"batch_dims": 0})
    yield Workload("Pad", [x, ints([[1, 1], [1, 1]])])
    yield Workload("MirrorPad", [x, ints([[1, 1], [1, 1]])], {"mode": "REFLECT"})
    yield Workload("SoftmaxCrossEntropyWithLogits", [x, y / y.sum(1, keepdims=True)])
    yield Workload("SparseSoftmaxCrossEntropyWithLogits", [x, ints(range(side))])
    yield Workload("Conv2D", [image, draw(3, 3, channels, channels)], convolution)
    yield Workload(
        "Conv3D", [volume, draw(2, 2, 2, channels, channels)], {"strides": [1] * 5, "padding": "SAME"}
    )
    yield Workload("MaxPool", [image], pool)
    yield Workload("MaxPool3D", [volume], pool_3d)
    yield Workload("AvgPool3D", [volume], pool_3d)
    yield Workload("SpaceToBatchND", [image, ints([2, 2]), ints([[0, 0], [0, 0]])])
    for op in ("ResizeBilinear", "ResizeNearestNeighbor"):
        yield Workload(op, [image, ints([2 * edge] * 2)], resize)
