"""Reading the history."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from ..curate.errors import NotFoundError, Remedy
from ..curate.rows import Row
from .project import Project
from .records import ChangeRecord, StepEvent
from .store import Connection, among, fetch_rows
from .tables import CHEMISTRY, SOURCES, STEPS, TAGS, VOTES, Table, source_fields

_STEP_COLUMN = {STEPS: "id", SOURCES: "step_id", VOTES: "step_id", TAGS: "step_id"}
AUTOMATIC_PROMOTION = "train"  # it may come at any moment from a background job, so it is only undone by number
_IN_FORCE = f"""
    undoes IS NULL AND action != '{AUTOMATIC_PROMOTION}' AND id NOT IN (SELECT undoes FROM changes WHERE undoes > 0)"""


def recent_changes(project: Project, viewer: str, limit: int) -> list[ChangeRecord]:
    """The latest first."""
    with project.store.transaction() as connection:
        rows = fetch_rows(connection, "FROM changes ORDER BY id DESC LIMIT ?", [limit])
        return _records(project, connection, rows, viewer)


def find_change(project: Project, viewer: str, number: int) -> ChangeRecord:
    with project.store.transaction() as connection:
        if rows := fetch_rows(connection, "FROM changes WHERE id = ?", [number]):
            return _records(project, connection, rows, viewer)[0]
    raise NotFoundError(f"There is no change {number}.", Remedy.LIST_CHANGES)


def undo_and_redo(project: Project, who: str, before: int | None) -> tuple[ChangeRecord | None, int | None]:
    """This person's latest change that is still in force; and their very latest, if that is an undo."""
    with project.store.transaction() as connection:
        sql = f"FROM changes WHERE who = ? AND id < coalesce(?, id + 1) AND {_IN_FORCE} ORDER BY id DESC LIMIT 1"
        in_force = _records(project, connection, fetch_rows(connection, sql, [who, before]), who)
        latest = fetch_rows(connection, "SELECT id, undoes FROM changes WHERE who = ? ORDER BY id DESC LIMIT 1", [who])
    return next(iter(in_force), None), next((change["id"] for change in latest if change["undoes"]), None)


def store_version(project: Project) -> tuple[object, ...]:
    """Moves on whenever anything is written, so it can key a cache."""
    sql = "SELECT (SELECT arg_max(uid, id) FROM changes) AS change, (SELECT count(*) FROM sources) AS sources"
    return tuple(project.store.rows(sql)[0].values())


def _records(project: Project, connection: Connection, changes: list[Row], viewer: str) -> list[ChangeRecord]:
    if not changes:
        return []
    own = among(connection, "change", [change["id"] for change in changes])
    touched = " UNION ALL ".join(
        f"SELECT change, {column} AS step FROM {table.name}{ending} WHERE {own}"
        for table, column in _STEP_COLUMN.items()
        for ending in ("", "_history")
    )
    sql = f"SELECT change, count(DISTINCT step), min(step) FROM ({touched}) GROUP BY change"
    steps = {change: rest for change, *rest in connection.execute(sql).fetchall()}
    hidden = _hidden_changes(project, connection, viewer)
    records = []
    for change in changes:
        action, why = ("vote", "") if change["id"] in hidden else (change["action"], change["why"])
        count, first = steps.get(change["id"], (0, None))
        records.append(
            ChangeRecord(change["id"], change["made_at"], change["who"], action, why, change["undoes"], count, first)
        )
    return records


def _hidden_changes(project: Project, connection: Connection, viewer: str) -> set[int]:
    """Those with a vote on a step that is undecided, and on which the viewer has yet to vote."""
    policy = project.settings.review
    if not policy.blind or policy.votes == 1:
        return set()
    sql = f"""
        SELECT unnest(list(votes.change)) FROM votes
        JOIN steps ON steps.id = step_id AND chemistry = {CHEMISTRY} AND status = 'pending'
        WHERE NOT votes.removed GROUP BY step_id HAVING NOT bool_or(reviewer = ?)"""
    return {change for (change,) in connection.execute(sql, [viewer]).fetchall()}


class _Difference(NamedTuple):
    """A revision that bears on a step."""

    table: Table
    row: Row
    before: dict[str, str]  # what it took away
    after: dict[str, str]  # and what it brought


def step_history(project: Project, viewer: str, step: int) -> list[StepEvent]:
    """The latest first."""
    with project.store.transaction() as connection:
        differences = [found for table in _STEP_COLUMN for found in _differences(connection, table, step)]
        numbers = among(connection, "id", {difference.row["change"] for difference in differences})
        changes = _records(project, connection, fetch_rows(connection, f"FROM changes WHERE {numbers}"), viewer)
        hidden = _hidden_changes(project, connection, viewer)
    by_change = defaultdict(list)
    for difference in differences:
        if difference.table is VOTES and difference.row["change"] in hidden:
            difference = difference._replace(after=dict.fromkeys(difference.after, "hidden until you have voted"))
        by_change[difference.row["change"]].append(difference)
    events = []
    for change in sorted(changes, key=lambda change: -change.id):
        own = by_change[change.id]
        revision = max((each.row["revision"] for each in own if each.table is STEPS), default=None)
        before, after = _gathered([each.before for each in own]), _gathered([each.after for each in own])
        events.append(StepEvent(change, own[0].row["author"], revision, before, after))
    return events


def _differences(connection: Connection, table: Table, step: int) -> Iterator[_Difference]:
    column = _STEP_COLUMN[table]
    sql = f"""
        FROM {table.all_revisions} WHERE id IN (SELECT id FROM {table.all_revisions} WHERE {column} = ?)
        ORDER BY id, revision"""
    for _, revisions in groupby(fetch_rows(connection, sql, [step]), itemgetter("id")):
        before: dict[str, str] = {}
        for row in revisions:
            after = _described(table, row) if row[column] == step and not row["removed"] else {}
            if after != before:
                yield _Difference(
                    table, row, dict(before.items() - after.items()), dict(after.items() - before.items())
                )
            before = after


def _described(table: Table, row: Row) -> dict[str, str]:
    if table is STEPS:
        values = {"text": row["text"], "source": row["given_source"], "sink": row["given_sink"]}
        values |= {"kept distinct": ", ".join(row["kept_distinct"]), "merged into": row["merged_into"]}
        values |= {"rival edit": row["rival"] and "waiting to be settled"}
    elif table is SOURCES:
        place = f"{row['file']}, line {row['line']}" if row["line"] else row["file"]
        fields = {
            f"{name} field" if name in ("text", "source", "sink") else name: v for name, v in source_fields(row).items()
        }
        values = {"from": place, "split": row["split"], **fields}
    elif table is VOTES:
        name = f"{'settled' if row['settles'] else 'vote'} by {row['reviewer']}"
        values = {name: ": ".join(filter(None, (row["verdict"], row["reason"])))}
    else:
        values = {"tag": row["tag"]}
    return {name: str(value) for name, value in values.items() if value}


def _gathered(parts: list[dict[str, str]]) -> dict[str, str]:
    names = sorted({name for part in parts for name in part})
    return {name: "\n".join(dict.fromkeys(part[name] for part in parts if name in part)) for name in names}
