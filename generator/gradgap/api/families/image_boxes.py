"""The image functions on bounding boxes."""

from typing import Any

from gradgap.api.table import absent, function, rule
from gradgap.compiler.signature import BOOL, FLOATS, INT, NONE, TENSOR, Sight
from gradgap.sources.tf_private import tf

function("tf.image.non_max_suppression", "tf.image.non_max_suppression_overlaps", sees=Sight.NOTHING)
function(
    "tf.image.non_max_suppression_with_scores",
    returns=("selected_indices", "selected_scores"),
    sees=Sight.NOTHING,
)
function(
    "tf.image.sample_distorted_bounding_box",
    "tf.image.stateless_sample_distorted_bounding_box",
    aspect_ratio_range=FLOATS,
    area_range=FLOATS,
    max_attempts=INT,
    use_image_if_no_bounding_boxes=BOOL,
    sees=Sight.NOTHING,
)
absent("its op runs only on a GPU, so no gate has checked it", "tf.image.generate_bounding_box_proposals")
absent("it runs tf.while_loop", "tf.image.non_max_suppression_padded")


@rule(
    "tf.image.draw_bounding_boxes",
    "its op ends the process on images of a lower rank",
    colors=TENSOR | NONE,
    sees=Sight.RANKS,
)
def _draw_bounding_boxes(images: Any, boxes: Any, colors: Any) -> Any:
    if images.shape.rank != 4:
        raise ValueError("images must have 4 dimensions")
    return tf.image.draw_bounding_boxes(images, boxes, colors)


@rule(
    "tf.image.combined_non_max_suppression",
    "its op ends the process on scores of a lower rank",
    sees=Sight.RANKS,
)
def _combined_non_max_suppression(boxes: Any, scores: Any, **options: Any) -> Any:
    if boxes.shape.rank != 4:
        raise ValueError("boxes must have 4 dimensions")
    if scores.shape.rank != 3:
        raise ValueError("scores must have 3 dimensions")
    return tf.image.combined_non_max_suppression(boxes, scores, **options)
