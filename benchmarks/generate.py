"""`gradgap generate` for all ops, against `import tensorflow`."""

import tempfile

from benchmarks.measuring import GRADGAP, Result, beside_import


def measure() -> list[Result]:
    with tempfile.TemporaryDirectory() as folder:
        (comparison,) = beside_import([*GRADGAP, "generate", "--out", folder], runs=3, whole_tree=True)
    return [comparison.time("generate / import", 3), comparison.gigabytes("generate, peak GB", 1)]
