import math
import shutil
from dataclasses import replace

import pytest

from gradgap import paths
from gradgap.errors import GradGapError
from gradgap.model.op_def import Arg, Attr, OpDef
from gradgap.model.registry import BindingIdentity, BindingRegistry, TensorFlowRegistry
from gradgap.model.results import Audit, FailureKind, Finding, Generated, Treatment
from gradgap.sources import records


def release(version="0.60.0", sha256="aa", functions=("Mul", "Add")):
    identity = BindingIdentity(version, f"{version}.0", sha256, "a local DLL")
    return BindingRegistry(identity, frozenset(functions), frozenset({"Shape"}))


def test_the_record_is_the_installed_tensorflow():
    from gradgap.sources.tensorflow import read_registry

    live, recorded = read_registry(), records.load_tensorflow()
    if live.version != recorded.version:
        pytest.skip(f"the record is of TensorFlow {recorded.version}")
    # Other tests may have registered more gradients in this process.
    assert recorded.gradients.items() <= live.gradients.items()
    assert sum(function is not None for function in recorded.gradients.values()) == 414
    assert dict(recorded.op_defs) == {name: live.op_defs[name] for name in recorded.op_defs}


def test_op_defs_keep_false_zero_empty_and_infinite_defaults(tmp_path):
    defaults = [("bool", False), ("int", 0), ("string", "inf"), ("float", -math.inf), ("shape", None)]
    defaults += [("shape", ()), ("list(shape)", ((-1, 2), None)), ("list(float)", (0.5, math.inf))]
    attrs = tuple(Attr(f"a{i}", kind, True, value, minimum=0) for i, (kind, value) in enumerate(defaults))
    op = OpDef("Odd", (Arg("x", type_attr="T"),), (Arg("y", "int32"),), attrs, removed_in=0)
    registry = TensorFlowRegistry("9.9", {"Odd": "m.f", "Queue": None}, {"Odd": op})
    assert records.save_tensorflow(registry, tmp_path)
    assert not records.save_tensorflow(registry, tmp_path)
    loaded = records.load_tensorflow(tmp_path)
    assert repr(loaded.op_defs["Odd"]) == repr(op)
    assert loaded == registry
    assert loaded.op_defs.get("Queue") is None


def test_releases_load_oldest_first(tmp_path):
    releases = [release(version) for version in ("0.60.0", "0.110.4", "0.150.0-rc1", "0.150.0")]
    for registry in reversed(releases):
        records.save_binding(registry, tmp_path)
    assert records.load_bindings(tmp_path) == releases
    assert records.load_release(root=tmp_path) == releases[-1]
    assert records.load_release("v0.60", tmp_path) == releases[0]


def test_another_hash_alone_does_not_rewrite_a_release(tmp_path):
    assert records.save_binding(release(), tmp_path)
    assert not records.save_binding(release(sha256="bb"), tmp_path)
    assert records.load_bindings(tmp_path) == [release()]
    grown = release(sha256="bb", functions=("Mul", "Add", "Pack"))
    assert records.save_binding(grown, tmp_path)
    assert records.load_bindings(tmp_path) == [grown]


def test_generated_and_audits_are_empty_until_saved(tmp_path):
    assert records.load_generated(tmp_path) == records.load_audits(tmp_path) == {}
    generated = {"If": Generated("If", Treatment.STUB, "why"), "Elu": Generated("Elu", Treatment.TRACED)}
    finding = Finding("Mul", FailureKind.WRONG_VALUE, "complex", 2, "x=1", "-i", "i", "Python", "a;\nb;")
    audit = Audit(release().identity, ("Add", "Mul"), (finding,))
    records.save_generated(generated, tmp_path)
    records.save_audit(audit, tmp_path)
    assert not records.save_audit(replace(audit, binding=release(sha256="bb").identity), tmp_path)
    assert list(records.load_generated(tmp_path).items()) == sorted(generated.items())
    assert records.load_audits(tmp_path) == {"0.60.0": audit}


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("tensorflow.json", '"schema": 1', '"schema": 2', "Upgrade gradgap"),
        ("tensorflow.json", '"gradients"', '"other"', "damaged .no 'gradients' field"),
        ("ops.jsonl", '"tensorflow": "', '"tensorflow": "1', "Run `gradgap record`"),
        ("ops.jsonl", '"ops": ', '"ops": 9', "damaged"),
    ],
)
def test_a_damaged_record_is_named(tmp_path, file, old, new, message):
    root = shutil.copytree(paths.RECORDS, tmp_path / "op_defs")
    (root / file).write_text((root / file).read_text().replace(old, new, 1))
    with pytest.raises(GradGapError, match=f"{file}.*{message}"):
        records.load_tensorflow(root)
