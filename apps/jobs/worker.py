"""A process that runs jobs until none is waiting."""

import sys
import time
import traceback

from ...curate.errors import CurlyarrowError
from ...curate.parallel import core_count
from ..workbench import Workbench
from .mail import send_report
from .queue import Job, JobQueue
from .tasks import TASKS

# A job may arrive just as a worker leaves, while its place still looks taken; and a look at a place holds it for a
# moment. So a worker goes round the places more than once.
_ROUNDS, _PAUSE_SECONDS = 3, 0.1
_REPORT_SECONDS = 0.5


class _CancelledError(Exception):
    pass


def work(folder: str, started_for: int) -> None:
    bench = Workbench(folder, "worker")
    queue = JobQueue(bench.project)
    queue.starting_marker(started_for).unlink(missing_ok=True)
    for _ in range(_ROUNDS):
        for place in range(core_count()):
            with queue.holding(place) as held:
                while held and (job := queue.claim(place)):
                    if job.state == "running":
                        _run(bench.as_reviewer(job.who), queue, job)
                    job = queue.job(job.id)
                    queue.release(job.id, send_report(queue.project, job) if job.mail == "due" else "")
        time.sleep(_PAUSE_SECONDS)


def _run(bench: Workbench, queue: JobQueue, job: Job) -> None:
    last_report = 0.0

    def report(stage: str, done: float) -> None:
        nonlocal last_report
        # The end of a stage may be the last chance to stop.
        if time.monotonic() > last_report + _REPORT_SECONDS or done in (0, 1):
            last_report = time.monotonic()
            if not queue.progress(job.id, stage, done):
                raise _CancelledError

    try:
        queue.folder(job.id).mkdir(exist_ok=True)
        outcome = TASKS[job.kind](bench, job.arguments, queue.folder(job.id), report)
    except _CancelledError:
        pass
    except (CurlyarrowError, OSError) as error:
        queue.end(job.id, "failed", str(error))
    except Exception as error:  # noqa: BLE001  # one job's fault must not take the others with it
        traceback.print_exc()
        queue.end(job.id, "failed", f"An unexpected {type(error).__name__}: see jobs/workers.log.")
    else:
        queue.end(job.id, "done", outcome)


if __name__ == "__main__":
    work(sys.argv[1], int(sys.argv[2]))
