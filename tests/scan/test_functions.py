"""`file.py:function`: a loss for each cause, and the ways to name a model."""

import inspect
from pathlib import Path

import pytest

from gradgap.cli.main import main
from gradgap.diagnose.scan.shapes import parse_shapes
from gradgap.sources.tf_private import tf
from gradgap.sources.user_modules import import_user_modules

SAMPLES = Path(__file__).with_name("samples.py")
LOSSES = [
    ("healthy", "arrives", None, "gradient"),
    ("float_cast", "arrives", None, "gradient"),
    ("straight_through", "arrives", None, "gradient"),
    ("custom", "arrives", None, "gradient"),
    ("labels_only", "unconnected", None, "none"),
    ("shape_only", "unconnected", "Shape", "none"),
    ("unused_output", "unconnected", None, "zeros"),
    ("argmax", "discrete", "ArgMax", "none"),
    ("rounded", "discrete", "Round", "none"),
    ("comparison", "discrete", "Greater", "none"),
    ("int_cast", "discrete", "Cast", "none"),
    ("sign", "discrete", "Sign", "zeros"),
    ("stopped", "stopped", "StopGradient", "none"),
    ("through_numpy", "stopped", "Exp", "none"),
    ("numpy_function", "stopped", "PyFunc", "none"),
    ("prevented", "disabled", "PreventGradient", "raises"),
    ("marked", "disabled", "HSVToRGB", "none"),
    ("custom_none", "disabled", "IdentityN", "none"),
    ("unregistered", "not-implemented", "AdjustHue", "raises"),
]


def sample(name):
    return getattr(import_user_modules([str(SAMPLES)])[0], name)


def ending(report, suffix):
    (source,) = (source for name, source in report["sources"].items() if name.endswith(suffix))
    return source


@pytest.mark.parametrize(("name", "verdict", "op", "tape"), LOSSES)
def test_each_cause_is_named_and_the_real_tape_agrees(scan, name, verdict, op, tape):
    found = scan(f"{SAMPLES}:{name}")["sources"]["y_pred"]
    assert (found["verdict"], found["op"], found["tape"]) == (verdict, op, tape)

    y_true, y_pred = (tf.random.stateless_uniform((4, 10), (seed, 0), 0.1, 0.9) for seed in (1, 2))
    with tf.GradientTape() as real:
        real.watch(y_pred)
        loss = sample(name)(y_true, y_pred)
    if tape == "raises":
        with pytest.raises(LookupError):
            real.gradient(loss, y_pred)
    else:
        gradient = real.gradient(loss, y_pred)
        assert tape == ("none" if gradient is None else "gradient" if gradient.numpy().any() else "zeros")


def test_a_verdict_has_its_line_and_its_other_causes(scan):
    found = scan(f"{SAMPLES}:two_causes")["sources"]["y_pred"]
    assert found["line"] == f"samples.py:{inspect.getsourcelines(sample('two_causes'))[1] + 1}"
    assert [found["verdict"], *(other["verdict"] for other in found["also"])] == ["discrete", "stopped"]


def test_ops_off_the_path_are_ignored(scan):
    assert scan(f"{SAMPLES}:off_the_path")["path"] == ["AddV2", "Elu", "Identity"]


def test_the_path_goes_into_nested_functions(scan):
    report = scan(f"{SAMPLES}:nested")
    assert report["path"] == ["Elu", "Identity"]
    assert report["ops"]["Elu"]["node"] == "PartitionedCall > Elu"


def test_the_tape_fault_is_foreseen(scan):
    assert [place["op"] for place in scan(f"{SAMPLES}:tape_fault")["tape_faults"]] == ["Greater"]
    assert scan(f"{SAMPLES}:healthy")["tape_faults"] == []


@pytest.mark.parametrize(
    ("name", "needed"),
    [
        ("sparse", {"logits": "arrives"}),
        ("crossentropy", {"y_pred": "arrives"}),
        ("product", {"a": "arrives", "b": "arrives"}),
        ("with_weight", {"w": "arrives", "x": "arrives"}),
        ("factory", {"y_pred": "discrete"}),
    ],
)
def test_shapes_are_guessed_and_labels_need_no_gradient(scan, name, needed):
    sources = scan(f"{SAMPLES}:{name}")["sources"]
    assert {name: source["verdict"] for name, source in sources.items() if source["needed"]} == needed


def test_a_function_may_make_its_own_weights(scan):
    report = scan(f"{SAMPLES}:makes_weights")
    assert (ending(report, "kernel")["verdict"], ending(report, "scale")["verdict"]) == (
        "arrives",
        "discrete",
    )


def test_models_come_from_functions_and_classes(scan):
    subclassed = scan(f"{SAMPLES}:Subclassed")
    assert ending(subclassed, "unused/kernel")["verdict"] == "unconnected"
    assert ending(subclassed, "/used/kernel")["verdict"] == "arrives"
    assert ending(scan(f"{SAMPLES}:compiled"), "kernel")["op"] == "Round"
    assert "Conv2D" in scan(f"{SAMPLES}:shaped", "--shape", "None,4,4,1")["path"]


def test_options_choose_shapes_and_sources(scan):
    report = scan(f"{SAMPLES}:product", "--shape", "a=2x3:float64", "--shape", "b=(3, 5)", "--wrt", "b")
    assert "Traced with a=2,3:float64 b=3,5:float64." in report["notes"]
    assert [name for name, source in report["sources"].items() if source["needed"]] == ["b"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("8,10", ("", (8, 10), "")),
        ("8x10:int32", ("", (8, 10), "int32")),
        ("y_true=[None, 3]:bool", ("y_true", (None, 3), "bool")),
        ("x:?,-1,2", ("x", (None, None, 2), "")),
        ("None,3:float64", ("", (None, 3), "float64")),
        ("x=()", ("x", (), "")),
    ],
)
def test_shapes_as_people_write_them(text, expected):
    (found,) = parse_shapes([text])
    assert (found.name, found.shape, found.dtype) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["helthy"], "Did you mean healthy?"),
        (["np"], "not a function or a model"),
        (["broken"], "RuntimeError: my own fault"),
        (["returns_nothing"], "returns no tensor"),
        (["shaped"], "Give one --shape"),
        (["healthy", "--shape", "wide"], "is not a shape"),
        (["healthy", "--shape", "2:float"], "is not a dtype"),
        (["healthy", "--shape", "z=2"], "There are: y_true, y_pred"),
        (["healthy", "--wrt", "z"], "There are: y_true, y_pred"),
        (["healthy", "--output", "z"], "--output does not apply"),
        (["healthy", "--release", "9.9"], "is not recorded"),
        (["product", "--shape", "2,3"], "a=2,3:float32 b=2,3:float32"),
    ],
)
def test_bad_requests_are_explained(refusal, arguments, message):
    assert message in refusal(f"{SAMPLES}:{arguments[0]}", *arguments[1:])


def test_the_table_names_cause_node_and_op(capsys):
    with pytest.raises(SystemExit, match=r"^1$"):
        main(["scan", f"{SAMPLES}:rounded"])
    output = capsys.readouterr().out
    assert "discrete at Round (node Round, samples.py:" in output
    assert "a gradient reaches 0 of 1 input" in output


def test_a_healthy_loss_passes_from_a_shell(run_cli):
    done = run_cli("scan", "samples.py:healthy", cwd=SAMPLES.parent)
    assert (done.returncode, done.stderr) == (0, "this must stay out of the report\n")
    assert "No findings" in done.stdout
