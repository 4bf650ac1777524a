"""Commands that train and use models."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from ...curate.errors import CurlyarrowError
from ...curate.vocabulary import Mode
from ...train.presets import Preset
from .options import HERE, AsJson, ProjectFolder, Reviewer, open_project, reviewer_name
from .output import counted, emit, note, progress, say, table

commands = Typer()

Device = Annotated[str, Option(help="auto, cuda, mps or cpu.")]


@commands.command()
def train(
    snapshot: Annotated[
        str | None, Argument(metavar="[SNAPSHOT]", help="By default the live data, snapshotted first.")
    ] = None,
    model: Annotated[str, Option(help="The kind of model.")] = "chain",
    preset: Annotated[Preset, Option(help="How long to train.")] = Preset.DEFAULT,
    mode: Annotated[Mode | None, Option(help="Only this kind of step; by default each that has enough.")] = None,
    seed: Annotated[int, Option(min=0, max=999_999, help="The same seed repeats a run on the same hardware.")] = 0,
    device: Device = "auto",
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Featurise a snapshot, train on it, evaluate and save.

    Example: curlyarrow train v1 --preset quick
    """
    from ...db.versions.create import create_snapshot
    from ...db.versions.snapshot import find_snapshot

    opened = open_project(project)
    if snapshot:
        chosen = find_snapshot(opened.snapshots, snapshot)
    else:
        chosen = create_snapshot(opened, None, reviewer_name(reviewer), "Made for training")

    from ...train.retrain import Run, Skipped, retrain

    run = Run(model, preset, seed, device, mode)
    note(f"Training on snapshot {chosen.name} ({chosen.hash[:12]}).")
    with progress() as report:
        results = list(retrain(chosen, opened.models, run, report))
    for result in results:
        if isinstance(result, Skipped):
            note(f"Skipped {result.mode}: {counted(result.steps, 'training step')} is too few.")
        elif as_json:
            emit({"name": result.name, **result.card})
        else:
            _describe(result.name, result.card)


def _describe(name: str, card: dict[str, Any]) -> None:
    say(f"Saved {name}: {counted(card['trained_on'], 'step')}, {card['seconds']:.0f} s on {card['device']}.")
    if scores := card["evaluation"]:
        figures = "  ".join(f"top-{k} {scores[f'top{k}']:.1%}" for k in (1, 3, 5, 10))
        say(f"  {figures}  ({counted(scores['steps'], 'step')}, {scores['on']})")
    else:
        say("  Not evaluated: no step is held out. Import some with --split val.")


@commands.command()
def predict(
    smiles: Annotated[str | None, Argument(metavar="[SMILES]", help="All reactants, joined by dots.")] = None,
    file: Annotated[Path | None, Option("--input", metavar="FILE", help="One mixture a line.")] = None,
    top: Annotated[int, Option(min=1, max=100, help="How many steps to list.")] = 10,
    model: Annotated[str, Option(help="A kind of model, or a saved model's name.")] = "chain",
    mode: Annotated[Mode | None, Option(help="By default radical if a reactant is one, else polar.")] = None,
    device: Device = "auto",
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Rank the likeliest next steps, each with its arrows and probability.

    Example: curlyarrow predict 'CC(=O)Cl.C[O-]' --top 3
    """
    from ...curate.formats.read import read_lines
    from ...train.prediction import Predictor

    if (smiles is None) == (file is None):
        raise CurlyarrowError("Give either the reactants' SMILES or --input FILE.")
    predictor = Predictor(open_project(project).models, model, device)
    lines = dict(read_lines(file)) if file else {1: smiles or ""}
    if not lines:
        raise CurlyarrowError(f"{file} is empty: write one mixture a line, as SMILES.")
    for line, outcome in zip(lines, predictor.predict(lines.values(), top, mode), strict=True):
        if as_json:
            emit({"line": line, **outcome._asdict(), "predictions": [found._asdict() for found in outcome.predictions]})
        if outcome.error and not file:
            raise CurlyarrowError(outcome.error)
        if outcome.error:
            note(f"{file}:{line}: {outcome.error}")
        elif not as_json:
            say(f"{outcome.reactants} ({outcome.mode})")
            rows = [(f"{found.probability:.1%}", found.products, found.step) for found in outcome.predictions]
            table(("Probability", "Products", "Step"), rows) if rows else say("The model finds no step.")
