"""Commands that list the trained models and choose the current ones."""

from typing import Annotated

from typer import Argument, Context, Option, Typer

from ...curate.vocabulary import Mode
from ...train.presets import DEFAULT_KIND
from .options import HERE, AsJson, ProjectFolder, Reviewer, pass_down, workbench
from .output import emit, say, table

commands = Typer(help="List the trained models, promote one, or roll back.")


@commands.callback(invoke_without_command=True)
def _by_default(context: Context, project: ProjectFolder = HERE, as_json: AsJson = False) -> None:
    if not pass_down(context):
        list_all(project, as_json)


@commands.command("list")
def list_all(project: ProjectFolder = HERE, as_json: AsJson = False) -> None:
    """List the built-in model and yours, the oldest first. `curlyarrow models` does the same.

    Example: curlyarrow models list
    """
    rows = [vars(model) for model in workbench(project).models()]
    if as_json:
        for row in rows:
            emit(row)
    else:
        shown = [
            {name: value for name, value in row.items() if name not in ("model", "mode", "report")} for row in rows
        ]
        table([name.capitalize() for name in shown[0]], (map(_cell, row.values()) for row in shown))


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.1%}"
    return "yes" if value is True else value or ""


@commands.command()
def promote(
    name: Annotated[str, Argument(metavar="NAME", help="As `curlyarrow models` lists it.")],
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
) -> None:
    """Make a model the current one of its kind and mode.

    Example: curlyarrow models promote chain-elementary-20270102-093000
    """
    say(f"{workbench(project, reviewer).promote(name)} is now current.")


@commands.command()
def rollback(
    model: Annotated[str, Option(help="The kind of model.")] = DEFAULT_KIND,
    mode: Annotated[Mode | None, Option(help="By default polar, or overall for seq2seq.")] = None,
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
) -> None:
    """Go back to the model that was current before. Nothing is deleted.

    Example: curlyarrow models rollback --mode radical
    """
    say(f"{workbench(project, reviewer).roll_back(model, mode)} is current again.")
