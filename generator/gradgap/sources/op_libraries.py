"""The files given to tf.load_op_library, which parity must load on the .NET side too."""

import functools
from pathlib import Path
from typing import Any

from gradgap.sources.tf_private import tf

loaded_op_libraries: list[Path] = []


@functools.cache
def note_op_libraries() -> None:
    """From now on. TensorFlow keeps no such list."""
    load = tf.load_op_library

    @functools.wraps(load)
    def load_and_note(library_filename: Any) -> Any:
        module = load(library_filename)
        loaded_op_libraries.append(Path(library_filename).resolve())
        return module

    tf.load_op_library = load_and_note
