"""Drives the child. A kernel that aborts or hangs costs one entry, not the catalogue."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence

from gradgap.errors import GradGapError
from gradgap.model.catalogue import Catalogue, Evidence, Facts, Second, Verdict
from gradgap.sources.catalogue_record import facts_from_row

_CHILD = (sys.executable, "-P", "-m", "gradgap.catalogue.child")
_MOST_CRASHES = 10
# Which kernels exist must not depend on the processor or on a GPU.
_SAME_EVERYWHERE = {"TF_ENABLE_ONEDNN_OPTS": "0", "CUDA_VISIBLE_DEVICES": "-1", "PYTHONHASHSEED": "0"}


def build_catalogue(only: Sequence[str] = (), child: Sequence[str] = _CHILD) -> Catalogue:
    """Every op and function, or those in `only`."""
    version = ""
    found: dict[str, dict[str, Facts]] = {"ops": {}, "functions": {}}
    for _ in range(_MOST_CRASHES):
        request = {"only": list(only), "done": [*found["ops"], *found["functions"]]}
        code, lines, errors = _run(child, json.dumps(request))
        started = None
        for message in map(json.loads, lines):
            version = message.get("tensorflow", version)
            started = message if "starting" in message else None
            if "row" in message:
                found[message["part"]][message["name"]] = facts_from_row(message["name"], message["row"])
        if code == 0:
            return Catalogue(version, found["ops"], found["functions"])
        # Python exits with 1 on an exception. That is a fault in gradgap or the installation, not a result.
        if started is None or code == 1:
            raise GradGapError(f"could not build the catalogue:\n{errors[-2000:].strip()}")
        name, reason = started["starting"], "running it aborts or hangs the process"
        found[started["part"]][name] = Facts(
            name, Verdict.UNKNOWN, Evidence.NONE, reason, second=Second.UNKNOWN
        )
    raise GradGapError(f"could not build the catalogue: TensorFlow aborted {_MOST_CRASHES} times.")


def _run(child: Sequence[str], request: str) -> tuple[int, list[str], str]:
    # Keras reads its default dtype and image layout from the user's keras.json.
    with tempfile.TemporaryDirectory() as home:
        done = subprocess.run(
            child,
            input=request,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env={**os.environ, **_SAME_EVERYWHERE, "KERAS_HOME": home},
        )
    return done.returncode, done.stdout.split("\n")[:-1], done.stderr
