import subprocess
import sys

import pytest

from gradgap.errors import GradGapError
from gradgap.sources.native import native_library


def test_the_wheels_library_is_found_without_importing_tensorflow(monkeypatch):
    monkeypatch.delenv("GRADGAP_NATIVE", raising=False)
    program = "from gradgap.sources.native import *; import sys\n"
    program += "print(native_library().is_file(), 'tensorflow' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["True", "False"]


def test_the_override_must_be_a_file(tmp_path, monkeypatch):
    library = tmp_path / "tensorflow.dll"
    monkeypatch.setenv("GRADGAP_NATIVE", str(library))
    with pytest.raises(GradGapError, match="GRADGAP_NATIVE"):
        native_library()
    library.touch()
    assert native_library() == library
