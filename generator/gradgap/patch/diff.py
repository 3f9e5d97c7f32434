"""Changes as a diff for `git apply`. It is bytes throughout, as line ends and BOMs are part of it."""

import difflib
import io
from collections.abc import Iterable

from gradgap.patch.checkout import Change


def as_diff(changes: Iterable[Change]) -> bytes:
    lines = []
    for change in changes:
        before, after = f"a/{change.path}".encode(), f"b/{change.path}".encode()
        lines.append(b"diff --git %s %s\n" % (before, after))
        if change.old is None:
            lines.append(b"new file mode 100644\n")
            before = b"/dev/null"
        # Only "\n" ends a line for git; bytes.splitlines would also split at "\r".
        old, new = io.BytesIO(change.old or b"").readlines(), io.BytesIO(change.new).readlines()
        for line in difflib.diff_bytes(difflib.unified_diff, old, new, before, after):
            lines.append(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n")
    return b"".join(lines)
