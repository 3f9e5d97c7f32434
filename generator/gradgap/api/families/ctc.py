"""Connectionist temporal classification: its loss, its decoders and its labels."""

from typing import Any

from gradgap.api.table import function, rule, shared
from gradgap.compiler.public.sparse_lists import SparseList, all_outputs
from gradgap.compiler.signature import INT, NONE, SPARSE, TENSOR, TENSORS, Sight, unopened
from gradgap.sources.tf_private import private_member, tf

function(
    "tf.nn.ctc_greedy_decoder", blank_index=INT, sees=Sight.NOTHING, returns=("decoded", "neg_sum_logits")
)
function("tf.nn.collapse_repeated", sees=Sight.RANKS, returns=("collapsed_labels", "new_seq_length"))


@rule(
    "tf.nn.ctc_beam_search_decoder",
    "Python loops over the paths",
    sees=Sight.NOTHING,
    returns=("decoded", "log_probability"),
)
def ctc_beam_search_decoder(**arguments: Any) -> Any:
    outputs = all_outputs("CTCBeamSearchDecoder", "top_paths", **arguments, merge_repeated=False)
    return SparseList.of(outputs, arguments["top_paths"]), outputs[-1]


@shared(labels=SPARSE, blank_index=INT, sees=Sight.NOTHING)
def sparse_loss(labels: Any, logits: Any, logit_length: Any, blank_index: Any) -> Any:
    """Of logits whose first axis is time."""
    blank = tf.convert_to_tensor(blank_index) + tf.shape(logits)[2] if blank_index < 0 else blank_index
    return private_member("ops.ctc_ops._ctc_loss_op_standard")(labels, logits, logit_length, True, blank)


def _require_all(condition: Any, complaint: str) -> None:
    tf.debugging.Assert(tf.reduce_all(condition), [complaint])


@shared(blank_index=INT, sees=Sight.RANKS)
def dense_loss(labels: Any, logits: Any, label_length: Any, logit_length: Any, blank_index: Any) -> Any:
    """Refuses what has no alignment, for which Python's loss is a floor of about 707 and no likelihood."""
    if logits.dtype not in (tf.float32, tf.float16, tf.bfloat16):
        raise ValueError("logits must be float32, float16 or bfloat16 when the labels are dense")
    for name, value, rank in (
        ("labels", labels, 2),
        ("label_length", label_length, 1),
        ("logit_length", logit_length, 1),
    ):
        if value.shape.rank != rank or not value.dtype.is_integer:
            raise ValueError(f"{name} must hold integers and have rank {rank}")
    labels, label_length = tf.cast(labels, tf.int32), tf.cast(label_length, tf.int32)
    steps = tf.minimum(tf.cast(logit_length, tf.int32), tf.shape(logits)[0])
    classes, longest = tf.shape(logits)[2], tf.shape(labels)[1]
    is_label = tf.sequence_mask(label_length, longest)
    blank = blank_index % classes
    repeats = tf.cast(is_label[:, 1:] & tf.equal(labels[:, 1:], labels[:, :-1]), tf.int32)
    _require_all(
        (classes > blank_index) & (-classes <= blank_index), "blank_index must be one of the classes"
    )
    _require_all(label_length <= longest, "label_length must not exceed the width of labels")
    _require_all(
        ~is_label | ((labels >= 0) & (labels < classes) & tf.not_equal(labels, blank)),
        "labels must be classes other than the blank",
    )
    _require_all(
        label_length + tf.reduce_sum(repeats, 1) <= steps,
        "logit_length must leave a step for each label, and for a blank between equal ones",
    )
    # The op takes logarithms of probabilities, which would underflow in float32.
    wide = tf.cast(logits, tf.float64)
    # It also refuses an empty sequence, so that gets a label, and its loss is replaced by that of all blanks.
    is_empty = tf.expand_dims(label_length < 1, 1)
    places = tf.where(tf.concat([is_label, is_empty], 1))
    spare = tf.fill(tf.shape(is_empty), (blank + 1) % classes)
    filled = tf.concat([labels, spare], 1)
    as_sparse = tf.SparseTensor(places, tf.gather_nd(filled, places), tf.shape(filled, tf.int64))
    losses = sparse_loss(as_sparse, wide, tf.maximum(steps, 1), blank_index)
    blanks = tf.transpose(tf.gather(tf.nn.log_softmax(wide), blank, axis=2))
    silences = -tf.reduce_sum(tf.where(tf.sequence_mask(steps, tf.shape(wide)[0]), blanks, 0.0), 1)
    return tf.cast(tf.where(label_length < 1, silences, losses), logits.dtype)


@rule(
    "tf.nn.ctc_loss",
    "for dense labels Python runs loops under a custom gradient, where the CTCLoss op gives the same",
    labels=SPARSE | TENSOR,
    label_length=NONE | TENSOR,
    unique=unopened(TENSORS),
    blank_index=INT,
    sees=Sight.RANKS,
)
def ctc_loss(
    labels: Any,
    logits: Any,
    label_length: Any,
    logit_length: Any,
    logits_time_major: bool,
    unique: Any,  # only a shortcut for Python's loops
    blank_index: Any,
) -> Any:
    logits = tf.convert_to_tensor(logits)
    if logits.shape.rank != 3:
        raise ValueError("logits must have rank 3")
    by_time = logits if logits_time_major else tf.transpose(logits, [1, 0, 2])
    if isinstance(labels, tf.SparseTensor):
        if blank_index is None:
            raise ValueError("blank_index must be given when the labels are sparse")
        return sparse_loss(labels, by_time, logit_length, blank_index)
    if label_length is None:
        raise ValueError("label_length must be given when the labels are dense")
    return dense_loss(labels, by_time, label_length, logit_length, 0 if blank_index is None else blank_index)


@rule(
    "tf.nn.ctc_unique_labels", "Python runs tf.map_fn over the rows", sees=Sight.RANKS, returns=("y", "idx")
)
def ctc_unique_labels(labels: Any) -> Any:
    if labels.shape.rank != 2:
        raise ValueError("labels must have rank 2")
    labels = tf.convert_to_tensor(labels)
    width = tf.shape(labels)[1]
    columns = tf.raw_ops.Range(start=0, limit=width, delta=1)
    are_equal = tf.equal(tf.expand_dims(labels, 2), tf.expand_dims(labels, 1))
    first = tf.reduce_min(tf.where(are_equal, columns, width), 2)
    is_first = tf.equal(first, columns)
    place = tf.cumsum(tf.cast(is_first, tf.int32), 1, exclusive=True)
    goes_there = tf.expand_dims(is_first, 1) & tf.equal(tf.expand_dims(place, 1), tf.expand_dims(columns, 1))
    wide = tf.expand_dims(tf.cast(labels, tf.int64), 1)
    return tf.reduce_sum(wide * tf.cast(goes_there, tf.int64), 2), tf.gather(place, first, batch_dims=1)
