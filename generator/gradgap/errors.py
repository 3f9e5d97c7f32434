"""The one error that users see."""

import difflib
from collections.abc import Collection, Iterable


class GradGapError(Exception):
    """The command could not run. The CLI prints the message alone and exits with 2."""


def nearest(name: str, known: Iterable[str]) -> list[str]:
    """The known names most like `name`, best first, whatever the letter case."""
    by_lower = {candidate.lower(): candidate for candidate in known}
    return [by_lower[match] for match in difflib.get_close_matches(name.lower(), by_lower, n=3, cutoff=0.5)]


def require_known_ops(names: Iterable[str], known: Collection[str], what: str = "unknown op") -> None:
    for name in names:
        if name not in known:
            matches = nearest(name, known)
            hint = f" Did you mean {' or '.join(matches)}?" if matches else ""
            raise GradGapError(f"{what}: {name!r}.{hint}")
