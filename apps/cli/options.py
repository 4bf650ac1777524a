"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from ...curate.vocabulary import Level
lazy from ..workbench import Workbench

PROJECT_VARIABLE = "CURLYARROW_PROJECT"
HERE = Path()

ProjectFolder = Annotated[Path, Option("--project", envvar=PROJECT_VARIABLE, metavar="DIR", help="The project folder.")]
AsJson = Annotated[bool, Option("--json", help="Write JSON Lines to standard output.")]
Reviewer = Annotated[
    str | None, Option("--reviewer", metavar="NAME", help="Your name in the history; by default your login.")
]
ReactionColumn = Annotated[str | None, Option(metavar="NAME", help="The reactions' column, by header or number.")]
ArrowsColumn = Annotated[str | None, Option(metavar="NAME", help="The arrow codes' column, by header or number.")]
Generated = Annotated[bool, Option("--generated", help="Take in generated steps, for training only.")]
Device = Annotated[str, Option(help="auto, cuda, mps or cpu.")]
ModelName = Annotated[str, Option("--model", help="chain, two-stage, lstm, seq2seq, builtin, or a saved model's name.")]
Threshold = Annotated[
    float | None, Option(min=0, max=1, help="For two-stage and lstm: the least score of a source or sink.")
]
Force = Annotated[bool, Option("--force", help="Replace the file if it exists.")]
FileLevel = Annotated[
    Level | None, Option("--kind", help="What reactions without arrows are; by default the file's first ones decide.")
]
Host = Annotated[str, Option(help="The address to listen on. Beyond loopback, visitors need the access token.")]
Port = Annotated[int, Option(min=1, max=65535, help="The port to listen on.")]
OpenBrowser = Annotated[bool, Option("--open/--no-open", help="Open the page in your browser.")]


def workbench(folder: Path, reviewer: str | None = None, *, required: bool = True) -> Workbench:
    return Workbench(folder, reviewer, required=required)


def number_or_text(step: str) -> int | str:
    """A stored step's number, or else the text as it is."""
    return int(step) if step.isdecimal() else step


def pass_down(context: Context) -> bool:
    """Whether a group was given a subcommand. If so, the group's own options count for that."""
    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: context.params}
    return bool(context.invoked_subcommand)
