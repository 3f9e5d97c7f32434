"""`gradgap explain` against `import tensorflow`. Run as `python -m benchmarks.explain`."""

import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import GRADGAP, Result, beside_import, show

TARGET = 0.15
_ERROR = """\
[0] {MatMul, inputs: 1,2}
[1] {Softsign, inputs: 3}
[2] {Pack, inputs: 4}
System.Collections.Generic.KeyNotFoundException: The given key 'Pack' was not present in the dictionary.
   at Tensorflow.Gradients.GradientTape.gradient(Tensor target, IEnumerable`1 sources)
"""


def measure() -> list[Result]:
    with tempfile.TemporaryDirectory() as folder:
        paste = Path(folder, "error.txt")
        paste.write_text(_ERROR)
        questions = {"an op": "Pack", "a function": "tf.nn.gelu", "a pasted error": str(paste)}
        comparisons = beside_import(*([*GRADGAP, "explain", what] for what in questions.values()))
    return [
        comparison.time(f"explain {name} / import", TARGET)
        for name, comparison in zip(questions, comparisons, strict=True)
    ]


if __name__ == "__main__":
    sys.exit(show(measure()))
