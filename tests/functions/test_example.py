"""examples/FineTune follows Python's loss. GRADGAP_PRETRAINED names a real model in place of a tiny one."""

import json
import os
import re
import runpy
import signal
from pathlib import Path

import pytest
import tensorflow as tf

from tests.functions.zoo import SIZES, transformer
from tests.library import projects
from tests.models.agreement import TOLERANCE
from tests.writers.steps import stepping

SCRIPT = projects.ROOT / "examples" / "FineTune" / "export.py"


def tiny_encoder(folder, pairs):
    from transformers import BertTokenizerFast

    sentences = " ".join(text for pair in pairs for text in pair[:2])
    words = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *sorted(set(re.findall(r"\w+", sentences.lower()))),
    ]
    folder.mkdir()
    (folder / "vocab.txt").write_text("\n".join(words))
    BertTokenizerFast(str(folder / "vocab.txt")).save_pretrained(folder)
    tf.keras.utils.set_random_seed(1)
    # With the usual tiny weights, layer normalisation makes the steps so large that the loss jumps about.
    model = transformer(
        "Bert", vocab_size=len(words), initializer_range=0.05, **{**SIZES, "num_hidden_layers": 1}
    )
    model(model.dummy_inputs)
    model.save_pretrained(folder)
    return str(folder)


@pytest.fixture
def exported(real_binding, tmp_path):
    """Before the `feed` fixture hides the caches."""
    script = runpy.run_path(str(SCRIPT))
    binding, name = (
        real_binding("0.150.0"),
        os.environ.get("GRADGAP_PRETRAINED") or tiny_encoder(tmp_path / "tiny", script["PAIRS"]),
    )
    script["export"](tmp_path / "encoder", name)
    return binding, tmp_path / "encoder", script["Encoder"](name)


def losses_in(done):
    found = re.findall(r"^step (\d+) loss (\S+)$", done.stdout, re.MULTILINE)
    return {int(step): float(loss) for step, loss in found}


def killed_and_resumed(dotnet, program, folder):
    """The losses of a run that is killed in its third save, those of the next, and the exported model."""

    def kill(pid, _, path):
        if "ckpt-3.data" in path:
            os.kill(pid, signal.SIGKILL)

    with stepping() as steps:
        arguments = (dotnet, program, str(folder), str(steps.root))
        with pytest.MonkeyPatch.context() as patch:
            for name, value in steps.env.items():
                patch.setenv(name, value)
            killed = steps.run(lambda: projects.run(*arguments), kill)
        resumed = projects.run(*arguments)
        assert (killed.returncode, resumed.returncode) == (-signal.SIGKILL, 0), killed.stderr + resumed.stderr
        return losses_in(killed), losses_in(resumed), tf.saved_model.load(str(steps.root / "model"))


def test_fine_tuning_follows_python(dotnet, exported, feed):
    binding, folder, encoder = exported
    projects.copy_library(Path.cwd() / "output_cs" / "GradGap")
    examples = projects.copy(projects.ROOT / "examples", Path.cwd() / "examples")
    program = projects.build(dotnet, examples / "FineTune", f"-p:TensorFlowNetDir={binding.dll.parent}")
    before, after, tuned = killed_and_resumed(dotnet, program, folder)
    assert (list(before), list(after)) == (list(range(6)), list(range(4, 10)))
    # Step 5 depends on the momentum too.
    assert (after[4], after[5]) == (before[4], before[5])

    inputs = {key: tf.constant(rows) for key, rows in json.loads((folder / "pairs.json").read_text()).items()}
    scores = inputs.pop("scores")
    head = tf.Variable(tf.eye(encoder(inputs).shape[1]))
    weights, optimizer = [*encoder.trainable_variables, head], tf.keras.optimizers.legacy.SGD(0.003, 0.5)
    expected = []
    for _ in range(10):
        with tf.GradientTape() as tape:
            first, second = tf.split(encoder(inputs, training=False) @ head, 2)
            loss = tf.reduce_mean(tf.square(tf.reduce_sum(first * second, 1) - scores))
        pairs = zip(tape.gradient(loss, weights), weights, strict=True)
        optimizer.apply_gradients((tf.convert_to_tensor(g), w) for g, w in pairs if g is not None)
        expected.append(float(loss))
    losses = list((before | after).values())
    print(f"ours {losses}\nPython's {expected}")
    assert expected[-1] < expected[0] * 0.9, "a flat curve would match without any gradient"
    assert losses == pytest.approx(expected, rel=TOLERANCE)
    fewer = {key: rows[:3, :5] for key, rows in inputs.items()}
    served = tuned.signatures["serving_default"](**fewer)["output_0"]
    assert served.numpy() == pytest.approx((encoder(fewer) @ head).numpy(), abs=TOLERANCE)
