"""Making earlier revisions current again, as new ones: undo, revert and restore."""

from collections.abc import Callable, Mapping

lazy import polars as pl

from ..curate.errors import ConflictError, NotFoundError
from ..curate.vocabulary import Status
from .project import Project
from .rechecking import reassessed
from .records import ChangeRecord, Outcome, StaleError
from .store import among, fetch_frame, fetch_rows
from .tables import CHEMISTRY_COLUMNS, STEPS, TABLES, Table, differ
from .writer import Change, Writer

MERGE_PROJECT = "merge project"


def return_to(
    writer: Writer, plans: Mapping[Table, str], check: Callable[[], None] = lambda: None, forget: bool = False
) -> Outcome:
    """A plan is SQL for each row's `id`, the `revision` to replace, and the revision `wanted`: 0 is before it was made.

    `check` may refuse the result before it is saved. To `forget` is to take the changes out of the rows' lineage too.
    """
    with writer.project.store.transaction() as connection:
        frames = {table: fetch_frame(connection, _earlier_rows(table, plan, forget)) for table, plan in plans.items()}
    steps = frames.pop(STEPS)
    edited = reassessed(writer.project, steps.filter("edited"))
    with writer.transaction():
        writer.record()
        writer.revise(STEPS, edited)
        writer.revise(STEPS, steps.filter(~pl.col("edited")))
        for table, frame in frames.items():
            writer.revise(table, frame)
        writer.derive()
        check()
    return writer.outcome()


def _earlier_rows(table: Table, plan: str, forget: bool) -> str:
    values = ["coalesce(old.removed, true) AS removed"]
    values += [
        f"CASE WHEN old.id IS NULL THEN now.{c} ELSE old.{c} END AS {c}" for c in table.columns if c != "removed"
    ]
    if forget:
        values.append("coalesce(old.lineage, []) AS lineage")
    if table is STEPS:
        values += ["now.origin", "now.conditions", f"{differ('old', 'now', CHEMISTRY_COLUMNS)} AS edited"]
    return f"""
        SELECT plan.id, plan.revision, {", ".join(values)}
        FROM ({plan}) AS plan JOIN {table.name} AS now ON now.id = plan.id
        LEFT JOIN {table.all_revisions} AS old ON old.id = plan.id AND old.revision = plan.wanted
        WHERE (plan.wanted > 0 OR NOT {table.supplied})
          AND (if(old.id IS NULL, NOT now.removed, {forget} OR {differ("old", "now", table.columns)})
               OR plan.revision != now.revision)"""


def undo(project: Project, change: ChangeRecord, who: str, also: Callable[[], None] = lambda: None) -> Outcome:
    """Refused if it would overwrite or void later work that is in force. `also` is done with it, or not at all."""
    if project.store.rows("FROM changes WHERE undoes = ?", [change.id]):
        raise ConflictError(f"Change {change.id} has been undone already.")
    # Taking back an undo is an ordinary change, so that it can be undone in turn.
    if change.undoes:
        writer = Writer(project, Change(who, "redo", change.why))
    else:
        writer = Writer(project, Change(who, "undo", f"change {change.id}", change.id))
    plans = {
        table: f"""
            SELECT made.id, min(made.revision) - 1 AS wanted,
                   max(if({differ("made", "now", table.columns)}, made.revision, now.revision)) AS revision
            FROM {table.all_revisions} AS made JOIN {table.name} AS now USING (id)
            WHERE made.change = {change.id:d} GROUP BY made.id"""
        for table in TABLES
    }

    def check() -> None:
        _protect_later_work(writer, change.id)
        also()

    # Forgetting a merge lets the same merge be made again.
    original, in_force = original_change(project, change)
    return return_to(writer, plans, check, forget=original.action == MERGE_PROJECT and in_force)


def _protect_later_work(writer: Writer, change: int) -> None:
    connection, statuses = writer.connection, writer.outcome().statuses
    gone = among(connection, "step_id", [step for step, status in statuses.items() if status == Status.REMOVED])
    redrawn = f"""
        SELECT id FROM steps AS now JOIN steps_history AS old USING (id)
        WHERE now.change = {writer.number} AND old.revision = now.revision - 1
          AND {differ("old", "now", CHEMISTRY_COLUMNS)}"""
    later = f"""
        SELECT step_id, change FROM votes
        WHERE NOT removed AND ({gone} OR reviewer != $who AND step_id IN ({redrawn}))
        UNION ALL SELECT step_id, change FROM tags WHERE NOT removed AND {gone}
        UNION ALL SELECT step_id, now.change FROM (SELECT *, id AS step_id FROM steps) AS now
        JOIN (FROM steps_history WHERE change <= $change
              QUALIFY revision = max(revision) OVER (PARTITION BY id)) AS old USING (id)
        WHERE {gone} AND {differ("old", "now", STEPS.columns)}"""
    sql = f"""
        SELECT step_id, who, action FROM ({later}) JOIN changes ON changes.id = change
        WHERE change > $change AND change != {writer.number} LIMIT 1"""
    if rows := fetch_rows(connection, sql, {"who": writer.change.who, "change": change}):
        (row,) = rows
        raise StaleError(f"Step {row['step_id']}", row["who"], row["action"], row["step_id"])


def original_change(project: Project, change: ChangeRecord) -> tuple[Change, bool]:
    """The change that a run of undos and redos began with, and whether this one of them put it in force."""
    found, in_force = Change(change.who, change.action, change.why), change.action != "undo"
    while found.action in ("undo", "redo"):
        sql = "SELECT who, action, why FROM changes WHERE id = ?"
        found = Change(**project.store.rows(sql, [int(found.why.removeprefix("change "))])[0])
    return found, in_force


def revert(project: Project, step: int, revision: int, wanted: int, who: str) -> Outcome:
    """The step's own chemistry goes back. Its sources, tags and mechanisms stay."""
    if not 1 <= wanted < revision:
        raise NotFoundError(f"Step {step} has no earlier revision {wanted}.")
    sql = f"""
        SELECT id, ? AS revision, {", ".join(f"old.{name}" for name in CHEMISTRY_COLUMNS)}, origin, conditions
        FROM steps JOIN steps_history AS old USING (id) WHERE id = ? AND old.revision = ?"""
    earlier = reassessed(project, project.store.frame(sql, [revision, step, wanted]))
    with Writer(project, Change(who, "revert", f"to revision {wanted}")).transaction() as writer:
        writer.standing_steps({step: revision}, "it was not reverted")
        writer.revise(STEPS, earlier)
    return writer.outcome()
