"""A diff as JSON, Markdown or a terminal table."""

import json
import re
import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from gradgap.gap import Status
from gradgap.model.results import Treatment
from gradgap.model.wrappers import Standing
from gradgap.report.diff import Diff, Row

_COLUMNS = ("Op", "Status", "Library", "Verified", "Notes")
_UNLIMITED = 10_000
_COLOURS: dict[str, str] = {
    Status.MISSING: "red",
    Status.MISSING_NO_GRADIENT: "yellow",
    Status.MISMATCH: "magenta",
    Standing.WRONG: "red",
    Standing.ABSENT: "yellow",
}


def as_json(diff: Diff) -> str:
    document = {
        "schema": 1,
        "tensorflow": diff.tensorflow,
        "binding": {**asdict(diff.binding), "from_record": diff.from_record},
        "audited_build": asdict(diff.audited_build) if diff.audited_build else None,
        "counts": diff.counts,
        "ops": [_json_row(row) for row in diff.rows],
    }
    return json.dumps(document, indent=2) + "\n"


def _json_row(row: Row) -> dict[str, object]:
    return {
        "op": row.op,
        "status": row.status,
        "function": row.function,
        "library": row.library.treatment if row.library else None,
        "reason": (row.library.reason or None) if row.library else None,
        "correction": row.correction or None,
        "verified": row.verified,
        "known_failures": [{"case": case, "reason": reason} for case, reason in row.known_failures.items()],
        "findings": [
            {"kind": finding.kind, "case": finding.case, "failing_cases": finding.failing_cases}
            for finding in row.findings
        ],
    }


@dataclass(frozen=True)
class Sheet:
    """What a table shows. Each row has a name, a status, more cells, and last its notes."""

    title: str
    provenance: str
    summary: Sequence[str]
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]

    def as_markdown(self) -> str:
        lines = [f"# {self.title}", "", _escape(self.provenance), "", *(f"- {line}" for line in self.summary)]
        if self.rows:
            table = [self.columns, ("---",) * len(self.columns)]
            table += [(f"`{name}`", *map(_escape, cells)) for name, *cells in self.rows]
            lines += ["", *(f"| {' | '.join(cells)} |" for cells in table)]
        return "\n".join(lines) + "\n"

    def as_table(self) -> str:
        """The summary comes last, where it stays on the screen."""
        lines = [*_grid(self.columns, self.rows), ""] if self.rows else []
        return "\n".join([*lines, self.title, self.provenance, *self.summary]) + "\n"


def as_markdown(diff: Diff, *, everything: bool) -> str:
    return _sheet(diff, everything).as_markdown()


def as_table(diff: Diff, *, everything: bool) -> str:
    return _sheet(diff, everything).as_table()


def _sheet(diff: Diff, everything: bool) -> Sheet:
    rows = [_cells(row) for row in diff.rows if everything or row.needs_attention]
    return Sheet(*_heading(diff), _summary(diff), _COLUMNS, rows)


def _escape(text: str) -> str:
    return re.sub(r"([\\|*_<\[`])", r"\\\1", text)


def _grid(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    from rich.console import Console  # slow to import, and JSON does without it
    from rich.table import Table
    from rich.text import Text

    table = Table(*columns[:-1], box=None, pad_edge=False)
    notes = [columns[-1]]
    for *cells, note in rows:
        name, status, *rest = map(Text, cells)
        status.stylize(_COLOURS.get(status.plain, ""))
        table.add_row(name, status, *rest)
        notes.append(note)
    console = Console(width=_UNLIMITED)
    with console.capture() as captured:
        console.print(table)
    # Into a pipe or file each op keeps to one line, for grep. On a screen, a long note goes below its op.
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _UNLIMITED
    room = width - console.measure(table).maximum - 2
    lines = []
    for line, note in zip(captured.get().splitlines(), notes, strict=True):
        if len(note) <= room:
            lines.append(f"{line}  {note}".rstrip())
        else:
            below = textwrap.wrap(note, max(width, 20), initial_indent="    ", subsequent_indent="    ")
            lines += [line.rstrip(), *below]
    return lines


def _cells(row: Row) -> tuple[str, ...]:
    notes = []
    if row.status is Status.MISMATCH:
        kinds = ("a function", "no gradient") if row.function else ("no gradient", "a function")
        notes.append(f"Python registers {kinds[0]}, the binding {kinds[1]}")
    if row.findings:
        notes.append(f"the built-in gradient fails: {', '.join(sorted({f.kind for f in row.findings}))}")
    if row.library and row.library.reason:
        notes.append(row.library.reason)
    notes += (f"known failure: {reason}" for reason in dict.fromkeys(row.known_failures.values()))
    verified = "yes" if row.verified else "no" if row.verified is False and row.function else "-"
    library = row.library.treatment.value if row.library else "-"
    return row.op, row.status.value, library, verified, " ".join("; ".join(notes).split())


def _heading(diff: Diff) -> tuple[str, str]:
    binding = diff.binding
    read = "Recorded from" if diff.from_record else "Read from"
    return (
        f"TensorFlow {diff.tensorflow} against TensorFlow.NET {binding.version}",
        f"{read} {binding.origin} (assembly {binding.assembly_version}, sha256 {binding.sha256}).",
    )


def _summary(diff: Diff) -> list[str]:
    counts = diff.counts
    lines = [
        f"Missing: {_count(counts[Status.MISSING], 'gradient function')} and "
        f"{_count(counts[Status.MISSING_NO_GRADIENT], 'no-gradient marker')}. "
        f"Present: {counts[Status.PRESENT]}. Mismatched: {counts[Status.MISMATCH]}. "
        f"Only in the binding: {counts[Status.BINDING_ONLY]}."
    ]
    if missing := [row for row in diff.rows if row.status is Status.MISSING]:
        held = Counter(row.library.treatment if row.library else None for row in missing)
        absent = f", {held[None]} not generated" if held[None] else ""
        verified = f"{sum(bool(row.verified) for row in missing)} verified in this release's baseline"
        supplied = f", {held[Treatment.RUNTIME]} from its run time" if held[Treatment.RUNTIME] else ""
        lines.append(
            f"For the missing functions the library holds {held[Treatment.TRACED]} traced, "
            f"{_count(held[Treatment.RULE], 'rule')}{supplied} and "
            f"{_count(held[Treatment.STUB], 'stub')}{absent}; "
            f"{verified if diff.has_baseline else 'this release has no parity baseline'}."
        )
    if corrected := sum(bool(row.correction) for row in diff.rows):
        lines.append(f"The library corrects {_count(corrected, 'gradient')} that Python gets wrong.")
    if diff.audited_build is None:
        lines.append("No audit of this release's built-in gradients is recorded.")
    else:
        faulty = _count(sum(bool(row.findings) for row in diff.rows), "built-in gradient")
        other = "" if diff.audited_build.sha256 == diff.binding.sha256 else "another build of "
        lines.append(f"The audit of {other}this release found faults in {faulty}.")
    return lines


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
