"""The image functions on bounding boxes."""

from gradgap.api.table import absent, function
from gradgap.compiler.signature import BOOL, FLOATS, INT, NONE, TENSOR, Sight

function(
    "tf.image.non_max_suppression",
    "tf.image.non_max_suppression_overlaps",
    "tf.image.combined_non_max_suppression",
    sees=Sight.NOTHING,
)
function(
    "tf.image.non_max_suppression_with_scores",
    returns=("selected_indices", "selected_scores"),
    sees=Sight.NOTHING,
)
function("tf.image.draw_bounding_boxes", colors=TENSOR | NONE, sees=Sight.NOTHING)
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
