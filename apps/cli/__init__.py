"""The `curlyarrow` command. Each subcommand imports its libraries when it runs, so that `--help` is instant."""

import os
import sys
from pathlib import Path
from typing import Annotated
lazy from importlib.metadata import version

import typer

from ...curate.errors import CurlyarrowError
from ...curate.garbage import collect_garbage_rarely
from . import (
    curation,
    draw,
    explain,
    export,
    files,
    generate,
    history,
    jobs,
    mechanisms,
    models,
    pathway,
    prediction,
    projects,
    search,
    serve,
    snapshots,
    training,
    votes,
)
from .advice import with_advice
from .options import PROJECT_VARIABLE
from .output import note
lazy from ...curate.parallel import CLUSTER_VARIABLE

app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
for module in (projects, files, curation, search, votes, mechanisms, history, serve, export, draw):
    app.add_typer(module.commands)
for module in (training, prediction, pathway, explain, generate):
    app.add_typer(module.commands)
app.add_typer(snapshots.commands, name="snapshot")
app.add_typer(models.commands, name="models")
app.add_typer(jobs.commands, name="jobs")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"curlyarrow {version('curlyarrow')}")
        raise typer.Exit


@app.callback()
def _global_options(
    project: Annotated[Path | None, typer.Option(metavar="DIR", help="The project folder.")] = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to check and featurise on.")
    ] = None,
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Curate elementary reaction steps, and retrain the models that predict them. Start with `curlyarrow demo`."""
    if project:
        os.environ[PROJECT_VARIABLE] = str(project)
    if cluster:
        os.environ[CLUSTER_VARIABLE] = cluster


def main() -> None:
    collect_garbage_rarely()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]  # not every console has → or β
    run_command()


def run_command(arguments: list[str] | None = None) -> None:
    """By default, this process's. It ends in `SystemExit`."""
    try:
        app(arguments, prog_name="curlyarrow")
    except CurlyarrowError as error:
        note(f"Error: {with_advice(error)}")
        sys.exit(1)
    except OSError as error:
        note(
            f"Error: Cannot use {error.filename or 'a file'} ({error.strerror or error}): check the path and the disk."
        )
        sys.exit(1)
