"""Commands for background jobs."""

import time
from typing import Annotated

from typer import Argument, Context, Option, Typer

from ...curate.limits import MAX_NUMBER
from .options import HERE, AsJson, ProjectFolder, pass_down, workbench
from .output import emit, say, table
lazy from ..workbench import Job

commands = Typer(help="List, wait for and cancel background jobs.")

_POLL_SECONDS = 0.5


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
    bench = workbench(project)
    while (jobs := bench.jobs()) and wait and not all(job.is_settled for job in jobs):
        time.sleep(_POLL_SECONDS)
    if as_json:
        for job in jobs:
            emit({name: value for name, value in vars(job).items() if name != "arguments"})
    elif jobs:
        rows = (
            (j.id, j.kind, j.state, j.who, j.title[:40], j.report or "", j.mail, _progress_or_outcome(j)) for j in jobs
        )
        table(("Job", "Kind", "State", "By", "Title", "Report", "Mail", "Outcome"), rows)
    else:
        say("There is no job: submit one with `curlyarrow pathway --background`.")


def _progress_or_outcome(job: Job) -> str:
    return f"{job.stage} {job.done:.0%}" if job.state == "running" else job.outcome.split("\n")[0]


@commands.command()
def cancel(
    numbers: Annotated[list[int], Argument(metavar="JOB...", min=1, max=MAX_NUMBER, help="The jobs' numbers.")],
    project: ProjectFolder = HERE,
) -> None:
    """Cancel jobs that are queued or running.

    Example: curlyarrow jobs cancel 12 13
    """
    bench = workbench(project)
    for number in numbers:
        bench.cancel_job(number)
        say(f"Cancelled job {number}.")
