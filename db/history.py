"""Append-only history. Every change says who, when and why, and replaces a stated revision of each step."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, NamedTuple

import polars as pl

from ..curate.errors import CurlyarrowError
from ..curate.rows import ASSESSED_COLUMNS, RECORD_COLUMNS, assessed_rows, to_frame, to_record
from .project import Project
from .store import Connection, fetch_rows, fetch_value

# A revision is these columns; the rest of a step's row is worked out from them.
CURATED_COLUMNS = ("status", "kept_distinct", *RECORD_COLUMNS)
_REVISION = ", ".join(("id", "revision", "change", *CURATED_COLUMNS))
ALL_REVISIONS = f"(SELECT {_REVISION} FROM steps UNION ALL SELECT {_REVISION} FROM history)"
_ASSESSED_FROM = ("text", "given_source", "given_sink", "problem")
_RECHECK_BATCH = 20_000


class Change(NamedTuple):
    who: str
    action: str
    why: str = ""
    undoes: int | None = None


class StaleError(CurlyarrowError):
    """The step has changed since it was read."""

    def __init__(self, latest: dict[str, Any]) -> None:
        super().__init__(
            f"Step {latest['id']} has been changed by {latest['who']} ({latest['action']}), "
            "so nothing was saved: look at it again."
        )
        self.step_id: int = latest["id"]
        self.who: str = latest["who"]


def require_name(who: str) -> None:
    if not who.strip():
        raise CurlyarrowError("Every change carries a reviewer's name: give yours.")


def record_change(connection: Connection, change: Change) -> int:
    require_name(change.who)
    number = fetch_value(connection, "SELECT coalesce(max(id), 0) + 1 FROM changes")
    now = datetime.now(UTC).replace(tzinfo=None)
    connection.execute("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?)", [number, now, *change])
    return int(number)


def revise(project: Project, revised: pl.DataFrame, change: Change) -> int:
    """Give steps new values, all or none. `revised` has `id`, the `revision` being replaced, and the new columns."""
    with project.store.turn() as connection:
        number = record_change(connection, change)
        write_revisions(connection, revised, number)
    return number


def write_revisions(connection: Connection, revised: pl.DataFrame, change: int) -> None:
    connection.register("revised", revised)
    stale = """
        SELECT steps.id, who, action FROM revised JOIN steps USING (id) JOIN changes ON changes.id = steps.change
        WHERE steps.revision != revised.revision LIMIT 1"""
    if latest := fetch_rows(connection, stale):
        raise StaleError(latest[0])
    connection.execute(f"INSERT INTO history BY NAME SELECT {_REVISION} FROM steps SEMI JOIN revised USING (id)")
    _update(connection, revised.columns, ["revision = steps.revision + 1", f"change = {change:d}"])


def _update(connection: Connection, columns: Iterable[str], more: list[str]) -> None:
    values = [f"{name} = revised.{name}" for name in columns if name in (*CURATED_COLUMNS, *ASSESSED_COLUMNS)]
    same = "steps.id = revised.id AND steps.revision = revised.revision"
    connection.execute(f"UPDATE steps SET {', '.join(values + more)} FROM revised WHERE {same}")


def reassessed(project: Project, rows: pl.DataFrame) -> pl.DataFrame:
    """The rows, which have the record's columns, with the assessment's columns worked out afresh."""
    fresh = to_frame(list(assessed_rows(map(to_record, rows.iter_rows(named=True)), project.rules)))
    return rows.with_columns(fresh.select(ASSESSED_COLUMNS))


def refresh(project: Project, stamp: str) -> None:
    """Assess a batch of steps again. This is no revision: nobody decided anything."""
    sql = f"SELECT {_REVISION} FROM steps WHERE checked_with != ? LIMIT {_RECHECK_BATCH}"
    fresh = reassessed(project, project.store.frame(sql, [stamp]))
    with project.store.turn() as connection:
        connection.register("revised", fresh)
        _update(connection, ASSESSED_COLUMNS, [])


def return_to(project: Project, wanted_sql: str, parameters: list[Any], change: Change) -> int:
    """Make earlier revisions current again, as new ones. Returns how many steps changed.

    `wanted_sql` gives each step's `id`, the `revision` to replace, and the revision `wanted`: 0 is before its import.
    """
    values = ", ".join(f"CASE WHEN old.id IS NULL THEN steps.{c} ELSE old.{c} END AS {c}" for c in CURATED_COLUMNS[1:])
    sql = f"""
        SELECT plan.id, plan.revision, coalesce(old.status, 'removed') AS status, {values},
               old.id IS NOT NULL AND {_differ("old", "steps", _ASSESSED_FROM)} AS edited
        FROM ({wanted_sql}) AS plan JOIN steps ON steps.id = plan.id
        LEFT JOIN {ALL_REVISIONS} AS old ON old.id = plan.id AND old.revision = plan.wanted
        WHERE if(old.id IS NULL, steps.status != 'removed', {_differ("old", "steps", CURATED_COLUMNS)})
           OR plan.revision != steps.revision"""
    rows = project.store.frame(sql, parameters)
    edited, rest = reassessed(project, rows.filter("edited")), rows.filter(~pl.col("edited"))
    with project.store.turn() as connection:
        number = record_change(connection, change)
        for part in (edited, rest):
            if len(part):
                write_revisions(connection, part, number)
    return len(rows)


def _differ(a: str, b: str, columns: Iterable[str]) -> str:
    return "(" + " OR ".join(f"{a}.{column} IS DISTINCT FROM {b}.{column}" for column in columns) + ")"


def last_change(project: Project, who: str) -> dict[str, Any] | None:
    """This person's latest change that is still in force."""
    sql = """
        FROM changes WHERE who = ? AND undoes IS NULL AND id NOT IN (SELECT undoes FROM changes WHERE undoes > 0)
        ORDER BY id DESC LIMIT 1"""
    return next(iter(project.store.rows(sql, [who])), None)


def last_undo(project: Project, who: str) -> int | None:
    """This person's latest change, if it is an undo."""
    latest = project.store.rows("SELECT id, undoes FROM changes WHERE who = ? ORDER BY id DESC LIMIT 1", [who])
    return next((change["id"] for change in latest if change["undoes"]), None)


def undo(project: Project, change: int, who: str) -> int:
    """Refused if a step has been changed since, unless that has been undone too. Returns how many steps changed."""
    if not (found := project.store.rows("FROM changes WHERE id = ?", [change])):
        raise CurlyarrowError(f"There is no change {change}: `curlyarrow history` lists them.")
    if project.store.rows("FROM changes WHERE undoes = ?", [change]):
        raise CurlyarrowError(f"Change {change} has been undone already.")
    plan = f"""
        SELECT made.id, min(made.revision) - 1 AS wanted,
               max(if({_differ("made", "steps", CURATED_COLUMNS)}, made.revision, steps.revision)) AS revision
        FROM {ALL_REVISIONS} AS made JOIN steps USING (id) WHERE made.change = ? GROUP BY made.id"""
    # Taking back an undo is an ordinary change, so that it can be undone in turn.
    record = (
        Change(who, "redo", found[0]["why"]) if found[0]["undoes"] else Change(who, "undo", f"change {change}", change)
    )
    return return_to(project, plan, [change], record)


def revert(project: Project, step: int, revision: int, wanted: int, who: str) -> None:
    plan = "SELECT ? AS id, ? AS revision, ? AS wanted"
    return_to(project, plan, [step, revision, wanted], Change(who, "revert", f"to revision {wanted}"))


def step_history(project: Project, step: int) -> list[dict[str, Any]]:
    """Every revision with its change, the latest first."""
    sql = f"""
        SELECT revisions.*, made_at, who, action, why FROM {ALL_REVISIONS} AS revisions
        JOIN changes ON changes.id = revisions.change WHERE revisions.id = ? ORDER BY revision DESC"""
    return project.store.rows(sql, [step])


def recent_changes(project: Project, limit: int) -> list[dict[str, Any]]:
    sql = f"""
        SELECT changes.*, coalesce(steps, 0) AS steps FROM changes
        LEFT JOIN (SELECT change, count(*) AS steps FROM {ALL_REVISIONS} GROUP BY change) ON change = changes.id
        ORDER BY id DESC LIMIT ?"""
    return project.store.rows(sql, [limit])
