"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from ...db.project import Project

PROJECT_VARIABLE = "CURLYARROW_PROJECT"
HERE = Path()

ProjectFolder = Annotated[Path, Option("--project", envvar=PROJECT_VARIABLE, metavar="DIR", help="The project folder.")]
AsJson = Annotated[bool, Option("--json", help="Write JSON Lines to standard output.")]
Reviewer = Annotated[
    str | None, Option("--reviewer", metavar="NAME", help="Your name in the history; by default your login.")
]
ReactionColumn = Annotated[str | None, Option(metavar="NAME", help="The reactions' column, by header or number.")]
ArrowsColumn = Annotated[str | None, Option(metavar="NAME", help="The arrow codes' column, by header or number.")]
Host = Annotated[str, Option(help="The address to listen on. Beyond loopback, visitors need the access token.")]
Port = Annotated[int, Option(min=1, max=65535, help="The port to listen on.")]
OpenBrowser = Annotated[bool, Option("--open/--no-open", help="Open the page in your browser.")]


def open_project(folder: Path, *, checked: bool = False) -> "Project":
    """`checked` first brings the findings up to date with the project's rules."""
    from ...db.project import Project

    project = Project(folder)
    if checked:
        from ...db.rechecking import recheck

        recheck(project)
    return project


def reviewer_name(given: str | None) -> str:
    from ...db.project import default_reviewer

    return given or default_reviewer()
