"""Every C# sample in the docs compiles, as a user of the libraries builds it, and runs."""

import re
from pathlib import Path

import keras
import pytest

from gradgap import paths
from tests.docs import samples
from tests.keras_gate.hosting import build, processes

SAMPLES = samples.find_all()
RUNNABLE = [each for each in SAMPLES if not each.is_excerpt]
(FALSE_CLAIM,) = samples.in_text("made.md", "```cs\nTensor two = tf.constant(2f);  // 3\n```")


@pytest.fixture(scope="module")
def start(toolchain, tmp_path_factory):
    """Starts a process in a folder with the saved model that samples load."""
    givens = Path(__file__).with_name("Given.cs").read_text("utf-8")
    sources = {f"{each.name}.cs": each.source(givens) for each in (*RUNNABLE, FALSE_CLAIM)}
    program = build(toolchain, {"Given.cs": givens, **sources})
    folder = tmp_path_factory.mktemp("samples")
    model = keras.Sequential([keras.Input(3), keras.layers.Dense(2, kernel_regularizer="l2")])
    model.save(folder / "exported")
    with pytest.MonkeyPatch.context() as patch, processes(toolchain, program) as start:
        patch.chdir(folder)
        yield start


@pytest.fixture(scope="module")
def repaired(start):
    call = start()
    assert call("Given.Repair") is None
    return call


@pytest.mark.parametrize("sample", RUNNABLE, ids=str)
def test_it_runs(start, repaired, sample):
    call = start() if sample.is_program else repaired
    assert call(f"{sample.name}.Run") is None


def test_a_value_in_a_comment_is_checked(repaired):
    assert "says 3, but the value is 2" in repaired(f"{FALSE_CLAIM.name}.Run")


def test_every_sample_is_found():
    pages = [samples.ROOT / "README.md", *(samples.ROOT / "docs").glob("*.md")]
    fences = sum(page.read_text("utf-8").count("```csharp") for page in pages)
    assert len(SAMPLES) >= fences > 0


def test_an_excerpt_is_quoted_from_the_project():
    def squeezed(text):
        return re.sub(r"\s+", "", text)

    folders = (paths.LIBRARY.parent, paths.RUNTIME, samples.ROOT / "examples")
    files = [file for folder in folders for file in folder.rglob("*.cs")]
    code = squeezed("".join(file.read_text("utf-8") for file in files))
    assert [str(each) for each in SAMPLES if each.is_excerpt and squeezed(each.code) not in code] == []
