"""The table of Keras cases."""

from gradgap.keras_gate.case import KerasCase
from gradgap.keras_gate.table import dense, doubles, images, sequences, training


def all_cases() -> list[KerasCase]:
    return [case for family in (dense, images, sequences, training, doubles) for case in family.cases()]
