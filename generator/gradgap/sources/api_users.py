"""The record of which public functions the well-known models use."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gradgap import paths
from gradgap.sources.record_file import read_record, well_formed, write_record

_FILE = "api/used_by_models.json"


@dataclass(frozen=True)
class User:
    package: str
    version: str
    functions: frozenset[str]  # by first name


def load_users(root: Path = paths.RECORDS) -> list[User]:
    record = read_record(root / _FILE)
    with well_formed(root / _FILE):
        used = record["functions"]
        return [
            User(package, version, frozenset(name for name in used if package in used[name]))
            for package, version in record["packages"].items()
        ]


def save_users(users: Sequence[User], root: Path = paths.RECORDS) -> bool:
    names = sorted({name for user in users for name in user.functions})
    fields = {
        "source": "scripts/record_model_calls.py",
        "packages": {user.package: user.version for user in users},
        "functions": {name: [user.package for user in users if name in user.functions] for name in names},
    }
    return write_record(root / _FILE, fields)
