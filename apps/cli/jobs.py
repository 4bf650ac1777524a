"""Commands for background jobs."""

import time
from typing import Annotated

from typer import Argument, Context, Option, Typer

from .options import HERE, AsJson, ProjectFolder, open_project, pass_down
from .output import emit, say, table

commands = Typer(help="List, wait for and cancel background jobs.")


@commands.callback(invoke_without_command=True)
def _by_default(context: Context, project: ProjectFolder = HERE, as_json: AsJson = False) -> None:
    if not pass_down(context):
        list_all(False, project, as_json)


@commands.command("list")
def list_all(
    wait: Annotated[bool, Option("--wait", help="First wait until all have ended.")] = False,
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """List the jobs, the newest first, and restart any that a crash has stopped. `curlyarrow jobs` does the same.

    Example: curlyarrow jobs list --wait
    """
    from ...train.registry import REPORT_FILE
    from ..jobs.queue import OPEN_STATES, Queue

    queue = Queue(open_project(project))
    while (jobs := queue.jobs()) and wait and any(job["state"] in OPEN_STATES or job["mail"] == "due" for job in jobs):
        time.sleep(0.5)
    rows = []
    for job in jobs:
        report = path if (path := queue.folder(job["id"]) / REPORT_FILE).exists() else None
        if as_json:
            emit(
                {name: value for name, value in job.items() if name not in ("arguments", "place")} | {"report": report}
            )
        news = f"{job['stage']} {job['done']:.0%}" if job["state"] == "running" else job["outcome"].split("\n")[0]
        rows.append((job["id"], job["kind"], job["state"], job["title"][:40], report or "", job["mail"], news))
    if not as_json:
        header = "Job", "Kind", "State", "Title", "Report", "Mail", "Outcome"
        table(header, rows) if rows else say("There is no job: submit one with `curlyarrow pathway --background`.")


@commands.command()
def cancel(
    numbers: Annotated[list[int], Argument(metavar="JOB...", min=1, max=10**15, help="The jobs' numbers.")],
    project: ProjectFolder = HERE,
) -> None:
    """Cancel jobs that are queued or running.

    Example: curlyarrow jobs cancel 12 13
    """
    from ..jobs.queue import Queue

    for number in numbers:
        Queue(open_project(project)).cancel(number)
        say(f"Cancelled job {number}.")
