"""Exports a sentence encoder, and a few tokenized pairs of sentences, for Program.cs."""

import json
import sys
from pathlib import Path

import tensorflow as tf
from transformers import AutoTokenizer, TFAutoModel

PAIRS = [
    ("The gradient is null.", "No derivative came back.", 1.0),
    ("The tape was not watching.", "Nothing recorded the forward pass.", 1.0),
    ("The tape was not watching.", "I watched a tape last night.", 0.0),
    ("The loss went down.", "We are sorry for your loss.", 0.0),
]


class Encoder(tf.keras.Model):
    """A sentence's embedding is the mean of its tokens'."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.transformer = TFAutoModel.from_pretrained(name)

    def call(self, inputs: dict[str, tf.Tensor], training: bool = False) -> tf.Tensor:
        tokens = self.transformer(**inputs, training=training).last_hidden_state
        mask = tf.cast(inputs["attention_mask"], tf.float32)[..., None]
        return tf.math.l2_normalize(tf.reduce_sum(tokens * mask, 1), axis=1)


def export(folder: Path, name: str = "sentence-transformers/all-MiniLM-L6-v2") -> None:
    first, second, scores = zip(*PAIRS, strict=True)
    tokens = AutoTokenizer.from_pretrained(name)([*first, *second], padding=True)
    batch = {key: tokens[key] for key in ("attention_mask", "input_ids")}
    encoder = Encoder(name)
    # The first call sets the shapes that are saved, and this one leaves the length free.
    encoder({key: tf.keras.Input((None,), dtype=tf.int32) for key in batch})
    tf.saved_model.save(encoder, str(folder))
    (folder / "pairs.json").write_text(json.dumps({**batch, "scores": scores}), encoding="utf-8")


if __name__ == "__main__":
    export(Path(sys.argv[1]), *sys.argv[2:])
