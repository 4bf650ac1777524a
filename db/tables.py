"""The tables whose rows have revisions. History, undo, restore and merging treat them all alike."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from hashlib import md5
from typing import Any

from ..curate.metadata import SOURCE_FIELDS, Fields, metadata_text

# `uid` is the row's identity in any copy of the project. `lineage` lists the changes, by their own `uid`, that have
# led to this revision, wherever they were made. `author` made this revision, here or in a project that was merged.
BOOKKEEPING = ("id", "uid", "revision", "change", "author", "lineage")
CHEMISTRY_COLUMNS = ("text", "given_source", "given_sink", "problem")
SOURCE_FIELD_COLUMNS = (*SOURCE_FIELDS, "details")
_SEPARATOR = "\x1f"
_DIGEST_LENGTH = 24


@dataclass(frozen=True)
class Table:
    name: str
    noun: str
    columns: tuple[str, ...]  # what a revision holds; any other column of the table is derived
    # Such a row stands for as long as a source supplies it, so taking back its making leaves the row itself alone.
    supplied: bool = False

    @property
    def revision_columns(self) -> str:
        return ", ".join((*BOOKKEEPING, *self.columns))

    @property
    def all_revisions(self) -> str:
        return f"(SELECT {self.revision_columns} FROM {self.name} UNION ALL BY NAME FROM {self.name}_history)"


STEPS = Table("steps", "Step", ("removed", *CHEMISTRY_COLUMNS, "kept_distinct", "merged_into", "rival"), supplied=True)
MECHANISMS = Table(
    "mechanisms",
    "Mechanism",
    ("removed", "name", "step_ids", "numbers", "overall", "conditions", "citation"),
    supplied=True,
)
SOURCES = Table(
    "sources",
    "Source",
    ("removed", "step_id", "mechanism_id", "file", "line", "split", *SOURCE_FIELD_COLUMNS, "fingerprint"),
)
VOTES = Table(
    "votes", "Vote", ("removed", "step_id", "chemistry", "reviewer", "verdict", "reason", "settles", "codes", "cast_at")
)
TAGS = Table("tags", "Tag", ("removed", "step_id", "mechanism_id", "tag"))
LOCKS = Table("locks", "Lock", ("removed", "name", "text"))
TABLES = (STEPS, MECHANISMS, SOURCES, VOTES, TAGS, LOCKS)  # a row refers only to rows of the first two

LIVE_MECHANISMS = """(
    FROM mechanisms WHERE NOT removed AND id IN (SELECT mechanism_id FROM sources WHERE NOT removed))"""
# A row for each place that a step has in one of them.
PLACES = f"""(
    SELECT id AS mechanism_id, name, step_ids, unnest(step_ids) AS step_id, generate_subscripts(step_ids, 1) AS position
    FROM {LIVE_MECHANISMS})"""

# Votes are cast on this digest, so they stand until the chemistry is edited, and again if that is undone.
CHEMISTRY = "md5(concat_ws(chr(31), {}))[:{}]".format(
    ", ".join(f"coalesce(steps.{column}, '')" for column in CHEMISTRY_COLUMNS), _DIGEST_LENGTH
)


def chemistry_of(row: Mapping[str, Any]) -> str:
    """`CHEMISTRY`, in Python."""
    return _digest(row[column] for column in CHEMISTRY_COLUMNS)


def source_fingerprint(row: Mapping[str, Any]) -> str:
    """Of a record as it was written, by which it is known again even after its step has been edited."""
    return _digest(row[column] for column in (*CHEMISTRY_COLUMNS, "metadata"))


def _digest(parts: Iterable[str | None]) -> str:
    text = _SEPARATOR.join(part or "" for part in parts)
    return md5(text.encode(), usedforsecurity=False).hexdigest()[:_DIGEST_LENGTH]


def source_columns(fields: Fields) -> dict[str, str | None]:
    details = {name: value for name, value in fields.items() if name not in SOURCE_FIELDS}
    return {name: fields.get(name) for name in SOURCE_FIELDS} | {"details": metadata_text(details) if details else None}


def source_fields(row: Mapping[str, Any]) -> Fields:
    named = {name: row[name] for name in SOURCE_FIELDS if row[name] is not None}
    return named | json.loads(row["details"]) if row["details"] else named


def differ(a: str, b: str, columns: Iterable[str]) -> str:
    """SQL for whether two aliased rows differ."""
    return "(" + " OR ".join(f"{a}.{column} IS DISTINCT FROM {b}.{column}" for column in columns) + ")"
