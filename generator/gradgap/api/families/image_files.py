"""The image functions on encoded images. Most are an op's own wrapper, and need no row."""

from typing import Any

from gradgap.api.table import function, rule
from gradgap.compiler.signature import INT, Sight
from gradgap.sources.tf_private import tf

function("tf.image.decode_image", channels=INT, sees=Sight.NOTHING)


@rule("tf.image.is_jpeg", "a JPEG starts with bytes that no C# string holds", sees=Sight.NOTHING)
def _is_jpeg(contents: Any) -> Any:
    start = tf.raw_ops.Substr(input=contents, pos=0, len=3)
    return tf.equal(tf.raw_ops.EncodeBase64(input=start), "_9j_")  # FF D8 FF
