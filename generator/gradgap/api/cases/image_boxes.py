"""The image functions on bounding boxes."""

import numpy as np

from gradgap.api.cases.builder import Calls, Draw, Fn, Input, cases, const, each, fixed


def _boxes(d: Draw, *shape: int) -> Input:
    """Close enough for many to overlap."""
    corners = d.rng.uniform(0, 0.4, [*shape, 2])
    return fixed(d.of(np.concatenate([corners, corners + d.rng.uniform(0.3, 0.6, [*shape, 2])], -1)))


def _scores(d: Draw, *shape: int) -> Input:
    count = int(np.prod(shape))
    return fixed(d.of(((d.rng.permutation(count) + 0.5) / count).reshape(shape)))


@cases("image.non_max_suppression image.non_max_suppression_with_scores")
def suppression(f: Fn, d: Draw) -> Calls:
    yield f(_boxes(d, 8), _scores(d, 8), 5)
    yield f(
        _boxes(d, 8), _scores(d, 8), const(8), iou_threshold=each(0.2, fixed(const(0.7))), score_threshold=0.3
    )
    yield f([[0, 0, 1, 1], [0, 0.1, 1, 1.1], [2, 2, 3, 3]], [0.5, 0.9, -0.1], 3)
    yield f(_boxes(d, 0), d.x([0]), 3)
    yield f(_boxes(d, 4), _scores(d, 3), 3).rejects("scores")
    yield f(_boxes(d, 4), _scores(d, 4), 3, iou_threshold=1.5).rejects("iou_threshold")
    if f.name.endswith("scores"):
        yield f(_boxes(d, 8), _scores(d, 8), 6, score_threshold=0.1, soft_nms_sigma=0.5)


@cases("image.non_max_suppression_overlaps")
def overlaps(f: Fn, d: Draw) -> Calls:
    yield f(_scores(d, 6, 6), _scores(d, 6), 4)
    yield f(_scores(d, 6, 6), _scores(d, 6), const(6), overlap_threshold=0.8, score_threshold=0.2)
    yield f(_scores(d, 3, 4), _scores(d, 3), 4).rejects("overlaps")


@cases("image.combined_non_max_suppression")
def combined(f: Fn, d: Draw) -> Calls:
    yield f(_boxes(d, 2, 5, 1), _scores(d, 2, 5, 2), 2, 3)
    yield f(
        _boxes(d, 1, 5, 2),
        _scores(d, 1, 5, 2),
        const(2),
        6,
        0.3,
        0.2,
        pad_per_class=each(True, False),
        clip_boxes=each(True, False),
    )
    yield f(_boxes(d, 1, 5), _scores(d, 1, 5, 2), 2, 3).rejects("boxes")
    yield f(_boxes(d, 1, 5, 1), _scores(d, 1, 4, 2, 1), 2, 3).rejects("scores")  # a lower rank ends Python


@cases("image.draw_bounding_boxes")
def drawing(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 5, 6, 3]), _boxes(d, 2, 2), each(None, [[1, 0, 0], [0, 0.5, 1]]))
    yield f(d.x([1, 1, 5, 6, 3]), _boxes(d, 1, 2), None).rejects("images")  # a lower rank ends Python
    yield f(d.x([1, 5, 6, 3]), _boxes(d, 2), None).rejects("boxes")


@cases("image.sample_distorted_bounding_box")
def sampling(f: Fn, d: Draw) -> Calls:
    yield f([20, 30, 3], _boxes(d, 1, 2), seed=each(0, 7)).random()
    yield f(
        const([20, 30, 3]),
        fixed(d.x([1, 0, 4])),
        area_range=[0.2, 0.4],
        aspect_ratio_range=[1, 2],
        max_attempts=20,
        use_image_if_no_bounding_boxes=True,
    ).random()
    yield f([20, 30], _boxes(d, 1, 2)).rejects("image_size")


@cases("image.stateless_sample_distorted_bounding_box")
def stateless_sampling(f: Fn, d: Draw) -> Calls:
    yield f([20, 30, 3], _boxes(d, 1, 2), d.ints([2], 0, 99), min_object_covered=each(0.1, 0.9))
    yield f(
        const([20, 30, 3], "int64"),
        fixed(d.x([1, 0, 4])),
        (1, 2),
        area_range=[0.2, 0.4],
        aspect_ratio_range=[1, 2],
        max_attempts=20,
        use_image_if_no_bounding_boxes=True,
    )
    yield f([20, 30, 3], fixed(d.x([1, 0, 4])), [1, 2]).rejects("bounding_boxes")
    yield f([20, 30, 3], _boxes(d, 1, 2), [1, 2], area_range=[0.5, 2]).rejects("area_range")
