"""Commands about a project as a whole."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

from ...curate.wording import counted, tally
from .options import HERE, AsJson, ProjectFolder, workbench
from .output import emit, say
lazy from ..workbench import Workbench

commands = Typer()

_COVERAGE = ("by_orbital_pair", "by_reaction_type", "by_element")  # which `status` does not wait for


@commands.command()
def init(
    folder: Annotated[Path | None, Argument(metavar="[DIR]", help="Where; by default the project folder.")] = None,
    project: ProjectFolder = HERE,
) -> None:
    """Make a new project.

    Example: curlyarrow init my-steps
    """
    made = Workbench.create(folder or project).folder
    say(f"Made a project in {made.resolve()}. From that folder, add steps with `curlyarrow import FILE`.")


@commands.command()
def status(project: ProjectFolder = HERE, as_json: AsJson = False) -> None:
    """Count the steps, findings, snapshots and models.

    Example: curlyarrow status --project my-steps
    """
    bench = workbench(project)
    counts = bench.overview()
    snapshots, models = [snapshot.name for snapshot in bench.snapshots()], [model.name for model in bench.models()]
    if as_json:
        emit(
            {name: value for name, value in vars(counts).items() if name not in _COVERAGE}
            | {"snapshots": snapshots, "models": models}
        )
        return
    say(f"{counted(counts.steps, 'step')} and {counted(counts.mechanisms, 'mechanism')} in {bench.folder.resolve()}")
    say(f"Status      {tally(counts.by_status)}")
    say(f"Mode        {tally(counts.by_mode)}")
    say(f"To review   {tally({f'with {severity}s': count for severity, count in counts.flagged.items()})}")
    say(f"Findings    {tally(counts.by_finding)}")
    say(f"Duplicates  {counts.exact_duplicates:,} exact")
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
    workbench(project).back_up(target)
    say(f"Copied the project to {target}. It opens like any other, with --project.")
