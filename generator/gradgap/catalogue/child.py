"""The process that runs kernels. It announces each entry first, so that the parent knows what killed it."""

import json
import os
import signal
import sys
from collections.abc import Callable, Iterator
from functools import partial

from gradgap.catalogue.functions import probe_function, public_functions
from gradgap.catalogue.ops import probe_op
from gradgap.model.catalogue import Facts
from gradgap.sources.catalogue_record import row_of
from gradgap.sources.tensorflow import gradient_functions
from gradgap.sources.tf_private import tf

_SECONDS_PER_ENTRY = 120


def _entries() -> Iterator[tuple[str, str, Callable[[], Facts]]]:
    for op, gradient in gradient_functions().items():
        yield "ops", op, partial(probe_op, op, gradient)
    for function, names in public_functions():
        yield "functions", names[0], partial(probe_function, function, names)


def main() -> None:
    request = json.load(sys.stdin)
    only, done = set(request["only"]), set(request["done"])
    channel = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)  # some functions print

    def send(**message: object) -> None:
        print(json.dumps(message), file=channel, flush=True)

    # The tensors are tiny, so threads only cost time.
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.get_logger().setLevel("ERROR")
    send(tensorflow=tf.__version__)
    for part, name, probe in _entries():
        if name not in done and (not only or name in only):
            send(part=part, starting=name)
            if hasattr(signal, "alarm"):
                signal.alarm(_SECONDS_PER_ENTRY)
            send(part=part, name=name, row=row_of(probe()))


if __name__ == "__main__":
    main()
