"""The `export` command."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from ...curate.vocabulary import Format, Mode, Split
from ...curate.wording import counted
from .options import HERE, ProjectFolder, open_project
from .output import say
from .snapshots import Name

commands = Typer()


@commands.command()
def export(
    name: Name,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="Its ending sets the format.")],
    form: Annotated[Format | None, Option("--format", help="A format other than the ending's.")] = None,
    split: Annotated[Split | None, Option(help="Only this split.")] = None,
    mode: Annotated[Mode | None, Option(help="Only this kind of step.")] = None,
    force: Annotated[bool, Option("--force", help="Replace the file if it exists.")] = False,
    project: ProjectFolder = HERE,
) -> None:
    """Write a snapshot's steps to a file, or its dataset card to a .md file.

    Example: curlyarrow export v1 --output train.parquet --split train
    """
    from ...db.versions import export as exporting
    from ...db.versions.snapshot import find_snapshot

    snapshot = find_snapshot(open_project(project).snapshots, name)
    written, left_out = exporting.export(snapshot, output, form, split=split, mode=mode, overwrite=force)
    say(f"Wrote {counted(written, 'step') if written or left_out else 'the dataset card'} to {output}.")
    if left_out:
        say(f"Left out {counted(left_out, 'step')} with single electrons or product stereo: MechSMILES has neither.")
