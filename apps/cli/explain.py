"""The command that gives an overall reaction its mechanism."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from ...curate.errors import InvalidError
from ...curate.wording import counted
from .options import HERE, AsJson, ProjectFolder, Reviewer, workbench
from .output import emit, note, say

if TYPE_CHECKING:
    from ..workbench import Explained

commands = Typer()


@commands.command()
def explain(
    reaction: Annotated[
        str | None, Argument(metavar="[REACTION]", help="flask>>product, or reactants>reagents>product.")
    ] = None,
    file: Annotated[Path | None, Option("--input", metavar="FILE", help="Reactions, one a line or in a table.")] = None,
    add: Annotated[bool, Option("--add", help="Add each mechanism to the project, for review.")] = False,
    stored: Annotated[
        bool, Option("--stored", help="Explain the project's overall reactions and add them, as a background job.")
    ] = False,
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Give a whole mechanism for an overall reaction, with its by-products and any reagent that was left out.

    Example: curlyarrow explain 'CC(=O)Cl.NCc1ccccc1.CCN(CC)CC>>CC(=O)NCc1ccccc1'
    """
    from ...curate.record import Record

    if (reaction is not None) + (file is not None) + stored != 1:
        raise InvalidError("Give one of a reaction, --input FILE and --stored.")
    bench = workbench(project, reviewer, required=add or stored)
    if stored:
        job = bench.submit_explaining()
        emit({"job": job}) if as_json else say(f"Started job {job}. Follow it with `curlyarrow jobs`.")
        return
    if file:
        results: Iterable[Explained] = bench.explain_file(file)
    elif as_json:
        results = bench.explain_records([Record(reaction or "", line=1)])
    else:
        results = [bench.explain(reaction or "")]
    shown = _shown(results, as_json, numbered=bool(file))
    if add:
        summary = bench.add_explanations(shown)
        note(f"Added {counted(summary.added, 'step')} for review, and skipped {summary.skipped:,} already stored.")
    else:
        for _ in shown:
            pass


def _shown(results: Iterable["Explained"], as_json: bool, numbered: bool) -> Iterator["Explained"]:
    for result in results:
        if as_json:
            emit(_fields(result))
        else:
            say("\n".join(_lines(result, f"line {result.record.line}: " if numbered else "")))
        yield result


def _fields(result: "Explained") -> dict[str, object]:
    found = result.explanation
    return {
        "line": result.record.line,
        "input": result.record.text,
        "steps": [str(step) for step in found.steps] if found else [],
        "added": found.added if found else [],
        "template": found and found.template,
        "workup_from": found and found.workup_from,
        "held_back": [held.smiles for held in found.held_back] if found else [],
        "conditions": found.conditions if found else "",
        "message": result.message,
    }


def _lines(result: "Explained", place: str) -> Iterator[str]:
    """Remarks are comments, so that the output can be imported, checked or drawn as it is."""
    if not (found := result.explanation):
        yield f"# {place}{result.message}"
        return
    yield f"# {place}{found.summary()}"
    for number, step in enumerate(found.steps):
        if number == found.workup_from:
            yield "# work-up"
        yield str(step)
