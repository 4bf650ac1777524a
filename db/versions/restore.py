"""Putting the live data back as it was at a snapshot."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

lazy import polars as pl

from ...curate.errors import ConflictError
from ...curate.record import Record
from ...curate.rows import assessed_rows
from ...curate.vocabulary import Split, SplitScheme, Status, Verdict
from ..derived import why_not_curated
from ..importing import import_rows
from ..project import Project
from ..records import Imported
from ..store import among, fetch_frame
from ..tables import LIVE_MECHANISMS, LOCKS, MECHANISMS, PLACES, SOURCES, TABLES, TAGS, VOTES
from ..undoing import return_to
from ..votes import cast_votes
from ..writer import Change, Writer
from .compare import filter_of
from .export import in_reading_order
from .snapshot import Snapshot


@dataclass(frozen=True)
class Restored:
    change: int | None
    steps: int  # how many changed
    from_history: bool  # otherwise the store is older than the snapshot, whose own rows were used


def restore(project: Project, snapshot: Snapshot, who: str) -> Restored:
    """Locks stay, as a benchmark must not come loose."""
    point, writer = snapshot.manifest["store"], Writer(project, Change(who, "restore", snapshot.name))
    if point["project"] != project.store.value("FROM project"):
        raise ConflictError(f"{snapshot.name} was made in another project: export it and import that file instead.")
    if not _history_reaches(project, snapshot):
        return _from_rows(writer, snapshot)
    plans = {}
    for table in (table for table in TABLES if table is not LOCKS):
        # An import that was under way had stored only the steps up to that number.
        stored = f"coalesce(step_id, 0) <= {point['step']:d}" if table is SOURCES else "true"
        plans[table] = f"""
            SELECT id, max(revision) AS revision,
                   coalesce(max(revision) FILTER (change <= {point["change"]:d} AND {stored}),
                            {table.supplied:d}) AS wanted
            FROM {table.all_revisions} GROUP BY id HAVING wanted != max(revision)"""
    outcome = return_to(writer, plans)
    return Restored(outcome.change, len(outcome.steps), True)


def _history_reaches(project: Project, snapshot: Snapshot) -> bool:
    """Not if an older store has been put back, even if that has since got as far by other changes."""
    point = snapshot.manifest["store"]
    created = datetime.fromisoformat(snapshot.manifest["created"]).replace(tzinfo=None)
    sql = """
        SELECT count(*) FROM changes
        WHERE id = $change AND coalesce(uid = $uid, made_at <= $created) AND $step <= (SELECT max(id) FROM steps)"""
    values = {"change": point["change"], "uid": point.get("change_uid"), "created": created, "step": point["step"]}
    return bool(project.store.value(sql, values))


def _from_rows(writer: Writer, snapshot: Snapshot) -> Restored:
    """The snapshot's steps take the place of those that it would have held. The rest, such as errors, stay."""
    project, steps, selection = writer.project, snapshot.steps(), filter_of(snapshot)
    fit = f"(SELECT id FROM steps WHERE {why_not_curated(False, selection.generated)} IS NULL)"
    replaced = {
        SOURCES: f"FROM sources WHERE NOT removed AND step_id IN {fit}",
        TAGS: f"FROM tags WHERE NOT removed AND step_id IN {fit}",
        MECHANISMS: f"FROM {LIVE_MECHANISMS} WHERE id IN (SELECT mechanism_id FROM {PLACES} WHERE step_id IN {fit})",
    }
    with writer.transaction():
        writer.record()
        for table, sql in replaced.items():
            writer.revise(table, fetch_frame(writer.connection, f"SELECT id, revision, true AS removed FROM ({sql})"))
    touched, rows = set(writer.outcome().steps), in_reading_order(steps)
    stored: list[int] = []

    def note(imported: Imported) -> None:
        stored.append(imported.id)

    records = _records(rows, with_splits=selection.scheme == SplitScheme.FAMILY)
    import_rows(writer, assessed_rows(records, project.rules), note, drawn=True)
    restored = rows.select("split", was="status").with_columns(id=pl.Series(stored)).unique("id")
    with writer.transaction():
        _restore_statuses(writer, restored, snapshot)
    return Restored(writer.number, len(touched | set(stored)), False)


def _records(rows: pl.DataFrame, with_splits: bool) -> Iterator[Record]:
    for row in rows.iter_rows(named=True):
        split = Split(row["split"]) if with_splits else None
        yield Record(
            row["step"], row["file"], row["line"], row["source"], row["sink"], split, json.loads(row["metadata"])
        )


def _restore_statuses(writer: Writer, restored: pl.DataFrame, snapshot: Snapshot) -> None:
    """A snapshot does not say who voted, so the restorer's settlement stands in for votes that the store has lost."""
    connection = writer.connection
    sql = f"SELECT id, revision, status, severity FROM steps WHERE {among(connection, 'id', restored['id'].to_list())}"
    differing = restored.join(fetch_frame(connection, sql), "id").filter(pl.col("was") != pl.col("status"))
    pending = among(connection, "step_id", differing.filter(was=Status.PENDING.value)["id"].to_list())
    sql = f"SELECT id, revision, step_id, true AS removed FROM votes WHERE NOT votes.removed AND {pending}"
    writer.revise(VOTES, fetch_frame(connection, sql))
    accepted = differing.filter(pl.col("severity").ne_missing("error"), was=Status.ACCEPTED.value)
    seen = dict(accepted.select("id", "revision").rows())
    cast_votes(writer, seen, Verdict.ACCEPT, f"accepted in snapshot {snapshot.name}", settles=True)
