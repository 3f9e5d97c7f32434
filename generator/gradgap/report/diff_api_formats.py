"""The diff of the API as JSON, Markdown or a terminal table."""

import json
import textwrap
from dataclasses import asdict
from typing import Any

from gradgap.model.wrappers import Standing, Wrapper
from gradgap.report.diff_api import ApiDiff, ApiRow
from gradgap.report.diff_formats import Sheet

_COLUMNS = ("Function", "Binding", "Library", "Verified", "Notes")


def as_json(diff: ApiDiff) -> str:
    document = {
        "schema": 1,
        "tensorflow": diff.tensorflow,
        "binding": asdict(diff.binding),
        "models": {user.package: user.version for user in diff.users},
        "counts": diff.counts,
        "functions": [_json_row(row) for row in diff.rows],
        "others": [_json_row(row) for row in diff.others],
    }
    return json.dumps(document, indent=2) + "\n"


def _json_row(row: ApiRow) -> dict[str, Any]:
    return {
        "function": row.name,
        "aliases": row.aliases,
        "status": row.status,
        "library": row.offer.status if row.offer else None,
        "reason": (row.offer.reason or None) if row.offer else None,
        "correction": (row.offer.corrects or None) if row.offer else None,
        "verified": row.is_verified,
        "used_by": row.used_by,
        "wrappers": [wrapper_as_json(each, row.is_generated) for each in row.wrappers],
    }


def wrapper_as_json(wrapper: Wrapper, is_replaced: bool) -> dict[str, Any]:
    fields = ("kind", "case", "failing_cases", "call", "given", "detail")
    return {
        "name": wrapper.name,
        "status": wrapper.standing,
        "measured": wrapper.measured,
        "replacement": wrapper.replacement if is_replaced else None,
        "faults": [{name: getattr(fault, name) for name in fields} for fault in wrapper.faults],
    }


def sheet(diff: ApiDiff, *, everything: bool) -> Sheet:
    binding = diff.binding
    rows = [row for row in diff.rows if everything or row.status is not Standing.RIGHT or not row.is_verified]
    rows += [row for row in diff.others if everything or row.status is not Standing.RIGHT]
    return Sheet(
        f"The functions of TensorFlow {diff.tensorflow} against TensorFlow.NET {binding.version}",
        f"Measured on {binding.origin} (assembly {binding.assembly_version}, sha256 {binding.sha256}).",
        _summary(diff),
        _COLUMNS,
        [_cells(row) for row in rows],
    )


def _cells(row: ApiRow) -> tuple[str, ...]:
    wrong = [each for each in row.wrappers if each.faults]
    notes = []
    if wrong:
        kinds = dict.fromkeys(fault.kind.value for each in wrong for fault in each.faults)
        notes.append(f"{', '.join(kinds)}, first in {textwrap.shorten(wrong[0].faults[0].example, 160)}")
    if wrong and wrong[0].is_operator and row.is_generated:
        notes.append(f"write {wrong[0].replacement}")
    if row.offer and not row.offer.exists and row.offer.reason:
        notes.append(row.offer.reason)
    if row.offer and row.offer.corrects:
        notes.append(f"corrects Python's derivative: {row.offer.corrects}")
    if row.used_by and not row.is_verified:
        notes.append(f"used by {' and '.join(row.used_by)}")
    verified = "yes" if row.is_verified else "no" if row.is_generated else "-"
    library = row.offer.status.value if row.offer else "-"
    return row.name, row.status.value, library, verified, " ".join("; ".join(notes).split())


def _summary(diff: ApiDiff) -> list[str]:
    counts = diff.counts
    users = " or ".join(f"{user.package} {user.version}" for user in diff.users)
    lines = [
        f"Functions: {counts['functions']}. In the binding: {counts['absent']} absent, "
        f"{counts['wrong']} wrong, {counts['right']} right and {counts['unmeasured']} not measured.",
        f"In GradGap.TF: {counts['generated']} generated, of which {counts['verified']} verified.",
        f"Used by {users}: {counts['used_by_models']}, "
        f"of which {counts['used_by_models_and_verified']} verified.",
    ]
    if wrong := [row.name for row in diff.others if row.status is Standing.WRONG]:
        lines.append(f"Also wrong in the binding: {', '.join(wrong)}.")
    return lines
