"""Commands that use a model on single steps."""

from itertools import tee
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from ...curate.errors import InvalidError
from ...curate.vocabulary import Mode
from ...train.presets import DEFAULT_KIND
from .flasks import FLASK_HELP, Additions, ReadBack
from .options import HERE, AsJson, Device, ModelName, ProjectFolder, Threshold, workbench
from .output import emit, note, say, table
from .start_up import load_torch_for_inference
lazy from ...curate.formats.read import read_lines
lazy from ...train.model import about_inertness

commands = Typer()


@commands.command()
def predict(
    smiles: Annotated[
        str | None, Argument(metavar="[FLASK]", help=f"{FLASK_HELP}; for seq2seq, reactants>reagents.")
    ] = None,
    file: Annotated[Path | None, Option("--input", metavar="FILE", help="One flask a line.")] = None,
    then: Additions = None,
    top: Annotated[int, Option(min=1, max=100, help="How many steps to list.")] = 10,
    model: ModelName = DEFAULT_KIND,
    mode: Annotated[Mode | None, Option(help="Only steps of this kind.")] = None,
    threshold: Threshold = None,
    device: Device = "auto",
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Rank the likeliest next steps, each with its arrows and probability.

    Example: curlyarrow predict 'CC(=O)Cl, NaOMe, THF' --top 3
    """
    if (smiles is None) == (file is None):
        raise InvalidError("Give either a flask or --input FILE.")
    model = "seq2seq" if (model, mode) == (DEFAULT_KIND, Mode.OVERALL) else model
    bench = workbench(project, required=project != HERE)
    load_torch_for_inference()
    predictor = bench.predictor(model, device, threshold)
    lines = dict(read_lines(file)) if file else {1: smiles or ""}
    if not lines:
        raise InvalidError(f"{file} is empty: write one flask a line.")
    additions, read_back = then or [], ReadBack()
    for line, outcome in zip(lines, bench.predict_each(predictor, lines.values(), additions, top, mode), strict=True):
        for reading in read_back.lines([lines[line], *additions]):
            if as_json:
                note(reading)
            else:
                say(reading)
        if as_json:
            emit({"line": line, **outcome._asdict(), "predictions": [found.to_json() for found in outcome.predictions]})
        if outcome.error and not file:
            raise InvalidError(outcome.error)
        if outcome.error:
            note(f"{file}:{line}: {outcome.error}")
        elif not as_json:
            say("\n".join((f"{outcome.reactants} ({outcome.mode})", *outcome.cautions)))
            if verdict := about_inertness(outcome.no_reaction, outcome.lacks):
                say(verdict)
            rows = [(f"{found.probability:.1%}", found.products, found.step) for found in outcome.predictions]
            if rows:
                table(("Probability", "Products", "Step"), rows)
            else:
                say("The model finds no step.")
            for rank, found in enumerate(outcome.predictions, 1):
                for finding in found.findings:
                    say(f"Row {rank} is doubtful ({finding.code}): {finding.message}")


@commands.command()
def score(
    file: Annotated[Path, Argument(metavar="FILE", help="Steps in any supported format.")],
    model: ModelName = DEFAULT_KIND,
    device: Device = "auto",
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Give the probability that the current model assigns to each step.

    Example: curlyarrow score steps.txt
    """
    bench = workbench(project, required=project != HERE)
    load_torch_for_inference()
    predictor = bench.predictor(model, device)
    rows, copies = tee(bench.check_file(file))
    for row, result in zip(rows, predictor.score(copies), strict=True):
        step = row["step"] or row["text"]
        if as_json:
            instead = result.instead and result.instead.to_json()
            emit({"line": row["line"], "step": step, **result._asdict(), "instead": instead})
        else:
            say(f"{row['file']}:{row['line']}: {result.error or f'{result.probability:.3g}  {step}'}")
