"""Locked benchmark sets, which never reach training."""

from collections.abc import Iterable

from ...curate.errors import InvalidError, Remedy
from ...curate.record import Record
from ...curate.rows import assessed_rows, checks_stamp, to_frame
from ..project import Project
from ..tables import LOCKS
from ..writer import Change, Writer


def lock_benchmark(project: Project, name: str, records: Iterable[Record], who: str) -> int:
    """Keep these steps and their relatives out of every later snapshot's `train`. Returns how many were locked."""
    writer, rows = Writer(project, Change(who, "lock", name)), []
    for row in assessed_rows(records, project.rules):
        if not row["family_key"]:
            place = f"{row['file']}, line {row['line']}"
            raise InvalidError(f"{place} cannot be read, so nothing was locked.", Remedy.CHECK_FILE)
        rows.append({"name": name, "text": row["step"]} | {key: row[key] for key in ("family_key", "checked_with")})
    with writer.transaction():
        sql = "SELECT text FROM locks WHERE NOT removed AND name = ?"
        locked = {text for (text,) in writer.connection.execute(sql, [name]).fetchall()}
        writer.insert(LOCKS, [row for row in rows if row["text"] not in locked])
    return len(rows)


def recheck_benchmarks(project: Project) -> None:
    """Keys can change with RDKit's version, and a lock must follow them."""
    sql = "SELECT id, text FROM locks WHERE checked_with IS DISTINCT FROM ?"
    if not (locks := project.store.rows(sql, [checks_stamp(project.rules)])):
        return
    fresh = to_frame(list(assessed_rows((Record(lock["text"]) for lock in locks), project.rules)))
    with project.store.transaction() as connection:
        connection.register("fresh", fresh.select("family_key", "checked_with").hstack(to_frame(locks)))
        connection.execute("""
            UPDATE locks SET family_key = fresh.family_key, checked_with = fresh.checked_with
            FROM fresh WHERE locks.id = fresh.id""")
