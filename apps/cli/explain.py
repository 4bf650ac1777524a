"""The command that gives an overall reaction its mechanism."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from ...curate.errors import InvalidError
from ...curate.vocabulary import Mode
from ...curate.wording import counted
from .flasks import FLASK_HELP, Additions, ReadBack
from .options import HERE, AsJson, ProjectFolder, Reviewer, workbench
from .output import emit, note, say
lazy from ...curate.record import Record
lazy from ..workbench import Explained

commands = Typer()


@commands.command()
def explain(
    reaction: Annotated[
        str | None, Argument(metavar="[REACTION]", help=f"flask>>product, each as {FLASK_HELP}.")
    ] = None,
    file: Annotated[Path | None, Option("--input", metavar="FILE", help="Reactions, one a line or in a table.")] = None,
    then: Additions = None,
    add: Annotated[bool, Option("--add", help="Add each mechanism to the project, for review.")] = False,
    stored: Annotated[
        bool, Option("--stored", help="Explain the project's overall reactions and add them, as a background job.")
    ] = False,
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Give a whole mechanism for an overall reaction, with its by-products and any reagent that was left out.

    Example: curlyarrow explain 'AcCl, BnNH2, Et3N >> CC(=O)NCc1ccccc1'
    """
    if (reaction is not None) + (file is not None) + stored != 1:
        raise InvalidError("Give one of a reaction, --input FILE and --stored.")
    if stored and then:
        raise InvalidError("--then adds to a flask that you give, so it cannot go with --stored.")
    additions = then or []
    bench = workbench(project, reviewer, required=add or stored)
    if stored:
        job = bench.submit_explaining()
        if as_json:
            emit({"job": job})
        else:
            say(f"Started job {job}. Follow it with `curlyarrow jobs`.")
        return
    if file:
        results: Iterable[Explained] = bench.explain_file(file, additions)
    elif as_json:
        results = bench.explain_records([Record(reaction or "", line=1)], additions)
    else:
        results = [bench.explain(reaction or "", additions)]
    shown = _shown(results, additions, as_json, numbered=bool(file))
    if add:
        summary = bench.add_explanations(shown)
        note(f"Added {counted(summary.added, 'step')} for review, and skipped {summary.skipped:,} already stored.")
    else:
        for _ in shown:
            pass


def _shown(results: Iterable[Explained], then: list[str], as_json: bool, numbered: bool) -> Iterator[Explained]:
    read_back = ReadBack()
    for result in results:
        for reading in read_back.lines([result.record.text.removesuffix(f" {Mode.OVERALL}"), *then]):
            if as_json:
                note(reading)
            else:
                say(f"# {reading}")
        if as_json:
            emit(_fields(result))
        else:
            say("\n".join(_lines(result, f"line {result.record.line}: " if numbered else "")))
        yield result


def _fields(result: Explained) -> dict[str, object]:
    found = result.explanation
    return {
        "line": result.record.line,
        "input": result.record.text,
        "flask": result.flask,
        "steps": [str(step) for step in found.steps] if found else [],
        "added": found.added if found else [],
        "template": found and found.template,
        "workup_from": found and found.workup_from,
        "held_back": [held.smiles for held in found.held_back] if found else [],
        "conditions": found.conditions if found else "",
        "message": result.message,
    }


def _lines(result: Explained, place: str) -> Iterator[str]:
    """Remarks are comments, so that the output can be imported, checked or drawn as it is."""
    if not (found := result.explanation):
        yield f"# {place}{result.message}"
        return
    yield f"# {place}{found.summary()}"
    for number, step in enumerate(found.steps):
        if number == found.workup_from:
            yield "# work-up"
        yield str(step)
