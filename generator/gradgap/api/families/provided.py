"""The functions that runtime/Api has by hand: they turn C# values into tensors."""

from gradgap.api.table import provided

provided("tf.constant", "tf.convert_to_tensor")
