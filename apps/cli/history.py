"""Commands for the record of changes."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from ...curate.wording import counted, listed, named
from .options import HERE, AsJson, ProjectFolder, Reviewer, workbench
from .output import emit, say, table

commands = Typer()


@commands.command()
def history(
    limit: Annotated[int, Option(min=1, help="How many changes to show.")] = 20,
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """List the latest changes: who, when, what and why.

    Example: curlyarrow history --limit 5
    """
    changes = workbench(project, reviewer).history(limit)
    if as_json:
        for change in changes:
            emit(vars(change))
        return
    rows = ((c.id, f"{c.made_at:%Y-%m-%d %H:%M}", c.who, c.action, c.steps, c.why) for c in changes)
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
    undone = workbench(project, reviewer).undo(change)
    what, steps = f"{undone.change.action} {undone.change.why}".strip(), undone.outcome.steps
    which = f": {named(steps)}" if steps else ""
    say(f"Undid change {undone.change.id} ({what}), which touched {counted(len(steps), 'step')}{which}.")


@commands.command()
def merge(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="Another project, or a copy of this one.")],
    preview: Annotated[
        bool, Option("--preview", "--dry-run", help="Say what would come in, and save nothing.")
    ] = False,
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Bring in another project's steps, mechanisms, sources, votes and edits, as one change that can be undone.

    Example: curlyarrow merge ../bens-copy --preview
    """
    report = workbench(project, reviewer).merge(folder, preview)
    if as_json:
        emit(vars(report))
        return
    if report.is_empty:
        say(f"{folder} has nothing that this project lacks.")
        return
    say(f"{'Would bring' if preview else 'Brought'} in from {folder}, by {listed(report.authors or ['nobody named'])}:")
    for title, counts in (("New", report.new), ("Changed there", report.edited)):
        say(f"  {title}: {', '.join(counted(n, kind.removesuffix('s')) for kind, n in counts.items()) or 'nothing'}.")
    if report.rival_edits:
        say(f"  Edited on both sides: {named(report.rival_edits)}.")
    if report.disputed:
        say(f"  Disputed: {named(report.disputed)}. Settle them in `curlyarrow review`, or with `curlyarrow settle`.")
    for taken, used in report.renamed.items():
        say(f"  Their mechanism '{taken}' differs from yours, and is called '{used}' here.")
    say("Nothing was saved." if preview else "`curlyarrow undo` takes this back.")
