"""Python's side of the checkpoint benchmark. Arguments: write or read, the prefix, a count and a size."""

import json
import os
import sys
import time
from pathlib import Path

import tensorflow as tf


def main(action: str, prefix: str, count: str, size: str) -> None:
    weights = [
        tf.Variable(tf.fill([int(size)], 1.0 if action == "write" else 2.0)) for _ in range(int(count))
    ]
    checkpoint = tf.train.Checkpoint(weights=weights)
    start = time.perf_counter()
    getattr(checkpoint, action)(prefix)
    unflushed = time.perf_counter() - start
    if action == "write":
        for path in Path(prefix).parent.iterdir():
            with path.open("r+b") as file:
                os.fsync(file)
    seconds = time.perf_counter() - start
    largest = max(float(tf.reduce_max(weight)) for weight in weights)
    print(json.dumps({"seconds": seconds, "unflushed": unflushed, "largest": largest}))


if __name__ == "__main__":
    main(*sys.argv[1:])
