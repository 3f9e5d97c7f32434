from gradgap.gap import compare, missing_keys
from gradgap.model.registry import BindingIdentity, BindingRegistry, TensorFlowRegistry

TENSORFLOW = TensorFlowRegistry("1", {"A": "f", "B": "f", "C": "f", "D": None, "E": None, "F": None}, {})


def binding(functions, markers):
    return BindingRegistry(
        BindingIdentity("1.0.0", "1.0.0.0", "", ""), frozenset(functions), frozenset(markers)
    )


def test_every_pairing_has_its_status():
    assert list(compare(TENSORFLOW, binding("ADG", "BEH")).items()) == [
        ("A", "present"),
        ("B", "mismatch"),
        ("C", "missing"),
        ("D", "mismatch"),
        ("E", "present"),
        ("F", "missing-no-gradient"),
        ("G", "binding-only"),
        ("H", "binding-only"),
    ]


def test_missing_keys_are_those_that_any_binding_lacks():
    assert missing_keys(TENSORFLOW, [binding("ABC", "DE"), binding("AC", "DEF")]) == ["B", "F"]
