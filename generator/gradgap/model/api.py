"""What `GradGap.TF` holds for each of Python's public functions, as kept in the records."""

from dataclasses import dataclass
from enum import StrEnum


class Status(StrEnum):
    TRACED = "traced"
    RULE = "rule"
    PROVIDED = "provided"  # by the run time
    ABSENT = "absent"


@dataclass(frozen=True)
class GeneratedFunction:
    names: tuple[str, ...]
    status: Status
    reason: str = ""  # why it is a rule, or absent
    corrects: str = ""  # where Python's derivative is wrong and this one differs: "at second order"
