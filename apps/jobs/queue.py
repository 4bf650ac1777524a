"""The queue: a table of jobs, and a lock for each worker's place, which the system frees if the worker dies."""

import json
import sqlite3
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ...curate.errors import CurlyarrowError
from ...curate.parallel import core_count
from ...db.project import Project

OPEN_STATES = ("queued", "running")
_ATTEMPTS = 2
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS jobs (
        id INTEGER PRIMARY KEY, kind TEXT, title TEXT, arguments TEXT, who TEXT, email TEXT, submitted TEXT,
        state TEXT DEFAULT 'queued', place INTEGER, attempts INTEGER DEFAULT 0,
        stage TEXT DEFAULT '', done REAL DEFAULT 0, outcome TEXT DEFAULT '', mail TEXT DEFAULT ''
    )"""

Job = dict[str, Any]


@dataclass(frozen=True)
class Queue:
    project: Project

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        self.project.jobs.mkdir(exist_ok=True)
        with closing(sqlite3.connect(self.project.jobs / "jobs.sqlite", timeout=60)) as database, database:
            database.row_factory = sqlite3.Row
            database.execute(_SCHEMA)
            yield database

    def _run(self, sql: str, *values: object) -> list[Job]:
        with self._transaction() as database:
            return [dict(row) for row in database.execute(sql, values)]

    def folder(self, number: int) -> Path:
        return self.project.jobs / str(number)

    def submit(self, kind: str, jobs: Iterable[tuple[str, dict[str, Any]]], who: str, email: str | None) -> list[int]:
        """Each job is a title and its arguments."""
        now = datetime.now(UTC).isoformat(timespec="seconds")
        sql = "INSERT INTO jobs (kind, title, arguments, who, email, submitted) VALUES (?, ?, ?, ?, ?, ?)"
        with self._transaction() as database:
            numbers = [
                database.execute(sql, (kind, title, json.dumps(arguments), who, email, now)).lastrowid or 0
                for title, arguments in jobs
            ]
        self.tend()
        return numbers

    def jobs(self) -> list[Job]:
        """The newest first. Looking also restarts whatever a crash has stopped."""
        if not self.project.jobs.exists():
            return []
        self.tend()
        return self._run("SELECT * FROM jobs ORDER BY id DESC")

    def job(self, number: int) -> Job:
        if not (found := self._run("SELECT * FROM jobs WHERE id = ?", number)):
            raise CurlyarrowError(f"There is no job {number}: `curlyarrow jobs` lists them.")
        return found[0]

    def cancel(self, number: int) -> None:
        """A running job stops at its next report of progress."""
        if not self._run(
            "UPDATE jobs SET state = 'cancelled' WHERE id = ? AND state IN (?, ?) RETURNING id", number, *OPEN_STATES
        ):
            raise CurlyarrowError(f"Job {number} has ended already ({self.job(number)['state']}).")

    def tend(self) -> None:
        free = 0
        for place in range(core_count()):
            with self.holding(place) as held:
                free += held
        for _ in range(min(free, self.waiting())):
            with (self.project.jobs / "workers.log").open("ab") as log:
                # -P: a script in the user's folder that is named like a library must not stand in for it.
                command = [sys.executable, "-P", "-m", f"{__package__}.worker", str(self.project.folder.resolve())]
                subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)

    def waiting(self) -> int:
        return len(self._run("SELECT id FROM jobs WHERE state = 'queued' OR mail = 'due' AND place IS NULL"))

    @contextmanager
    def holding(self, place: int) -> Iterator[bool]:
        """Whether the place was free. If it was, any job that is still marked as there has lost its worker."""
        lock = FileLock(self.project.jobs / f".worker-{place}.lock", timeout=0)
        try:
            lock.acquire()
        except Timeout:
            yield False
            return
        try:
            crashed = "Its worker died twice, perhaps for lack of memory: see jobs/workers.log."
            failing = """UPDATE jobs SET state = 'failed', outcome = ?, mail = 'due'
                         WHERE attempts >= ? AND state = 'running' AND place = ?"""
            self._run(failing, crashed, _ATTEMPTS, place)
            self._run(
                "UPDATE jobs SET state = iif(state = 'running', 'queued', state), place = NULL WHERE place = ?", place
            )
            yield True
        finally:
            lock.release()

    def claim(self, place: int) -> Job | None:
        """The oldest job that is still to run, or whose mail is still to send."""
        claimed = self._run(
            """UPDATE jobs SET state = iif(state = 'queued', 'running', state), attempts = attempts + 1, place = ?
               WHERE id = (SELECT min(id) FROM jobs WHERE state = 'queued' OR mail = 'due' AND place IS NULL)
               RETURNING *""",
            place,
        )
        return claimed[0] if claimed else None

    def progress(self, number: int, stage: str, done: float) -> bool:
        """False if the job has been cancelled."""
        sql = "UPDATE jobs SET stage = ?, done = ? WHERE id = ? AND state = 'running' RETURNING id"
        return bool(self._run(sql, stage, done, number))

    def end(self, number: int, state: str, outcome: str) -> None:
        sql = "UPDATE jobs SET state = ?, outcome = ?, mail = 'due' WHERE id = ? AND state = 'running'"
        self._run(sql, state, outcome, number)

    def release(self, number: int, mail: str) -> None:
        self._run("UPDATE jobs SET mail = ?, place = NULL WHERE id = ?", mail, number)
