"""The queue: a table of jobs, and a lock for each worker's place, which the system frees if the worker dies."""

import json
import os
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from ...curate.errors import ConflictError, NotFoundError, Remedy
from ...curate.parallel import core_count
from ...db.project import Project
from ...train.registry import REPORT_FILE

JobState = Literal["queued", "running", "done", "failed", "cancelled"]

ANSWER_FILE = "answer.json"
_OPEN_STATES = ("queued", "running")
_ATTEMPTS = 2
_LOCK_SECONDS = 60
_STARTING_SECONDS = 30  # after which a worker that has not turned up is taken to have died
_WAITING = "state = 'queued' OR mail = 'due' AND place IS NULL"
# Nothing here may need SQLite 3.35, as RHEL 9 has 3.34.
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS jobs (
        id INTEGER PRIMARY KEY, kind TEXT, title TEXT, arguments TEXT, who TEXT, email TEXT, submitted TEXT,
        state TEXT DEFAULT 'queued', place INTEGER, attempts INTEGER DEFAULT 0,
        stage TEXT DEFAULT '', done REAL DEFAULT 0, outcome TEXT DEFAULT '', mail TEXT DEFAULT ''
    )"""


@dataclass(frozen=True)
class Job:
    id: int
    kind: Literal["pathway", "train", "suspects", "explain"]
    title: str
    arguments: dict[str, Any]  # a search's `Question`, or a run with its snapshot
    who: str
    email: str | None
    submitted: str  # in ISO form, UTC
    state: JobState
    attempts: int
    stage: str
    done: float  # the share of that stage
    outcome: str
    mail: str  # due, sent, why it was not sent, or nothing
    report: Path | None

    @property
    def is_open(self) -> bool:
        return self.state in _OPEN_STATES

    @property
    def is_settled(self) -> bool:
        """Nothing about it will change any more, its mail included."""
        return not self.is_open and self.mail != "due"


def detached() -> dict[str, Any]:
    """The options that let a process outlive the console that started it. Windows ignores `start_new_session`."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP}
    return {"start_new_session": True}


@dataclass(frozen=True)
class JobQueue:
    project: Project

    @property
    def _path(self) -> Path:
        return self.project.jobs / "jobs.sqlite"

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        self.project.require_writable()
        self.project.jobs.mkdir(exist_ok=True)
        with closing(sqlite3.connect(self._path, timeout=_LOCK_SECONDS)) as database, database:
            database.execute(_SCHEMA)
            database.execute("BEGIN IMMEDIATE")
            yield database

    def _update(self, sql: str, *values: object) -> int:
        """Gives how many jobs it changed."""
        with self._transaction() as database:
            return database.execute(sql, values).rowcount

    def _select(self, condition: str, *values: object) -> list[Job]:
        if not self._path.exists():
            return []
        mode = "ro" if self.project.is_read_only else "rw"
        with closing(
            sqlite3.connect(f"{self._path.resolve().as_uri()}?mode={mode}", timeout=_LOCK_SECONDS, uri=True)
        ) as database:
            database.row_factory = sqlite3.Row
            database.execute(_SCHEMA)
            rows = database.execute(f"SELECT * FROM jobs WHERE {condition} ORDER BY id DESC", values).fetchall()
        return list(map(self._job, rows))

    def _job(self, row: sqlite3.Row) -> Job:
        values = {name: value for name, value in dict(row).items() if name not in ("place", "arguments")}
        report = self.folder(row["id"]) / REPORT_FILE
        return Job(**values, arguments=json.loads(row["arguments"]), report=report if report.exists() else None)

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
        self.start_workers()
        return numbers

    def jobs(self) -> list[Job]:
        """The newest first."""
        self.start_workers()
        return self._select("true")

    def job(self, number: int) -> Job:
        if not (found := self._select("id = ?", number)):
            raise NotFoundError(f"There is no job {number}.", Remedy.LIST_JOBS)
        return found[0]

    def cancel(self, number: int) -> None:
        if not self._update(
            "UPDATE jobs SET state = 'cancelled' WHERE id = ? AND state IN (?, ?)", number, *_OPEN_STATES
        ):
            raise ConflictError(f"Job {number} has ended already ({self.job(number).state}).")

    def start_workers(self) -> None:
        """For the jobs that wait, those whose worker has died included."""
        if self.project.is_read_only or not self._select(f"{_WAITING} OR place IS NOT NULL"):
            return
        started = 0
        for place in range(core_count()):
            with self.holding(place) as held:
                if held and started < self.waiting():
                    started += 1
                    self._start_worker(place)

    def _start_worker(self, place: int) -> None:
        """Unless one is on its way: its place looks free until it has loaded, however often the jobs are listed."""
        marker = self.starting_marker(place)
        with suppress(FileNotFoundError):
            if abs(time.time() - marker.stat().st_mtime) < _STARTING_SECONDS:
                return
        marker.touch()
        with (self.project.jobs / "workers.log").open("ab") as log:
            # -P: a script in the user's folder that is named like a library must not stand in for it.
            module, folder = f"{__package__}.worker", str(self.project.folder.resolve())
            command = [sys.executable, "-P", "-m", module, folder, str(place)]
            env = {"OMP_NUM_THREADS": "1"} | dict(os.environ)  # there is a worker for each core
            subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=env, **detached())

    def starting_marker(self, place: int) -> Path:
        """The worker that was started for this place removes it."""
        return self.project.jobs / f".worker-{place}.starting"

    def waiting(self) -> int:
        return len(self._select(_WAITING))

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
            self._update(failing, crashed, _ATTEMPTS, place)
            self._update(
                "UPDATE jobs SET state = iif(state = 'running', 'queued', state), place = NULL WHERE place = ?", place
            )
            yield True
        finally:
            lock.release()

    def claim(self, place: int) -> Job | None:
        """The oldest job that is still to run, or whose mail is still to send."""
        sql = """UPDATE jobs SET state = iif(state = 'queued', 'running', state), attempts = attempts + 1, place = ?
                 WHERE id = ?"""
        with self._transaction() as database:
            (number,) = database.execute(f"SELECT min(id) FROM jobs WHERE {_WAITING}").fetchone()
            database.execute(sql, (place, number))
        return self.job(number) if number else None

    def progress(self, number: int, stage: str, done: float) -> bool:
        """False if the job has been cancelled."""
        sql = "UPDATE jobs SET stage = ?, done = ? WHERE id = ? AND state = 'running'"
        return bool(self._update(sql, stage, done, number))

    def end(self, number: int, state: JobState, outcome: str) -> None:
        """A job that was cancelled too late to stop has done its work, and says so."""
        sql = """UPDATE jobs SET state = ?1, outcome = ?2, mail = 'due'
                 WHERE id = ?3 AND (state = 'running' OR state = 'cancelled' AND ?1 = 'done')"""
        self._update(sql, state, outcome, number)

    def release(self, number: int, mail: str) -> None:
        self._update("UPDATE jobs SET mail = ?, place = NULL WHERE id = ?", mail, number)
