"""A checkout has no layers, and so needs no context: each class keeps its own share for a thread."""

import re
from collections.abc import Mapping

_PART = re.compile(r"static (\w+) (\w+) => ThreadContext\.Current\.Part<\1>\(\);")
_OWN = r"[System.ThreadStatic] static \1 _mine;\n\n        static \1 \2 => _mine ??= new();"


def without_context(files: Mapping[str, str]) -> dict[str, str]:
    return {
        path: _PART.sub(_OWN, text).replace("Stages.Current.Run(", "EagerOps.Execute(")
        for path, text in files.items()
    }
