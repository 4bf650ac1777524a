"""The `draw` command."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from ...curate.errors import InvalidError
from ...curate.wording import counted
from .options import HERE, Force, ProjectFolder, number_or_text, workbench
from .output import say
lazy from ...curate.formats.read import contents_of

commands = Typer()

_WHAT = "A mechanism's name; or steps, each by its number or as text."


@commands.command()
def draw(
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="A .svg, .png, .pdf, .cdxml or .mrv file.")],
    what: Annotated[list[str] | None, Argument(metavar="[WHAT...]", help=_WHAT)] = None,
    file: Annotated[
        Path | None, Option("--input", metavar="FILE", help="Routes, as the JSON of `pathway` or `explain`.")
    ] = None,
    route: Annotated[int, Option(min=1, metavar="N", help="Which of the file's routes.")] = 1,
    plain: Annotated[bool, Option("--plain", help="All black, without maps, marks or step numbers.")] = False,
    abbreviate: Annotated[bool, Option(help="Write Ph, Boc, OEt and the like where nothing happens.")] = True,
    width: Annotated[int, Option(metavar="PIXELS", help="Where a scheme wraps. A bond is 36 pixels long.")] = 1100,
    title: Annotated[str | None, Option(help="In place of the mechanism's name.")] = None,
    conditions: Annotated[str | None, Option(help="In place of those on record.")] = None,
    citation: Annotated[str | None, Option(help="In place of that on record.")] = None,
    force: Force = False,
    project: ProjectFolder = HERE,
) -> None:
    """Draw a step, a mechanism or a route as a picture, or as a file for ChemDraw or Marvin.

    Example: curlyarrow draw 'Swern oxidation' --output swern.pdf --plain
    """
    if bool(what) == bool(file):
        raise InvalidError("Give either a mechanism's name or steps, or --input FILE.")
    steps = _route_in(file, route) if file else list(map(number_or_text, what or ()))
    is_lone_argument = not file and len(steps) == 1  # which may be a mechanism's name
    drawing = workbench(project, required=False).draw(
        steps[0] if is_lone_argument else steps,
        output,
        plain=plain,
        abbreviate=abbreviate,
        width=width,
        title=title,
        conditions=conditions,
        citation=citation,
        overwrite=force,
    )
    say(f"Drew {counted(len(drawing.steps), 'step')} in {output}.")


def _route_in(file: Path, number: int) -> list[int | str]:
    """The file is one JSON list of answers, or has an answer on each line."""
    contents = contents_of(file).strip()
    try:
        answers = json.loads(contents) if contents.startswith(b"[") else list(map(json.loads, contents.splitlines()))
        routes = [route for answer in answers for route in answer.get("routes", [answer])]
        steps = routes[number - 1].get("steps") or []
        if not isinstance(steps, list) or not all(isinstance(step, str) for step in steps):
            raise TypeError
        return steps
    except IndexError:
        raise InvalidError(f"{file} has {counted(len(routes), 'route')}, so there is no route {number}.") from None
    except ValueError, TypeError, AttributeError:
        raise InvalidError(f"{file} is not the JSON that `pathway` or `explain` writes.") from None
