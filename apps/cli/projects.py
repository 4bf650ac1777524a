"""Commands about a project as a whole."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

from ...curate.wording import counted, tally
from .options import HERE, AsJson, ProjectFolder, open_project
from .output import emit, say

commands = Typer()


@commands.command()
def init(
    folder: Annotated[Path | None, Argument(metavar="[DIR]", help="Where; by default the project folder.")] = None,
    project: ProjectFolder = HERE,
) -> None:
    """Make a new project.

    Example: curlyarrow init my-steps
    """
    from ...db.project import Project

    made = Project.create(folder or project).folder
    say(f"Made a project in {made.resolve()}. From that folder, add steps with `curlyarrow import FILE`.")


@commands.command()
def status(project: ProjectFolder = HERE, as_json: AsJson = False) -> None:
    """Count the steps, findings, snapshots and models.

    Example: curlyarrow status --project my-steps
    """
    from ...db.overview import overview
    from ...db.versions.snapshot import list_snapshots
    from ...train.registry import list_models

    opened = open_project(project, checked=True)
    counts = overview(opened)
    snapshots = [snapshot.name for snapshot in list_snapshots(opened.snapshots)]
    models = [model.name for model in list_models(opened.models)]
    if as_json:
        emit(counts | {"snapshots": snapshots, "models": models})
        return
    say(f"{counted(counts['steps'], 'step')} in {opened.folder.resolve()}")
    say(f"Status      {tally(counts['by_status'])}")
    say(f"Mode        {tally(counts['by_mode'])}")
    say(f"To review   {tally({f'with {severity}s': count for severity, count in counts['flagged'].items()})}")
    say(f"Findings    {tally(counts['by_finding'])}")
    say(f"Duplicates  {counts['exact_duplicates']:,} exact")
    say(f"Snapshots   {', '.join(snapshots) or 'none'}")
    say(f"Models      {', '.join(models) or 'none'}")


@commands.command()
def backup(
    target: Annotated[Path, Argument(metavar="DIR", help="A folder that does not exist yet.")],
    project: ProjectFolder = HERE,
) -> None:
    """Make a consistent copy of the project, even while it is in use.

    Example: curlyarrow backup ../my-steps-monday
    """
    open_project(project).back_up(target)
    say(f"Copied the project to {target}. It opens like any other, with --project.")
