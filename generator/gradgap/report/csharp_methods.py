"""Cuts each op's method out of the generated library."""

import re
import textwrap
from pathlib import Path

from gradgap.text import read_text

_METHOD = re.compile(
    r'(?:^ {8}///.*\n)*^ {8}\[RegisterGradient\("(?P<op>[^"]+)"\)\]\n(?:.*\n)+? {8}\}$', re.MULTILINE
)


def read_methods(library: Path) -> dict[str, str]:
    """By op. Empty when the library has not been generated."""
    return {
        match["op"]: textwrap.dedent(match[0])
        for path in sorted((library / "Gradients").glob("*.cs"))
        for match in _METHOD.finditer(read_text(path))
    }
