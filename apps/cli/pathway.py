"""The command that searches for routes."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from ...curate.errors import InvalidError
from ...curate.formats.atomic import atomic_write, refuse_existing
from ...curate.vocabulary import Mode
from ...curate.wording import counted, tally
from ...train.pathways.question import Question, peaks_in, questions_in
from ...train.pathways.report import about_no_reaction, about_route, pathway_report, routes_by_target
from .options import HERE, AsJson, Device, Force, ModelName, ProjectFolder, Reviewer, workbench
from .output import emit, note, progress, say

if TYPE_CHECKING:
    from ..workbench import Workbench

commands = Typer()


def _repeated(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=f"{text}; repeat it for more.")


@commands.command()
def pathway(
    smiles: Annotated[str | None, Argument(metavar="[SMILES]", help="All reactants, joined by dots.")] = None,
    then: Annotated[list[str] | None, _repeated("SMILES", "What is added once the flask is at rest")] = None,
    target: Annotated[list[str] | None, _repeated("SMILES", "A structure to reach")] = None,
    formula: Annotated[list[str] | None, _repeated("TEXT", "A formula to reach")] = None,
    mz: Annotated[list[str] | None, _repeated("X", "A monoisotopic m/z")] = None,
    mass: Annotated[list[str] | None, _repeated("X", "A neutral monoisotopic mass")] = None,
    peaks: Annotated[Path | None, Option(metavar="FILE", help="A table with a column named m/z.")] = None,
    tolerance: Annotated[str | None, Option(help="Such as 5ppm or 0.01Da; by default it suits the digits.")] = None,
    adduct: Annotated[list[str] | None, _repeated("TEXT", "Only this of M+H, M+Na, M+K, M+NH4, M-H and ion")] = None,
    file: Annotated[
        Path | None, Option("--input", metavar="FILE", help="Columns id, reactants, and target, formula, mz or mass.")
    ] = None,
    branching: Annotated[int, Option(min=1, max=50, help="Steps followed from each mixture.")] = Question.branching,
    depth: Annotated[int, Option(min=1, max=30, help="Steps in a route, at most.")] = Question.depth,
    seconds: Annotated[float, Option(min=0.01, max=86_400, help="The time for each search.")] = Question.seconds,
    equivalents: Annotated[int, Option(min=0, max=10, help="Extra equivalents of each reactant.")] = 0,
    model: ModelName = Question.model,
    mode: Annotated[Mode | None, Option(help="Only steps of this kind.")] = None,
    output: Annotated[Path | None, Option(metavar="FILE", help="Also save the routes, as .html or .json.")] = None,
    add: Annotated[int | None, Option(min=1, metavar="N", help="Add the Nth route to the project, for review.")] = None,
    background: Annotated[bool, Option("--background", help="Submit as jobs, and return at once.")] = False,
    email: Annotated[str | None, Option(metavar="ADDRESS", help="Where the jobs' reports go.")] = None,
    force: Force = False,
    device: Device = "auto",
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Search for mechanisms that lead to structures, formulas or masses; with no target, for the worked-up products.

    Example: curlyarrow pathway 'CC(=O)Cl.NCc1ccccc1' --mz 150.0913 --output routes.html
    """
    from ...curate.formats.read import contents_of

    if (smiles is None) == (file is None):
        raise InvalidError("Give either the reactants' SMILES or --input FILE.")
    if (output or add) and (background or email):
        raise InvalidError("A background job saves its own report: leave out --output and --add.")
    if output and output.suffix.lower() not in (".html", ".json"):
        raise InvalidError(f"The format of {output} is unclear: end its name in .html or .json.")
    if output:
        refuse_existing(output, force)
    bench, mzs = (
        workbench(project, reviewer, required=bool(project != HERE or add or background or email)),
        [*(mz or ()), *(peaks_in(str(peaks), contents_of(peaks)) if peaks else ())],
    )
    sought = target or (), formula or (), mzs, mass or (), tolerance, adduct or ()
    shared = Question(smiles or "", *sought, branching, depth, seconds, equivalents, model, mode, then=then or ())
    replace(shared, reactants=smiles or "C").read()
    questions = questions_in(str(file), contents_of(file), shared) if file else {1: shared}
    if background or email:
        numbers = bench.submit_searches(questions, str(file or ""), email)
        if as_json:
            for number, question in zip(numbers, questions.values(), strict=True):
                emit({"id": question.id, "job": number})
        (note if as_json else say)(f"Submitted {counted(len(numbers), 'job')}: follow them with `curlyarrow jobs`.")
        return
    answers = []
    for answer in _answers(bench, questions, file, device):
        answers.append(answer)
        emit(answer) if as_json else _show(answer)
    if output:
        with atomic_write(output, force) as draft:
            as_html = output.suffix.lower() == ".html"
            draft.write_text(pathway_report(answers) if as_html else json.dumps(answers, indent=2), "utf-8")
    if add:
        chosen = [(answer, answer["routes"][add - 1]) for answer in answers if len(answer["routes"]) >= add]
        if not chosen:
            raise InvalidError(f"There is no route {add}, so nothing was added.")
        summary = bench.add_routes(chosen)
        stored = f" Stored already: {tally(summary.skipped_by_status)}." if summary.skipped else ""
        note(f"Added {counted(summary.added, 'model-made step')} for review.{stored}")


def _answers(
    bench: "Workbench", questions: dict[int, Question], file: Path | None, device: str
) -> Iterator[dict[str, Any]]:
    if file:
        answers = bench.answers(list(questions.values()), device)
    else:
        with progress() as report:
            answers = iter([bench.answer(questions[1], device, partial(report, "Searching"))])
    for line, answer in zip(questions, answers, strict=True):
        if "error" in answer:
            note(f"{file}:{line}: {answer['error']}")
        yield {"line": line, **answer}


def _show(answer: dict[str, Any]) -> None:
    if "error" in answer:
        return
    tried = f"{counted(answer['mixtures_tried'], 'mixture')} tried in {answer['seconds']:.1f} s"
    say("\n".join((f"{answer['id']} {answer['reactants']} ({tried})".lstrip(), *answer["cautions"])))
    if verdict := about_no_reaction(answer):
        say(verdict)
    for title, routes, nearest in routes_by_target(answer):
        say(title if routes else f"{title}: no route was found. {answer['ending']}")
        for route in routes:
            say(f"  {answer['routes'].index(route) + 1}. {route['structure']}: {about_route(route)}")
            for step in route["steps"] if route is routes[0] else ():
                say(f"       {step}")
        for route in nearest:
            say(f"  Nearest: {route['structure']}: {about_route(route)}")
