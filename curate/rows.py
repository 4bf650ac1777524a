"""A record and its assessment as one flat row: the form in which steps are stored and grouped."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from functools import partial
from typing import TYPE_CHECKING, Any

import rdkit

from .assess import CHECKS_VERSION, Assessment, assess
from .checks.findings import Finding
from .checks.species import Rules
from .describe.identity import digest
from .describe.relatives import Relatives
from .describe.structures import Structures
from .parallel import map_items
from .record import Record
from .vocabulary import Split

if TYPE_CHECKING:
    import polars as pl

Row = dict[str, Any]

RECORD_COLUMNS = ("text", "file", "line", "given_source", "given_sink", "given_split", "metadata", "problem")
_COPIED = tuple(field.name for field in fields(Assessment) if field.name not in ("findings", "relatives", "structures"))
ASSESSED_COLUMNS = (*_COPIED, *Relatives._fields, *Structures._fields, "findings", "codes", "severity", "checked_with")


def assessed_rows(records: Iterable[Record], rules: Rules) -> Iterator[Row]:
    """A row for each record, in order, on all cores if there are many."""
    return map_items(partial(_assessed_row, rules, checks_stamp(rules)), records)


def assessed_row(record: Record, rules: Rules) -> Row:
    return _assessed_row(rules, checks_stamp(rules), record)


def findings_of(row: Mapping[str, Any]) -> list[Finding]:
    return [Finding.from_json(finding) for finding in json.loads(row["findings"])]


def checks_stamp(rules: Rules) -> str:
    """Changes whenever a step might be assessed differently, a new RDKit's canonical SMILES included."""
    return digest(str(CHECKS_VERSION), rdkit.__version__, repr(rules))


def _assessed_row(rules: Rules, stamp: str, record: Record) -> Row:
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
    row: Row = dict(zip(RECORD_COLUMNS, written, strict=True)) | {name: getattr(result, name) for name in _COPIED}
    row |= result.relatives._asdict() if result.relatives else dict.fromkeys(Relatives._fields)
    row |= result.structures._asdict() if result.structures else dict.fromkeys(Structures._fields)
    row["findings"] = json.dumps([finding.to_json() for finding in result.findings], ensure_ascii=False)
    row["codes"] = [finding.code for finding in result.findings]
    row["checked_with"] = stamp
    row["severity"] = result.severity
    row["spectators"] = list(result.spectators)
    # Two records with one fingerprint say exactly the same, so the second has nothing to add.
    said = (result.step or record.text, str(result.source), str(result.sink), metadata)
    row["fingerprint"] = digest(*said, *(f"{record.source} {record.sink}",) * ("label-mismatch" in row["codes"]))
    return row


def metadata_text(metadata: Mapping[str, str]) -> str:
    return json.dumps(metadata, ensure_ascii=False, sort_keys=True)


def origin_mark(origin: str) -> str:
    """What the metadata's text holds if the step has this origin. Looking for it is far faster than parsing."""
    return metadata_text({"origin": origin}).strip("{}")


def to_record(row: Mapping[str, Any]) -> Record:
    text, file, line, source, sink, split, metadata, problem = (row[name] for name in RECORD_COLUMNS)
    return Record(text, file, line, source, sink, split and Split(split), json.loads(metadata), problem)


def to_frame(rows: list[Row]) -> "pl.DataFrame":
    import polars as pl  # workers and single checks do without it

    texts = pl.List(pl.String)
    types: dict[str, Any] = {"inferred": pl.Boolean, "spectators": texts, "codes": texts, "kept_distinct": texts}
    types |= dict.fromkeys(Structures._fields, pl.Binary)
    types |= dict.fromkeys(("id", "revision", "change", "line"), pl.Int64)
    names = rows[0] if rows else (*RECORD_COLUMNS, *ASSESSED_COLUMNS, "fingerprint")
    return pl.DataFrame(rows, {name: types.get(name, pl.String) for name in names})
