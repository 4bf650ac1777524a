"""Work in the background."""

import sqlite3
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from threading import Thread
from typing import Any

from ...curate.errors import CurlyarrowError, InvalidError, NotFoundError, Remedy
from ...curate.vocabulary import Mode
from ...curate.wording import counted
from ...db.search import Query, search
from ...db.writer import require_name
from ...train.pathways.question import Question
from ...train.pathways.results import Answer, read_answer
from ...train.presets import Run
from ...train.registry import current_models
from ..jobs.mail import recipient
from ..jobs.queue import ANSWER_FILE, Job, JobQueue
from .base import number_of
from .training import Training

_WATCH_SECONDS = 5


class Jobs(Training):
    def jobs(self) -> list[Job]:
        """The newest first. Looking also restarts whatever a crash has stopped."""
        return JobQueue(self.project).jobs()

    def keep_jobs_running(self) -> None:
        """From now on, restart a dead worker's job without waiting for someone to look. For servers."""

        def watch() -> None:
            while True:
                with suppress(CurlyarrowError, OSError, sqlite3.Error):  # whoever looks next is told
                    JobQueue(self.project).start_workers()
                time.sleep(_WATCH_SECONDS)

        Thread(target=watch, daemon=True).start()

    def cancel_job(self, number: int) -> None:
        """A running job stops at its next report of progress."""
        JobQueue(self.project).cancel(number_of(number))

    def job_answer(self, number: int) -> Answer:
        """A finished search's answer."""
        if not (path := JobQueue(self.project).folder(number_of(number)) / ANSWER_FILE).exists():
            raise NotFoundError(f"Job {number} has no routes to show.", Remedy.LIST_JOBS)
        return read_answer(path.read_text("utf-8"))

    def submit_searches(self, questions: Mapping[int, Question], file: str = "", email: str | None = None) -> list[int]:
        """The questions by their line in `file`. If any is faulty, none is submitted. Gives the jobs' numbers."""
        for line, question in questions.items():
            try:
                question.read()
            except CurlyarrowError as error:
                raise InvalidError(f"{file}:{line}: {error} Nothing was submitted." if file else error) from None
        for model in {question.model for question in questions.values()}:
            current_models(self.project.models, model)
        jobs = [(f"{question.id} {question.reactants}".strip(), asdict(question)) for question in questions.values()]
        return self._submit("pathway", jobs, email)

    def submit_training(self, run: Run, snapshot: str | None = None, generated: bool = False) -> int:
        return self._submit_run("train", run, snapshot, generated)

    def submit_suspects(self, run: Run | None = None, snapshot: str | None = None) -> int:
        return self._submit_run("suspects", run or Run(), snapshot, False)

    def submit_explaining(self) -> int:
        """`explain_stored`, in the background."""
        if not (count := len(search(self._checked, Query(mode=Mode.OVERALL)))):
            raise NotFoundError("The project has no overall reaction to explain.", Remedy.IMPORT_STEPS)
        return self._submit("explain", [(counted(count, "overall reaction"), {})], None)[0]

    def _submit_run(self, kind: str, run: Run, snapshot: str | None, generated: bool) -> int:
        """The snapshot is fixed now, so that a resumed job sees the same steps."""
        name = self.snapshot_to_train_on(snapshot, generated).name
        job = f"{run.model}, {run.preset} preset, on {name}", {"snapshot": name, "run": asdict(run)}
        return self._submit(kind, [job], None)[0]

    def _submit(self, kind: str, jobs: list[tuple[str, dict[str, Any]]], email: str | None) -> list[int]:
        require_name(self.reviewer)
        self.project.require_writable()
        return JobQueue(self.project).submit(kind, jobs, self.reviewer, recipient(self.project, email))
