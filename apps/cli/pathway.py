"""The command that searches for routes."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from ...curate.errors import InvalidError
from ...curate.formats.atomic import refuse_existing
from ...curate.vocabulary import Mode
from ...curate.wording import counted, tally
from ...train.pathways.question import Question, peaks_in, questions_in
from ...train.pathways.report import writer_for
from ...train.pathways.results import Answer, Refusal
from ...train.pathways.wording import about_no_reaction, about_route, about_search, asides, columns, entries
from .flasks import FLASK_HELP, Additions, ReadBack
from .options import HERE, AsJson, Device, Force, ModelName, ProjectFolder, Reviewer, workbench
from .output import emit, note, progress, say, table
from .start_up import load_torch_for_inference
lazy from ...curate.formats.read import contents_of
lazy from ..workbench import Workbench

commands = Typer()

_MOST_SPELLED = 3  # targets whose first route is printed step by step


def _repeated(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=f"{text}; repeat it for more.")


@commands.command()
def pathway(
    smiles: Annotated[str | None, Argument(metavar="[FLASK]", help=f"All that is in the flask: {FLASK_HELP}.")] = None,
    then: Additions = None,
    excess: Annotated[list[str] | None, _repeated("TEXT", "A reagent that is never used up, as solvents are")] = None,
    impurities: Annotated[
        bool, Option("--impurities", help="With no target, also seek traces of side products.")
    ] = False,
    work_up: Annotated[
        bool, Option("--work-up/--as-is", help="Products neutral and free of salts, or as they form.")
    ] = True,
    target: Annotated[list[str] | None, _repeated("SMILES", "A structure to reach")] = None,
    formula: Annotated[list[str] | None, _repeated("TEXT", "A formula to reach")] = None,
    mz: Annotated[list[str] | None, _repeated("X", "A monoisotopic m/z")] = None,
    mass: Annotated[list[str] | None, _repeated("X", "A neutral monoisotopic mass")] = None,
    peaks: Annotated[
        Path | None, Option(metavar="FILE", help="A table with a column m/z, and any intensities.")
    ] = None,
    tolerance: Annotated[str | None, Option(help="Such as 5ppm or 0.01Da; by default it suits the digits.")] = None,
    adduct: Annotated[
        list[str] | None, _repeated("TEXT", "Only positive or negative ions, or one such as M+Na")
    ] = None,
    file: Annotated[
        Path | None, Option("--input", metavar="FILE", help="Columns id, reactants, and target, formula, mz or mass.")
    ] = None,
    branching: Annotated[int, Option(min=1, max=50, help="Steps followed from each mixture.")] = Question.branching,
    depth: Annotated[int, Option(min=1, max=30, help="Steps in a route, at most.")] = Question.depth,
    seconds: Annotated[float, Option(min=0.01, max=86_400, help="The time for each search.")] = Question.seconds,
    equivalents: Annotated[int, Option(min=0, max=10, help="Extra equivalents of each reactant.")] = 0,
    model: ModelName = Question.model,
    mode: Annotated[Mode | None, Option(help="Only steps of this kind.")] = None,
    output: Annotated[
        Path | None, Option(metavar="FILE", help="Also save the routes, as .html, .csv or .json.")
    ] = None,
    add: Annotated[int | None, Option(min=1, metavar="N", help="Add the Nth route to the project, for review.")] = None,
    background: Annotated[bool, Option("--background", help="Submit as jobs, and return at once.")] = False,
    email: Annotated[str | None, Option(metavar="ADDRESS", help="Where the jobs' reports go.")] = None,
    force: Force = False,
    device: Device = "auto",
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Predict a flask's products and impurities, explain peaks, or find routes to a structure.

    Example: curlyarrow pathway 'CC(=O)Cl.NCc1ccccc1' --mz 150.0913 --output routes.html
    """
    if (smiles is None) == (file is None):
        raise InvalidError("Give either a flask or --input FILE.")
    if (output or add) and (background or email):
        raise InvalidError("A background job saves its own report: leave out --output and --add.")
    if output:
        writer_for(output)
        refuse_existing(output, force)
    bench = workbench(project, reviewer, required=bool(project != HERE or add or background or email))
    shared = Question(
        smiles or "",
        structures=target or (),
        formulas=formula or (),
        mzs=mz or (),
        masses=mass or (),
        tolerance=tolerance,
        adducts=adduct or (),
        branching=branching,
        depth=depth,
        seconds=seconds,
        equivalents=equivalents,
        model=model,
        mode=mode,
        then=then or (),
        excess=excess or (),
        work_up=work_up,
        impurities=impurities,
    ).with_peaks(peaks_in(str(peaks), contents_of(peaks)) if peaks else ())
    replace(shared, reactants=smiles or "C").read()  # a faulty option is not a fault of each row
    questions = questions_in(str(file), contents_of(file), shared) if file else {1: shared}
    if background or email:
        numbers = bench.submit_searches(questions, str(file or ""), email)
        if as_json:
            for number, question in zip(numbers, questions.values(), strict=True):
                emit({"id": question.id, "job": number})
        (note if as_json else say)(f"Submitted {counted(len(numbers), 'job')}: follow them with `curlyarrow jobs`.")
        return
    load_torch_for_inference()
    answers: list[Answer | Refusal] = []
    read_back = ReadBack()
    for (line, question), answer in zip(questions.items(), _answers(bench, questions, file, device), strict=True):
        answers.append(answer)
        if "error" in answer:
            note(f"{file}:{line}: {answer['error']}")
        if as_json:
            emit({"line": line, **answer})
        elif "error" not in answer:
            _show(question, answer, read_back.lines([question.reactants, *question.then]))
    if output:
        bench.save_answers(answers, output, force)
    if add:
        _add(bench, [answer for answer in answers if "error" not in answer], add)


def _answers(
    bench: Workbench, questions: dict[int, Question], file: Path | None, device: str
) -> Iterable[Answer | Refusal]:
    if file:
        return bench.answers(list(questions.values()), device)
    with progress() as report:
        return [bench.answer(questions[1], device, partial(report, "Searching"))]


def _add(bench: Workbench, answers: list[Answer], number: int) -> None:
    chosen = [(answer, answer["routes"][number - 1]) for answer in answers if len(answer["routes"]) >= number]
    if not chosen:
        raise InvalidError(f"There is no route {number}, so nothing was added.")
    summary = bench.add_routes(chosen)
    stored = f" Stored already: {tally(summary.skipped_by_status)}." if summary.skipped else ""
    note(f"Added {counted(summary.added, 'model-made step')} for review.{stored}")


def _show(question: Question, answer: Answer, readings: list[str]) -> None:
    heading = f"{answer['id']} {', then '.join([answer['reactants'], *question.then])}".lstrip()
    lines = (*readings, heading, f"The model {about_search(answer)}", *answer["cautions"], about_no_reaction(answer))
    say("\n".join(filter(None, lines)))
    if rows := entries(answer):
        cells = columns(rows)
        table(list(cells), zip(*cells.values(), strict=True))
    for title, route in asides(answer):
        say(f"{title} {route['structure']}, probability {route['probability']:.1g}: {about_route(route)}")
    first_routes = {row.route["target"]: (row.number, row.route) for row in reversed(rows) if row.route}
    distinct = {tuple(route["steps"]): number for number, route in first_routes.values() if route["steps"]}
    for steps in sorted(distinct, key=lambda steps: distinct[steps] or 0)[:_MOST_SPELLED]:
        say("\n  ".join([f"Route {distinct[steps]}:", *steps]))
