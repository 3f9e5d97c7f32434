"""What all records share: JSON with a schema number, laid out for diffs."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gradgap.errors import GradGapError
from gradgap.text import read_text, write_text

SCHEMA = 1


def read_record(path: Path) -> dict[str, Any]:
    return parse_record(read_text(path), path)


def parse_record(text: str, path: Path) -> dict[str, Any]:
    def refuse_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        # json would silently keep the last, and a careless merge would lose entries.
        fields: dict[str, Any] = {}
        for key, value in pairs:
            if key in fields:
                raise GradGapError(f'{path}: "{key}" appears twice in one object. Keep one.')
            fields[key] = value
        return fields

    if not text.strip():
        raise GradGapError(f"{path} is empty.")
    try:
        record = json.loads(text, object_pairs_hook=refuse_repeats)
    except json.JSONDecodeError as error:
        place = f"{path}, line {error.lineno}, column {error.colno}"
        raise GradGapError(f"{place}: not valid JSON: {_explain(error)}.") from error
    except (RecursionError, ValueError) as error:
        raise GradGapError(f"{path}: not usable as JSON: {error}.") from error
    if not isinstance(record, dict):
        raise GradGapError(f'{path}: expected a JSON object with "schema": {SCHEMA}.')
    schema = record.get("schema")
    if type(schema) in (int, float) and record["schema"] > SCHEMA:
        raise GradGapError(f"{path} has schema {schema}; this gradgap reads {SCHEMA}. Upgrade gradgap.")
    if schema != SCHEMA or schema is True:
        found = json.dumps(schema) if "schema" in record else "none"
        raise GradGapError(f'{path}: expected "schema": {SCHEMA}, found {found}.')
    return record


def _explain(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if rest.startswith(("//", "/*", "#")):
        return "JSON has no comments"
    if rest.startswith(("<<<<<<<", "=======", ">>>>>>>")):
        return "a merge conflict is unresolved"
    if before.endswith(",") and rest.startswith(("]", "}")):
        return "remove the comma after the last entry"
    return error.msg.removesuffix(" at").removesuffix(" starting")


@contextmanager
def well_formed(path: Path) -> Iterator[None]:
    """For records that only gradgap writes, where the cure for any damage is the same."""
    try:
        yield
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        detail = f"no {error} field" if isinstance(error, KeyError) else error
        raise GradGapError(f"{path} is damaged ({detail}). Restore it, or write it again.") from error


def write_record(path: Path, fields: Mapping[str, Any], *, expand: bool = False) -> bool:
    """Writes each entry of each field on its own line; `expand` opens up the entries too."""
    record = {"schema": SCHEMA, **fields}
    if expand:
        return write_text(path, json.dumps(record, indent=2, ensure_ascii=False) + "\n")
    body = ",\n".join(f"  {_inline(name)}: {_block(value)}" for name, value in record.items())
    return write_text(path, f"{{\n{body}\n}}\n")


def _inline(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _block(value: Any) -> str:
    if not value or not isinstance(value, dict | list):
        return _inline(value)
    if isinstance(value, dict):
        entries = ",\n".join(f"    {_inline(key)}: {_inline(entry)}" for key, entry in value.items())
        return f"{{\n{entries}\n  }}"
    entries = ",\n".join(f"    {_inline(entry)}" for entry in value)
    return f"[\n{entries}\n  ]"
