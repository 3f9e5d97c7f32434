"""The record of what `make regenerate` put into `GradGap.TF`."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from gradgap import paths
from gradgap.model.api import GeneratedFunction, Status
from gradgap.sources.record_file import read_record, well_formed, write_record

_FILE = Path("api", "generated.json")


def load_generated_functions(root: Path = paths.RECORDS) -> dict[str, GeneratedFunction]:
    """By first name."""
    record = read_record(root / _FILE)
    with well_formed(root / _FILE):
        return {
            name: GeneratedFunction(**{**row, "names": tuple(row["names"]), "status": Status(row["status"])})
            for name, row in record["functions"].items()
        }


def save_generated_functions(functions: Mapping[str, GeneratedFunction], root: Path = paths.RECORDS) -> bool:
    rows = {
        name: {key: value for key, value in asdict(each).items() if value} for name, each in functions.items()
    }
    return write_record(root / _FILE, {"source": "gradgap generate", "functions": rows})
