"""A record and its assessment as one flat row: the form in which steps are stored and grouped."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from functools import partial
from typing import Any

import rdkit
lazy import polars as pl

from .assess import CHECKS_VERSION, Assessment, assess
from .checks.findings import Finding
from .checks.species import Rules
from .describe.identity import digest
from .describe.relatives import Relatives
from .describe.structures import Structures
from .metadata import metadata_text
from .parallel import map_items
from .record import Record
from .vocabulary import Mode, Split

Row = dict[str, Any]  # of any table, by column
AssessedRow = Row  # with `RECORD_COLUMNS` and `ASSESSED_COLUMNS`

RECORD_COLUMNS = ("text", "file", "line", "given_source", "given_sink", "given_split", "metadata", "problem")
_COPIED = tuple(field.name for field in fields(Assessment) if field.name not in ("findings", "relatives", "structures"))
ASSESSED_COLUMNS = (
    *(*_COPIED, *Relatives._fields, *Structures._fields),
    *("findings", "codes", "severity", "fingerprint", "checked_with"),
)


def assessed_rows(records: Iterable[Record], rules: Rules) -> Iterator[AssessedRow]:
    """A row for each record, in order, on all cores if there are many."""
    return map_items(partial(_assessed_row, rules, checks_stamp(rules)), records)


def assessed_row(record: Record, rules: Rules) -> AssessedRow:
    return _assessed_row(rules, checks_stamp(rules), record)


def findings_of(row: Mapping[str, Any]) -> list[Finding]:
    return [Finding.from_json(finding) for finding in json.loads(row["findings"])]


def checks_stamp(rules: Rules) -> str:
    """Changes whenever a step might be assessed differently, a new RDKit's canonical SMILES included."""
    return digest(str(CHECKS_VERSION), rdkit.__version__, repr(rules))


def _assessed_row(rules: Rules, stamp: str, record: Record) -> AssessedRow:
    result = assess(record, rules)
    metadata = metadata_text(record.metadata)
    written = (
        record.text,
        record.file,
        record.line,
        record.source,
        record.sink,
        record.split,
        metadata,
        record.problem,
    )
    row: AssessedRow = dict(zip(RECORD_COLUMNS, written, strict=True))
    row |= {name: getattr(result, name) for name in _COPIED}
    row |= result.relatives._asdict() if result.relatives else dict.fromkeys(Relatives._fields)
    row |= result.structures._asdict() if result.structures else dict.fromkeys(Structures._fields)
    row["findings"] = json.dumps([finding.to_json() for finding in result.findings], ensure_ascii=False)
    row["codes"] = [finding.code for finding in result.findings]
    row["checked_with"] = stamp
    row["severity"] = result.severity
    row["spectators"] = list(result.spectators)
    # Two records with one fingerprint are the same step, word for word.
    said = [result.step or record.text, str(result.source), str(result.sink), record.problem or ""]
    if "label-mismatch" in row["codes"]:
        said += [str(record.source), str(record.sink)]
    row["fingerprint"] = digest(*said)
    return row


def assessment_fields(row: Mapping[str, Any]) -> dict[str, Any]:
    """What makes an `Assessment` of a row again, but for its structures."""
    return {name: row[name] for name in _COPIED} | {
        "findings": tuple(findings_of(row)),
        "spectators": tuple(row["spectators"]),
        "mode": row["mode"] and Mode(row["mode"]),
        "relatives": row["key"] and Relatives(*(row[name] for name in Relatives._fields)),
    }


def to_record(row: Mapping[str, Any]) -> Record:
    text, file, line, source, sink, split, metadata, problem = (row[name] for name in RECORD_COLUMNS)
    return Record(text, file, line, source, sink, split and Split(split), json.loads(metadata), problem)


def to_frame(rows: list[Row]) -> pl.DataFrame:
    types: dict[str, Any] = dict.fromkeys(("inferred", "removed", "settles", "doubted"), pl.Boolean)
    types |= dict.fromkeys(("spectators", "codes", "kept_distinct", "lineage", "numbers"), pl.List(pl.String))
    types |= dict.fromkeys(Structures._fields, pl.Binary)
    types |= dict.fromkeys(("id", "revision", "change", "line", "step_id", "mechanism_id", "merged_into"), pl.Int64)
    types |= {"step_ids": pl.List(pl.Int64), "cast_at": pl.Datetime}
    names = rows[0] if rows else (*RECORD_COLUMNS, *ASSESSED_COLUMNS)
    return pl.DataFrame(rows, {name: types.get(name, pl.String) for name in names})
