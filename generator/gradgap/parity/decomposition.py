"""Ops whose backward kernels a CPU lacks, out of plain ones whose gradients Python has everywhere.

A convolution takes space-to-batch for its dilations and a convolution for each group, so it shares no
step with the library's rule. A channels-first max pool is the maximum of gathered windows.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gradgap.cases import tolerance
from gradgap.model.case import Step
from gradgap.sources.tf_private import tf

_FAMILIES = (
    ("Conv2D", "Conv2DBackpropInput", "Conv2DBackpropFilter"),
    ("Conv3D", "Conv3DBackpropInputV2", "Conv3DBackpropFilterV2"),
    ("DepthwiseConv2dNative", "DepthwiseConv2dNativeBackpropInput", "DepthwiseConv2dNativeBackpropFilter"),
)
# Which of the input and the filter an op is the gradient of; it takes that one's sizes in its place.
_SOLVES_FOR = {op: role for family in _FAMILIES for op, role in zip(family, (None, 0, 1), strict=True)}
_POOLS = ("MaxPool", "MaxPool3D")
DECOMPOSABLE = frozenset({*_SOLVES_FOR, *_POOLS})


def differentiable(step: Step, inputs: Sequence[Any], output: Any) -> Any:
    """An op's `output` with a gradient that runs; with none if its kernel computed another thing."""
    if _is_plain(step, inputs):
        return output
    rebuilt = tf.cast(_rebuild(step, inputs), output.dtype)
    if rebuilt.shape.num_elements() == output.shape.num_elements() == 0:
        return tf.reshape(rebuilt, output.shape)  # oneDNN gives an empty output the input's shape
    if rebuilt.shape == output.shape and np.allclose(rebuilt, output, *tolerance(step.op, output.dtype.name)):
        return rebuilt
    return tf.raw_ops.PreventGradient(input=output, message=f"No gradient for {step.op} with dilations")


def _channel_axis(attrs: Mapping[str, Any]) -> int:
    return 1 if attrs.get("data_format", "").startswith("NC") else -1


def _is_plain(step: Step, inputs: Sequence[Any]) -> bool:
    if step.op in _POOLS:
        return _channel_axis(step.attrs) == -1
    image, kernel = (inputs[i].numpy() if i == _SOLVES_FOR[step.op] else inputs[i].shape for i in (0, 1))
    return set(step.attrs.get("dilations", [1])) == {1} and image[_channel_axis(step.attrs)] == kernel[-2]


def _rebuild(step: Step, inputs: Sequence[Any]) -> Any:
    if step.op in _POOLS:
        return _pool(step, inputs[0])
    unknown = _SOLVES_FOR[step.op]
    wide = [
        tf.zeros(each, tf.float64) if i == unknown else tf.cast(each, tf.float64)
        for i, each in enumerate(inputs)
    ]
    if unknown is None:
        return _convolve(step, wide[0], wide[1])
    with tf.GradientTape() as tape:
        tape.watch(wide[unknown])
        output = _convolve(step, wide[0], wide[1])
    return tape.gradient(output, wide[unknown], wide[2])


def _pool(step: Step, image: Any) -> Any:
    # Not the channels-last op: oneDNN would reuse the channels-first primitive that it has just cached.
    sizes, strides = step.attrs["ksize"], step.attrs["strides"]
    for axis, (size, stride) in enumerate(zip(sizes, strides, strict=True)):
        paddings = [[0, 0]] * len(sizes)
        paddings[axis] = _padding(step.attrs, axis, image.shape[axis], size, stride)
        padded = tf.pad(image, paddings, constant_values=-np.inf)
        starts = np.arange(0, padded.shape[axis] - size + 1, stride)
        image = tf.reduce_max(tf.gather(padded, starts[:, None] + np.arange(size), axis=axis), axis + 1)
    return image


def _convolve(step: Step, image: Any, kernel: Any) -> Any:
    rank, is_last = len(image.shape) - 2, _channel_axis(step.attrs) == -1
    axes = range(1, rank + 1) if is_last else range(2, rank + 2)
    strides = [step.attrs["strides"][axis] for axis in axes]
    rates = [step.attrs.get("dilations", [1] * 5)[axis] for axis in axes]
    paddings = [
        _padding(step.attrs, axis, image.shape[axis], (size - 1) * rate + 1, stride)
        for axis, size, rate, stride in zip(axes, kernel.shape, rates, strides, strict=False)
    ]
    padded = tf.pad(image if is_last else tf.transpose(image, [0, *axes, 1]), [[0, 0], *paddings, [0, 0]])

    def plain(blocks: Any, *_: Any, **__: Any) -> Any:
        if step.op.startswith("Depthwise"):
            return tf.nn.depthwise_conv2d(blocks, kernel, [1, 1, 1, 1], "VALID")
        convolve = tf.nn.conv2d if rank == 2 else tf.nn.conv3d
        groups = blocks.shape[-1] // kernel.shape[-2]
        pairs = zip(tf.split(blocks, groups, -1), tf.split(kernel, groups, -1), strict=True)
        return tf.concat([convolve(*pair, [1] * (rank + 2), "VALID") for pair in pairs], -1)

    dense = tf.nn.with_space_to_batch(padded, rates, "VALID", plain)
    output = dense[(slice(None), *(slice(None, None, stride) for stride in strides))]
    return output if is_last else tf.transpose(output, [0, rank + 1, *range(1, rank + 1)])


def _padding(attrs: Mapping[str, Any], axis: int, size: int, span: int, stride: int) -> list[int]:
    if attrs["padding"] == "EXPLICIT":
        return list(attrs["explicit_paddings"][2 * axis : 2 * axis + 2])
    total = max((-(-size // stride) - 1) * stride + span - size, 0) if attrs["padding"] == "SAME" else 0
    return [total // 2, total - total // 2]
