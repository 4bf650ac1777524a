"""Keeping findings, keys and statuses in step with the project's settings and the installed versions."""

import logging

lazy import polars as pl

from ..curate.record import Record
from ..curate.rows import ASSESSED_COLUMNS, Row, assessed_rows, checks_stamp, to_frame
from .derived import derive
from .project import Project
from .store import fetch_frame, fetch_value
from .tables import CHEMISTRY_COLUMNS

ASSESSED_FROM = (*CHEMISTRY_COLUMNS, "origin", "conditions")
_BATCH = 20_000
_WORTH_MENTIONING = 3_000  # steps, which take some seconds


def _record_of(step: Row) -> Record:
    """All of a stored step that the checks read."""
    metadata = {name: step[name] for name in ("origin", "conditions") if step[name]}
    return Record(step["text"], "", 0, step["given_source"], step["given_sink"], None, metadata, step["problem"])


def reassessed(project: Project, steps: pl.DataFrame) -> pl.DataFrame:
    """The steps, which have the columns `ASSESSED_FROM`, with their assessment worked out afresh."""
    fresh = to_frame(list(assessed_rows(map(_record_of, steps.iter_rows(named=True)), project.rules)))
    return steps.with_columns(fresh.select(ASSESSED_COLUMNS))


def recheck(project: Project) -> None:
    """This makes no revision, as nobody decided anything."""
    stamp, votes = checks_stamp(project.rules), project.settings.review.votes
    outdated = f"SELECT id, revision, {', '.join(ASSESSED_FROM)} FROM steps WHERE checked_with != ? LIMIT {_BATCH}"
    with project.store.transaction() as connection:
        if fetch_value(connection, "FROM policy") != votes:
            connection.execute("UPDATE policy SET votes_needed = ?", [votes])
            derive(connection, None)
        if not fetch_value(connection, f"SELECT EXISTS ({outdated})", [stamp]):
            return
        steps = fetch_frame(connection, outdated, [stamp])
    if len(steps) >= _WORTH_MENTIONING:
        logging.getLogger(__name__).warning("Checking the stored steps again, as the checks or settings have changed.")
    values = ", ".join(f"{name} = fresh.{name}" for name in ASSESSED_COLUMNS)
    unchanged = " AND ".join(
        f"steps.{name} IS NOT DISTINCT FROM fresh.{name}" for name in ("revision", "origin", "conditions")
    )
    while len(steps):
        fresh = reassessed(project, steps)
        with project.store.transaction() as connection:
            connection.register("fresh", fresh)
            connection.execute(f"UPDATE steps SET {values} FROM fresh WHERE steps.id = fresh.id AND {unchanged}")
            steps = fetch_frame(connection, outdated, [stamp])
