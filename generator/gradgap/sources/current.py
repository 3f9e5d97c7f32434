"""TensorFlow's registry as it is on this machine, importing TensorFlow only when that is needed."""

import importlib.metadata
import importlib.util
from collections.abc import Sequence

from gradgap.errors import GradGapError
from gradgap.model.registry import TensorFlowRegistry
from gradgap.sources.user_modules import import_user_modules


def read_installed(imports: Sequence[str] = ()) -> TensorFlowRegistry:
    """The live registry, with whatever the user's modules add to it."""
    try:
        # Before the user's modules, whose own import of TensorFlow would print its banner.
        from gradgap.sources.op_libraries import note_op_libraries
        from gradgap.sources.tensorflow import read_registry
    except ImportError as error:
        raise GradGapError(
            f"this needs TensorFlow, which does not import: {error}. Run `pip install tensorflow`."
        ) from error
    note_op_libraries()
    import_user_modules(imports)
    return read_registry()


def other_version_installed(recorded: str) -> bool:
    """Whether importing TensorFlow, which takes seconds, could say more than its record."""
    try:
        return importlib.metadata.version("tensorflow") != recorded
    except importlib.metadata.PackageNotFoundError:
        return importlib.util.find_spec("tensorflow") is not None  # tensorflow-cpu, tf-nightly
