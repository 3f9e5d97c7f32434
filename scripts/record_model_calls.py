"""Records which of Python's public functions Keras and the TensorFlow models of `transformers` use.

    pip download --no-deps transformers==4.38.2
    python scripts/record_model_calls.py transformers-4.38.2-py3-none-any.whl

Keras is the installed one. Neither is run: their source is read, and only names are kept.
"""

import argparse
import ast
import importlib.metadata
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path

from gradgap.api.surface import by_alias
from gradgap.sources.api_users import User, save_users

_TENSORFLOW_MODELS = re.compile(r"transformers/(?:.*/)?(?:modeling_tf_\w+|activations_tf|tf_\w+)\.py")


def functions_in(sources: Iterable[bytes]) -> frozenset[str]:
    """By first name. Both packages import TensorFlow as `tf`."""
    nodes = (node for source in sources for node in ast.walk(ast.parse(source)))
    names = {ast.unparse(node) for node in nodes if isinstance(node, ast.Attribute)}
    return frozenset(by_alias()[name].name for name in names & by_alias().keys())


def keras() -> User:
    package = importlib.metadata.distribution("keras")
    files = [file for file in package.files or () if file.suffix == ".py" and "test" not in str(file)]
    return User("keras", package.version, functions_in(file.read_binary() for file in files))


def transformers(wheel: Path) -> User:
    with zipfile.ZipFile(wheel) as archive:
        models = [archive.read(name) for name in archive.namelist() if _TENSORFLOW_MODELS.fullmatch(name)]
    if not models:
        raise SystemExit(f"{wheel} holds no TensorFlow model of transformers.")
    return User("transformers", wheel.name.split("-")[1], functions_in(models))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Rewrites op_defs/api/used_by_models.json.")
    parser.add_argument("wheel", type=Path, help="a wheel of transformers 4")
    save_users([keras(), transformers(parser.parse_args().wheel)])
