"""op_defs/api/verified.json: what the last whole run of `gradgap parity --api` found."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from gradgap import paths
from gradgap.sources.record_file import read_record, well_formed, write_record


@dataclass(frozen=True)
class Verification:
    is_verified: bool
    cases: int
    second_order: bool
    corrects: tuple[
        str, ...
    ] = ()  # why Python's derivative is wrong, where ours is held to finite differences


def _path(root: Path) -> Path:
    return root / "api" / "verified.json"


def load_verified(root: Path = paths.RECORDS) -> dict[str, Verification]:
    """By first name, for each function that the library had. Empty if no run is recorded."""
    path = _path(root)
    if not path.exists():
        return {}
    record = read_record(path)
    with well_formed(path):
        return {
            name: Verification(row["is_verified"], row["cases"], row["second_order"], tuple(row["corrects"]))
            for name, row in record["functions"].items()
        }


def save_verified(
    functions: Mapping[str, Verification], binding: str, tensorflow: str, root: Path = paths.RECORDS
) -> bool:
    fields = {
        "source": "gradgap parity --api --record",
        "binding": binding,
        "tensorflow": tensorflow,
        "functions": {name: asdict(each) for name, each in sorted(functions.items())},
    }
    return write_record(_path(root), fields)
