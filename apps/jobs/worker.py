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


class _CancelledError(Exception):
    pass


def work(folder: str) -> None:
    bench = Workbench(folder, "worker")
    queue = JobQueue(bench.project)
    # A job may arrive just as this worker leaves, while its place still looks taken; and a look at a place holds it
    # for a moment. So it tries more than once.
    for _ in range(3):
        for place in range(core_count()):
            with queue.holding(place) as held:
                while held and (job := queue.claim(place)):
                    if job.state == "running":
                        _run(bench.as_reviewer(job.who), queue, job)
                    job = queue.job(job.id)
                    queue.release(job.id, send_report(queue.project, job) if job.mail == "due" else "")
        time.sleep(0.1)


def _run(bench: Workbench, queue: JobQueue, job: Job) -> None:
    last_report = 0.0

    def report(stage: str, done: float) -> None:
        nonlocal last_report
        if time.monotonic() > last_report + 0.5 or done in (0, 1):  # the end of a stage may be the last chance to stop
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
    work(sys.argv[1])
