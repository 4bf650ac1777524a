"""Locked benchmark sets, which never reach training."""

from collections.abc import Iterable

import polars as pl

from ...curate.errors import CurlyarrowError
from ...curate.record import Record
from ...curate.rows import assessed_rows, checks_stamp
from ..project import Project


def lock_benchmark(project: Project, name: str, records: Iterable[Record]) -> int:
    """Keep these steps and their relatives out of every later snapshot's `train`. Returns how many were locked."""
    rows = []
    for row in assessed_rows(records, project.rules):
        if not row["family_key"]:
            place = f"{row['file']}, line {row['line']}"
            raise CurlyarrowError(f"{place} cannot be read, so nothing was locked: `curlyarrow check` says why.")
        rows.append(
            {"name": name, "family_key": row["family_key"], "step": row["step"], "checked_with": row["checked_with"]}
        )
    with project.store.turn() as connection:
        connection.register("locked", pl.DataFrame(rows))
        connection.execute("""
            INSERT INTO benchmark_families BY NAME
            FROM locked ANTI JOIN benchmark_families USING (name, step, checked_with)""")
    return len(rows)


def recheck_benchmarks(project: Project) -> None:
    """Keys can change with RDKit's version, and a lock must follow them."""
    sql = "DELETE FROM benchmark_families WHERE name = ? AND checked_with != ?"
    stamp = checks_stamp(project.rules)
    outdated = "SELECT name, list(step) AS steps FROM benchmark_families WHERE checked_with != ? GROUP BY name"
    for benchmark in project.store.rows(outdated, [stamp]):
        lock_benchmark(project, benchmark["name"], map(Record, benchmark["steps"]))
        project.store.rows(sql, [benchmark["name"], stamp])
