"""The `export` command."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from ...curate.vocabulary import Format, Mode, Split
from ...curate.wording import counted, named
from .options import HERE, Force, ProjectFolder, workbench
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
    force: Force = False,
    project: ProjectFolder = HERE,
) -> None:
    """Write a snapshot's steps to a file, or its dataset card to a .md file.

    Example: curlyarrow export v1 --output train.parquet --split train
    """
    exported = workbench(project).export(name, output, form, split, mode, force)
    say(f"Wrote {counted(exported.steps, 'step') if exported.steps else 'the dataset card'} to {output}.")
    if exported.left_out:
        say(f"Left out {counted(exported.left_out, 'step')} that this format cannot hold.")
    if exported.incomplete:
        say(f"Not written as whole mechanisms, since some of their steps are left out: {named(exported.incomplete)}.")
