"""Commands for the record of changes."""

from typing import Annotated

from typer import Argument, Option, Typer

from ...curate.errors import CurlyarrowError
from ...curate.wording import counted
from .options import HERE, AsJson, ProjectFolder, Reviewer, open_project, reviewer_name
from .output import emit, say, table

commands = Typer()


@commands.command()
def history(
    limit: Annotated[int, Option(min=1, help="How many changes to show.")] = 20,
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """List the latest changes: who, when, what and why.

    Example: curlyarrow history --limit 5
    """
    from ...db.history import recent_changes

    changes = recent_changes(open_project(project), limit)
    if as_json:
        for change in changes:
            emit(change)
        return
    rows = ((c["id"], f"{c['made_at']:%Y-%m-%d %H:%M}", c["who"], c["action"], c["steps"], c["why"]) for c in changes)
    table(("Change", "When (UTC)", "Who", "Action", "Steps", "Why"), rows)


@commands.command()
def undo(
    change: Annotated[int | None, Argument(metavar="[CHANGE]", help="Its number; by default your latest.")] = None,
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
) -> None:
    """Take back a change, be it one decision or a whole import. Undoing an undo redoes it.

    Example: curlyarrow undo 42
    """
    from ...db import history

    opened, who = open_project(project), reviewer_name(reviewer)
    if change is None:
        if not (latest := history.last_change(opened, who)):
            raise CurlyarrowError(f"{who} has no change to undo: `curlyarrow history` lists everyone's.")
        change = latest["id"]
    say(f"Undid change {change}, which touched {counted(history.undo(opened, change, who), 'step')}.")
