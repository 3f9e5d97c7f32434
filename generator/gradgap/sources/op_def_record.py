"""Op defs as JSON Lines: a header, then one op a line, parsed when first asked for."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

from gradgap.errors import GradGapError
from gradgap.model.op_def import Arg, Attr, OpDef
from gradgap.sources.record_file import SCHEMA, parse_record, well_formed
from gradgap.text import read_text, write_text

_START = '{"name": "'


class RecordedOpDefs(Mapping[str, OpDef]):
    def __init__(self, path: Path, tensorflow: str) -> None:
        header, *lines = read_text(path).strip().split("\n")
        record = parse_record(header, path)
        with well_formed(path):
            self._lines = {line[len(_START) : line.index('"', len(_START))]: line for line in lines}
            if len(self._lines) != record["ops"]:
                raise ValueError(f"{len(self._lines)} ops where its first line says {record['ops']}")
            if record["tensorflow"] != tensorflow:
                raise GradGapError(
                    f"{path} is from TensorFlow {record['tensorflow']}, but the gradients beside it "
                    f"are from {tensorflow}. Run `gradgap record`."
                )
        self._path = path
        self._parsed: dict[str, OpDef] = {}

    def __getitem__(self, name: str) -> OpDef:
        if name not in self._parsed:
            line = self._lines[name]
            with well_formed(self._path):
                self._parsed[name] = _op_def(json.loads(line))
        return self._parsed[name]

    def __contains__(self, name: object) -> bool:
        return name in self._lines

    def __iter__(self) -> Iterator[str]:
        return iter(self._lines)

    def __len__(self) -> int:
        return len(self._lines)


def write_op_defs(path: Path, op_defs: Mapping[str, OpDef], tensorflow: str) -> bool:
    header = {"schema": SCHEMA, "tensorflow": tensorflow, "source": "op def registry", "ops": len(op_defs)}
    rows = [header, *(_plain(op_defs[name]) for name in sorted(op_defs))]
    return write_text(path, "".join(json.dumps(row, allow_nan=False) + "\n" for row in rows))


def _plain(value: Any) -> Any:
    """JSON for a record, without the fields that are at their defaults."""
    if is_dataclass(value):
        pairs = ((field, getattr(value, field.name)) for field in fields(value))
        return {field.name: _plain(held) for field, held in pairs if held != field.default}
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and repr(value) in ("inf", "-inf", "nan"):
        return repr(value)  # JSON has no such numbers
    return value


def _op_def(row: dict[str, Any]) -> OpDef:
    return OpDef(
        inputs=tuple(Arg(**arg) for arg in row.pop("inputs", ())),
        outputs=tuple(Arg(**arg) for arg in row.pop("outputs", ())),
        attrs=tuple(map(_attr, row.pop("attrs", ()))),
        **row,
    )


def _attr(row: dict[str, Any]) -> Attr:
    default = _value(row.pop("default", None), is_float=row["type"] in ("float", "list(float)"))
    return Attr(default=default, allowed=tuple(row.pop("allowed", ())), **row)


def _value(value: Any, *, is_float: bool) -> Any:
    if isinstance(value, list):
        return tuple(_value(item, is_float=is_float) for item in value)
    return float(value) if is_float and value is not None else value
