"""Release numbers, as .NET and NuGet write them."""

import re

_VERSION = re.compile(r"([0-9]+(?:\.[0-9]+){1,3})(?:-([0-9A-Za-z][0-9A-Za-z.-]*))?")


def is_version(text: str) -> bool:
    return _VERSION.fullmatch(text) is not None


def normal_version(text: str) -> str:
    """NuGet's form: 0.150, v0.150.0 and 0.150.0.0 are all 0.150.0. Other text comes back unchanged."""
    match = _VERSION.fullmatch(text.removeprefix("v").partition("+")[0])
    if match is None:
        return text
    numbers = [*map(int, match[1].split(".")), 0, 0][:4]
    release = ".".join(map(str, numbers if numbers[3] else numbers[:3]))
    return f"{release}-{match[2]}" if match[2] else release


def version_key(version: str) -> tuple[tuple[int, ...], bool, str]:
    """Sorts 0.60.0 before 0.110.4, and a preview before its release."""
    numbers, _, preview = version.partition("-")
    return tuple(map(int, re.findall("[0-9]+", numbers))), not preview, preview
