"""Changing a stored step's chemistry, and what its sources say of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

lazy import polars as pl

from ..curate.errors import InvalidError
from ..curate.metadata import Fields, unpack
from ..curate.rows import ASSESSED_COLUMNS, Row, to_frame
from ..curate.vocabulary import Split
from .project import Project
from .rechecking import ASSESSED_FROM, reassessed
from .records import Outcome, Source
from .steps import SAME_SOURCE, read_seen
from .store import fetch_frame, fetch_rows
from .tables import CHEMISTRY_COLUMNS, SOURCES, STEPS, source_columns
from .writer import Change, Writer


@dataclass(frozen=True)
class Chemistry:
    text: str
    source: str | None = None  # labels that override the derived ones
    sink: str | None = None


@dataclass(frozen=True)
class Annotation:
    """New values for some of a source's fields. An empty one takes the field away."""

    source: Source
    fields: Fields
    split: Split | None = None


def redrawn(project: Project, seen: Mapping[int, int], chemistry: Sequence[Chemistry]) -> pl.DataFrame:
    """The assessed new revisions of those steps that the new chemistry would change."""
    with project.store.transaction() as connection:
        old = read_seen(connection, seen, [*ASSESSED_FROM, "step", "inferred", "fingerprint"])
    rows = []
    for row, new in zip(old.to_dicts(), chemistry, strict=True):
        # Saving the arrows that were inferred does not make them drawn.
        text = row["text"] if row["inferred"] and new.text == row["step"] else new.text
        values = text, new.source, new.sink, None
        rows.append(row | dict(zip(CHEMISTRY_COLUMNS, values, strict=True)) | {"before": row["fingerprint"]})
    if not rows:
        return old
    fresh = reassessed(project, to_frame(rows)).filter(pl.col("fingerprint") != pl.col("before"))
    reset = {"kept_distinct": pl.lit([], pl.List(pl.String)), "rival": pl.lit(None, pl.String)}
    return fresh.select("id", "revision", *ASSESSED_FROM, *ASSESSED_COLUMNS, **reset)


def edit(
    project: Project, change: Change, step: int, revision: int, new: Chemistry | None, annotation: Annotation | None
) -> Outcome:
    """Votes stand unless the chemistry changes."""
    revised = redrawn(project, {step: revision}, [new]) if new else pl.DataFrame()
    with Writer(project, change).transaction() as writer:
        writer.standing_steps({step: revision}, "nothing was saved")
        writer.revise(STEPS, revised)
        if annotation:
            _annotate(writer, annotation)
    return writer.outcome()


def _annotate(writer: Writer, annotation: Annotation) -> None:
    source = annotation.source
    fields = {name: value for name, value in (source.fields | annotation.fields).items() if value}
    if unpack(fields).sources != (fields,):
        raise InvalidError("Tags and mechanisms are records of their own, and not fields of a source.")
    split = annotation.split or source.split
    if (fields, split) == (source.fields, source.split):
        return
    writer.require_unchanged(SOURCES, to_frame([{"id": source.id, "revision": source.revision}]))
    same = " AND ".join(f"copies.{name} IS NOT DISTINCT FROM seen.{name}" for name in SAME_SOURCE)
    sql = f"""
        SELECT copies.id, copies.revision, coalesce(?, copies.split) AS split
        FROM sources AS copies JOIN sources AS seen ON {same} WHERE seen.id = ? AND NOT copies.removed"""
    copies = fetch_rows(writer.connection, sql, [annotation.split, source.id])
    writer.revise(SOURCES, [copy | source_columns(fields) for copy in copies])


def insert_variants(writer: Writer, steps: pl.DataFrame, mechanism: int | None = None) -> list[int]:
    """Store `redrawn` steps as new ones, each with the sources of the step that it came from. Gives their numbers.

    For a `mechanism`, they take only the sources that supplied it, if there are any.
    """
    first = writer.next_id(STEPS)
    numbers = list(range(first, first + len(steps)))
    writer.insert(STEPS, steps.drop("revision").with_columns(id=pl.Series(numbers, dtype=pl.Int64)))
    for origin, number in zip(steps["id"], numbers, strict=True):
        sql = f"SELECT id, revision, {', '.join(SOURCES.columns)} FROM sources WHERE NOT removed AND step_id = ?"
        sources = fetch_frame(writer.connection, sql, [origin])
        own = sources.filter(mechanism_id=mechanism) if mechanism else sources.clear()
        # No record said this, so no import is to take it for one that it has seen.
        copies = (own if len(own) else sources).drop("id", "revision", "fingerprint").unique(maintain_order=True)
        changes: Row = {"step_id": number, "mechanism_id": mechanism} if mechanism else {"step_id": number}
        writer.insert(SOURCES, copies.with_columns(**changes))
    return numbers
