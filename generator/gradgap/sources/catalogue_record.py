"""op_defs/catalogue.json: one op or function a line."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gradgap import paths
from gradgap.errors import GradGapError
from gradgap.model.catalogue import Catalogue, Evidence, Facts, InputFacts, Second, Verdict
from gradgap.sources.record_file import read_record, well_formed, write_record

_TEXTS = ("reason", "second_reason", "blocker")
_LISTS = ("raises_for", "aliases", "ops", "path")


def load_catalogue(root: Path = paths.RECORDS) -> Catalogue:
    path = root / "catalogue.json"
    if not path.exists():
        raise GradGapError(f"there is no catalogue in {root}. Run `gradgap record --catalogue`.")
    record = read_record(path)
    with well_formed(path):
        ops, functions = (
            {name: facts_from_row(name, row) for name, row in record[part].items()}
            for part in ("ops", "functions")
        )
        return Catalogue(record["tensorflow"], ops, functions)


def save_catalogue(catalogue: Catalogue, root: Path = paths.RECORDS) -> bool:
    fields = {
        "tensorflow": catalogue.tensorflow,
        "source": "gradgap record --catalogue",
        "ops": {name: row_of(facts) for name, facts in sorted(catalogue.ops.items())},
        "functions": {name: row_of(facts) for name, facts in sorted(catalogue.functions.items())},
    }
    return write_record(root / "catalogue.json", fields)


def row_of(facts: Facts) -> dict[str, Any]:
    """JSON without the name and the empty fields."""
    row = {
        "verdict": facts.verdict,
        "evidence": facts.evidence,
        "inputs": [[each.name, each.verdict, *each.dtypes] for each in facts.inputs],
        "second": "" if facts.second is Second.NOT_APPLICABLE else facts.second,
        **{name: getattr(facts, name) for name in (*_TEXTS, *_LISTS, "casts")},
    }
    return {name: value for name, value in row.items() if value}


def facts_from_row(name: str, row: Mapping[str, Any]) -> Facts:
    optional: dict[str, Any] = {field: str(row[field]) for field in _TEXTS if field in row}
    optional |= {field: tuple(row[field]) for field in _LISTS if field in row}
    return Facts(
        name,
        Verdict(row["verdict"]),
        Evidence(row["evidence"]),
        inputs=tuple(
            InputFacts(arg, Verdict(verdict), tuple(dtypes))
            for arg, verdict, *dtypes in row.get("inputs", ())
        ),
        second=Second(row.get("second", Second.NOT_APPLICABLE)),
        casts={source: tuple(targets) for source, targets in row.get("casts", {}).items()},
        **optional,
    )
