"""The gate's baseline. People edit this record by hand, so every fault names its place."""

import json
from pathlib import Path
from typing import Any

from gradgap import paths
from gradgap.errors import GradGapError, nearest
from gradgap.model.results import Baseline
from gradgap.sources.record_file import read_record, write_record

_FAILURE_FIELDS = ("op", "case", "reason")


def baseline_path(version: str, root: Path = paths.RECORDS) -> Path:
    return root / "baselines" / f"{version}.json"


def save_baseline(path: Path, baseline: Baseline) -> bool:
    failures = [
        {"op": op, "case": case, "reason": reason} for (op, case), reason in sorted(baseline.failures.items())
    ]
    return write_record(path, {"verified": sorted(baseline.verified), "failures": failures})


def load_baseline(path: Path) -> Baseline:
    record = read_record(path)
    _refuse_unknown(record, ("schema", "verified", "failures"), str(path))

    verified: set[str] = set()
    for place, entry in _entries(record, "verified", path):
        if not isinstance(entry, str) or not entry.strip():
            raise GradGapError(f"{place}: expected an op's name, found {_shown(entry)}.")
        if (op := _name(entry, place)) in verified:
            raise GradGapError(f"{place}: {op} is listed twice. Keep one.")
        verified.add(op)

    failures: dict[tuple[str, str], str] = {}
    for place, entry in _entries(record, "failures", path):
        op, case, reason = _failure(entry, place)
        if (op, case) in failures:
            raise GradGapError(f"{place}: case {case!r} of {op} is listed twice. Keep one.")
        if op in verified:
            raise GradGapError(f'{place}: {op} has a failing case, so it cannot also be in "verified".')
        failures[op, case] = reason
    return Baseline(frozenset(verified), failures)


def _entries(record: dict[str, Any], field: str, path: Path) -> list[tuple[str, Any]]:
    if field not in record:
        raise GradGapError(f'{path}: "{field}" is missing. Write "{field}": [] if there are none.')
    if not isinstance(record[field], list):
        raise GradGapError(f'{path}: "{field}" must be a list, found {_shown(record[field])}.')
    return [(f'{path}, entry {number} of "{field}"', entry) for number, entry in enumerate(record[field], 1)]


def _failure(entry: Any, place: str) -> tuple[str, str, str]:
    if not isinstance(entry, dict):
        raise GradGapError(
            f'{place}: expected an object of "op", "case" and "reason", found {_shown(entry)}.'
        )
    if isinstance(entry.get("op"), str):
        place += f" ({entry['op']})"
    _refuse_unknown(entry, _FAILURE_FIELDS, place)
    for field in _FAILURE_FIELDS:
        value = entry.get(field)
        if value is not None and not isinstance(value, str):
            raise GradGapError(f'{place}: "{field}" must be text, found {_shown(value)}.')
        if value is None or not value.strip():
            raise GradGapError(f'{place}: no "{field}". A known failure needs an op, a case and a reason.')
    return _name(entry["op"], place), _name(entry["case"], place), entry["reason"].strip()


def _name(text: str, place: str) -> str:
    """Names get pasted from web pages and CI logs, with characters that nobody can see."""
    name = text.replace("\N{NO-BREAK SPACE}", " ").strip()
    if not name.isprintable():
        raise GradGapError(f"{place}: {_shown(name)} holds an invisible character. Type the name again.")
    return name


def _refuse_unknown(fields: dict[str, Any], known: tuple[str, ...], place: str) -> None:
    # A misspelt field would otherwise loosen the gate without a word.
    for name in fields:
        if name not in known:
            matches = nearest(name, known)
            hint = f'Did you mean "{matches[0]}"?' if matches else f"The fields are {', '.join(known)}."
            raise GradGapError(f'{place}: unknown field "{name}". {hint}')


def _shown(value: Any) -> str:
    text = json.dumps(value)
    return text if len(text) <= 60 else text[:57] + "..."
