"""Reading stored steps with all that is on record about them."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence

lazy import polars as pl

from ..curate.describe.structures import Structures
from ..curate.errors import ConflictError, NotFoundError, Remedy
from ..curate.rows import Row, assessment_fields
from ..curate.vocabulary import Split, Status, Verdict
from .derived import standing_votes
from .flat import read_flat_fields
from .project import Project
from .records import Membership, Rival, Seen, Source, StoredStep, Vote
from .store import Connection, among, fetch_frame, fetch_rows
from .tables import CHEMISTRY, PLACES, SOURCE_FIELD_COLUMNS, source_fields

_WITHOUT_STRUCTURES = f"steps.* EXCLUDE ({', '.join(Structures._fields)}, uid, lineage, removed)"
# An import that repeats a source keeps a copy, so that it stands if the first import is undone. They count as one.
SAME_SOURCE = ("step_id", "mechanism_id", "file", *SOURCE_FIELD_COLUMNS)
_GONE = (Status.MERGED, Status.REMOVED)


def require_steps(wanted: Collection[int], found: Collection[int]) -> None:
    if missing := set(wanted).difference(found):
        raise NotFoundError(f"There is no step {min(missing)}.", Remedy.FIND_STEP)


def read_seen(connection: Connection, seen: Seen, columns: Sequence[str]) -> pl.DataFrame:
    """The steps in the order given, but with the revisions that were seen, so that a stale one is refused."""
    sql = f"SELECT id, {', '.join(columns)} FROM steps WHERE {among(connection, 'id', list(seen))}"
    found = fetch_frame(connection, sql)
    require_steps(seen, found["id"].to_list())
    wanted = pl.DataFrame({"id": list(seen), "revision": list(seen.values())}, {"id": pl.Int64, "revision": pl.Int64})
    return wanted.join(found, "id", maintain_order="left")


def refuse_gone(steps: pl.DataFrame, consequence: str, gone: Sequence[Status] = _GONE) -> None:
    """The steps have an `id` and a `status`. `consequence` ends the error's sentence."""
    if len(found := steps.filter(pl.col("status").is_in(list(map(str, gone))))):
        raise ConflictError(f"Step {found['id'][0]} has been {found['status'][0]}, so {consequence}.")


def latest_revisions(project: Project, ids: Sequence[int]) -> Seen:
    with project.store.transaction() as connection:
        sql = f"SELECT id, revision FROM steps WHERE {among(connection, 'id', ids)}"
        found = dict(connection.execute(sql).fetchall())
    require_steps(ids, found)
    return {number: found[number] for number in ids}


def fetch_steps(project: Project, ids: Sequence[int], viewer: str) -> list[StoredStep]:
    """In the order asked for. Under a blind policy, votes that `viewer` may not see yet have no verdict."""
    with project.store.transaction() as connection:
        sql = f"SELECT {_WITHOUT_STRUCTURES}, {CHEMISTRY} AS chemistry FROM steps WHERE {among(connection, 'id', ids)}"
        steps = {row["id"]: row for row in fetch_rows(connection, sql)}
        own = among(connection, "step_id", ids)
        mechanisms = fetch_rows(connection, _memberships(own))
        sources = _by_step(fetch_rows(connection, f"FROM sources WHERE NOT removed AND {own} ORDER BY id"))
        tags = _by_step(
            fetch_rows(connection, f"SELECT step_id, tag FROM tags WHERE NOT removed AND {own} ORDER BY id")
        )
        votes = _by_step(fetch_rows(connection, f"FROM {standing_votes(own)} ORDER BY cast_at, id"))
    require_steps(ids, steps)
    names, places = {row["mechanism"]: row["name"] for row in mechanisms}, _by_step(mechanisms)
    blind = project.settings.review.blind
    return [
        StoredStep(
            **assessment_fields(step),
            **{name: step[name] for name in ("id", "revision", "text", "given_source", "given_sink", "origin")},
            **{name: step[name] for name in ("conditions", "merged_into", "author")},
            status=Status(step["status"]),
            given_split=step["given_split"] and Split(step["given_split"]),
            rival=step["rival"] and Rival(**json.loads(step["rival"])),
            sources=_sources(sources[step["id"]], names),
            tags=tuple(dict.fromkeys(row["tag"] for row in tags[step["id"]])),
            votes=_votes(votes[step["id"]], step, viewer if blind else None),
            mechanisms=tuple(Membership(**row) for row in places[step["id"]]),
        )
        for step in map(steps.__getitem__, ids)
    ]


def _memberships(condition: str) -> str:
    return f"""
        SELECT step_id, mechanism_id AS mechanism, name, position, step_ids[position + 1] AS next,
               if(position > 1, step_ids[position - 1], NULL) AS previous
        FROM {PLACES} WHERE {condition} ORDER BY mechanism_id, position"""


def _by_step(rows: list[Row]) -> dict[int, list[Row]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.pop("step_id")].append(row)
    return grouped


def _sources(rows: list[Row], names: dict[int, str]) -> tuple[Source, ...]:
    distinct: dict[tuple[object, ...], Row] = {}
    for row in rows:
        distinct.setdefault(tuple(row.get(name) for name in SAME_SOURCE), row)
    return tuple(
        Source(
            **{name: row[name] for name in ("id", "revision", "file", "line")},
            split=row["split"] and Split(row["split"]),
            mechanism=names.get(row["mechanism_id"]),
            fields=source_fields(row),
        )
        for row in distinct.values()
    )


def _votes(rows: list[Row], step: Row, blind_to: str | None) -> tuple[Vote, ...]:
    voters = {row["reviewer"] for row in rows if row["chemistry"] == step["chemistry"]}
    hiding = blind_to is not None and step["status"] == Status.PENDING and blind_to not in voters
    votes = []
    for row in rows:
        is_current = row["chemistry"] == step["chemistry"]
        verdict, reason = (None, "") if hiding and is_current else (Verdict(row["verdict"]), row["reason"])
        votes.append(Vote(row["reviewer"], verdict, reason, row["cast_at"], row["settles"], is_current))
    return tuple(votes)


def steps_frame(project: Project, found: pl.DataFrame) -> pl.DataFrame:
    """Whole rows for a search's result, in its order, with their fields as a flat export has them."""
    ids = found["id"].to_list()
    with project.store.transaction() as connection:
        sql = f"""
            SELECT {_WITHOUT_STRUCTURES}, who, action, why FROM steps JOIN changes ON changes.id = steps.change
            WHERE {among(connection, "steps.id", ids)}"""
        steps = fetch_frame(connection, sql).drop("doubted")
        flat = read_flat_fields(connection, ids)
    rows = found.drop("revision").join(steps, "id", maintain_order="left")
    return rows.join(flat, "id", "left", maintain_order="left").with_columns(pl.col("metadata").fill_null("{}"))
