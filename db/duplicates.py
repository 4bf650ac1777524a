"""Finding groups of duplicate and related steps, and merging them or keeping them apart."""

from collections.abc import Iterable, Sequence

lazy import duckdb
lazy import polars as pl

from ..curate.describe.relatives import Relatives
from ..curate.duplicates import DuplicateGroup, Relation
from ..curate.errors import InvalidError
from ..curate.rows import AssessedRow, Row, to_frame
from ..curate.vocabulary import GENERATED, Status
from .derived import ACTIVE
from .project import Project
from .records import Outcome, Seen
from .steps import read_seen, refuse_gone
from .store import Connection, among, fetch_frame, fetch_rows
from .tables import LIVE_MECHANISMS, MECHANISMS, PLACES, SOURCES, STEPS, TAGS
from .writer import Change, Writer

# Sound before flawed, real before generated, accepted before unread, drawn before inferred, then the more spectators.
# The text settles a tie, so that the order of import does not.
BEST_FIRST = f"""
    severity IS NOT DISTINCT FROM 'error', origin IS NOT DISTINCT FROM '{GENERATED}', status != 'accepted',
    status = 'disputed' OR doubted, severity IS NOT NULL, inferred, len(spectators) DESC, step, id"""
_GROUPED_BY = ("step", "severity", "inferred", "spectators", "key", "core_key", *Relatives._fields)


def open_groups(relation: Relation) -> str:
    """SQL for the `shared` hash and the `size` of each group that still waits for a decision."""
    return f"""
        SELECT {relation.shared} AS shared, count(*) AS size FROM steps WHERE {ACTIVE} AND key IS NOT NULL GROUP BY 1
        HAVING min({relation.differing}) != max({relation.differing})
           AND NOT bool_and(list_contains(kept_distinct, '{relation.name}'))"""


def _groups(connection: Connection, relations: Iterable[Relation]) -> list[DuplicateGroup]:
    groups = []
    for relation in relations:
        sql = f"""
            SELECT list(id ORDER BY {BEST_FIRST}) FROM steps
            WHERE {ACTIVE} AND {relation.shared} IN (SELECT shared FROM ({open_groups(relation)}))
            GROUP BY {relation.shared} ORDER BY min(id)"""
        groups += [DuplicateGroup(relation, tuple(ids)) for (ids,) in connection.execute(sql).fetchall()]
    return groups


def duplicate_groups(project: Project, relations: Iterable[Relation]) -> list[DuplicateGroup]:
    with project.store.transaction() as connection:
        return _groups(connection, relations)


def groups_in_rows(rows: Iterable[AssessedRow], relations: Iterable[Relation]) -> list[DuplicateGroup]:
    """For steps that are not stored: the groups hold line numbers."""
    unstored: Row = {"status": "pending", "kept_distinct": [], "origin": None, "doubted": False}
    steps = [{name: row[name] for name in _GROUPED_BY} | unstored | {"id": row["line"]} for row in rows]
    with duckdb.connect() as connection:
        connection.register("steps", to_frame(steps))
        return _groups(connection, relations)


def group_counts(project: Project, relations: Iterable[Relation]) -> dict[str, int]:
    counts = (f'(SELECT count(*) FROM ({open_groups(relation)})) AS "{relation.name}"' for relation in relations)
    return project.store.rows(f"SELECT {', '.join(counts)}")[0]


def merge_steps(project: Project, groups: Sequence[Seen], who: str) -> Outcome:
    """In each group the first step is kept, and gains the others' sources, tags and places in mechanisms."""
    seen = {step: revision for group in groups for step, revision in group.items()}
    if not groups or min(map(len, groups)) < 2 or len(seen) < sum(map(len, groups)):
        raise InvalidError("Merging takes groups of two or more steps, with no step in two groups.")
    keepers = {other: keeper for keeper, *others in groups for other in others}
    why = f"into step {next(iter(groups[0]))}" if len(groups) == 1 else f"{len(groups)} groups"
    with Writer(project, Change(who, "merge", why)).transaction() as writer:
        refuse_gone(writer.standing_steps(seen, "nothing was merged"), "nothing was merged", [Status.REJECTED])
        writer.revise(STEPS, [{"id": n, "revision": seen[n], "merged_into": keeper} for n, keeper in keepers.items()])
        redirect_to_keepers(writer, keepers)
    return writer.outcome()


def redirect_to_keepers(writer: Writer, keepers: dict[int, int]) -> None:
    """Whatever refers to a merged step now refers to its keeper, but for the votes, which were on its own chemistry."""
    connection = writer.connection
    for table, column in ((STEPS, "merged_into"), (SOURCES, "step_id"), (TAGS, "step_id")):
        refers = among(connection, column, keepers)
        sql = f"SELECT id, revision, {column} FROM {table.name} WHERE NOT removed AND {refers}"
        writer.revise(table, fetch_frame(connection, sql).with_columns(pl.col(column).replace(keepers)))
    sql = f"""
        SELECT id, revision, step_ids, numbers FROM {LIVE_MECHANISMS}
        WHERE id IN (SELECT mechanism_id FROM {PLACES} WHERE {among(connection, "step_id", keepers)})"""
    mechanisms = fetch_rows(connection, sql)
    for mechanism in mechanisms:
        steps = (keepers.get(step, step) for step in mechanism["step_ids"])
        members = dict.fromkeys(zip(steps, mechanism["numbers"], strict=True))  # twins under one number become one
        mechanism["step_ids"], mechanism["numbers"] = map(list, zip(*members, strict=True))
    writer.revise(MECHANISMS, mechanisms)


def keep_distinct(project: Project, seen: Seen, relation: Relation, who: str, why: str = "") -> Outcome:
    marked = pl.col("kept_distinct").list.set_union(pl.lit([relation.name])).list.sort()
    with Writer(project, Change(who, "keep distinct", why)).transaction() as writer:
        writer.revise(STEPS, read_seen(writer.connection, seen, ["kept_distinct"]).with_columns(marked))
    return writer.outcome()
