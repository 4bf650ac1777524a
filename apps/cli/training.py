"""Commands that train and measure models."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from ...curate.errors import CurlyarrowError
from ...curate.formats.atomic import atomic_write, refuse_existing
from ...curate.vocabulary import Mode, Split
from ...curate.wording import counted
from ...train.presets import DEFAULT_KIND, Preset, Run, Without
from .files import checked_rows
from .options import (
    HERE,
    AsJson,
    Device,
    Force,
    Generated,
    ProjectFolder,
    Reviewer,
    Threshold,
    open_project,
    reviewer_name,
)
from .output import emit, note, progress, say, table

if TYPE_CHECKING:
    from ...train.evaluation.tables import Evaluation

commands = Typer()

Source = Annotated[str | None, Argument(metavar="[SNAPSHOT]", help="By default the live data, snapshotted first.")]
Kind = Annotated[str, Option("--model", help="chain, two-stage, lstm or seq2seq.")]
Length = Annotated[Preset, Option("--preset", help="How long to train.")]
OnlyMode = Annotated[Mode | None, Option("--mode", help="Only this kind of step; by default each that has enough.")]
Seed = Annotated[int, Option(min=0, max=999_999, help="The same seed repeats a run on a CPU, but not on a GPU.")]
ReportFile = Annotated[Path | None, Option("--report", metavar="FILE.html", help="Also write a report.")]


@commands.command()
def train(
    snapshot: Source = None,
    model: Kind = DEFAULT_KIND,
    preset: Length = Preset.DEFAULT,
    mode: OnlyMode = None,
    generated: Generated = False,
    without: Annotated[
        Without | None, Option(help="Leave these out, as an experiment: the model does not become current.")
    ] = None,
    seed: Seed = 0,
    device: Device = "auto",
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Train, evaluate and save a model for each mode. A run that was cut off resumes.

    Example: curlyarrow train v1 --preset quick
    """
    run, opened = Run(model, preset, seed, device, mode, without), open_project(project)

    from ...train.fitting.devices import choose_device, first_process_first, rank
    from ...train.registry import REPORT_FILE
    from ...train.retrain import Skipped, Trainer
    from ..training import described, snapshot_to_train_on

    choose_device(device)
    with first_process_first():
        chosen = snapshot_to_train_on(opened, snapshot, reviewer_name(reviewer), generated)
    if not rank():
        note(f"Training on snapshot {chosen.name} ({chosen.hash[:12]}).")
    with progress(silent=bool(rank())) as report:
        results = list(Trainer(opened.models, opened.cache, run, report).retrain(chosen))
    for result in results:
        if isinstance(result, Skipped):
            note(*described(result))
        elif as_json:
            emit({"name": result.saved.name, **result.saved.card})
        else:
            say("\n".join((*described(result), f"  Report: {result.saved.folder / REPORT_FILE}")))


@commands.command()
def evaluate(
    snapshot: Annotated[
        str | None, Argument(metavar="[SNAPSHOT]", help="A snapshot or a file; by default the latest snapshot.")
    ] = None,
    split: Annotated[Split, Option(help="Which of the snapshot's steps.")] = Split.VAL,
    file: Annotated[Path | None, Option("--input", metavar="FILE", help="Steps to score on instead.")] = None,
    model: Annotated[
        list[str] | None, Option(help="A kind or a saved model's name; repeat it. By default all current ones.")
    ] = None,
    mode: Annotated[Mode | None, Option(help="Only this mode; a file's steps are all given to its model.")] = None,
    threshold: Threshold = None,
    report: ReportFile = None,
    force: Force = False,
    device: Device = "auto",
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Compare models side by side: products recovered, top-k, time, and sources and sinks.

    Example: curlyarrow evaluate v1 --split test --model chain --model two-stage
    """
    from ...curate.formats.read import read_file
    from ...db.versions.snapshot import find_snapshot, snapshot_names
    from ...train.evaluation import compare

    opened = open_project(project)
    models = compare.chosen_models(opened.models, model or ())
    if report:
        refuse_existing(report, force)
    if snapshot and snapshot not in snapshot_names(opened.snapshots) and Path(snapshot).is_file():
        file = Path(snapshot)
    if file:
        steps, on = compare.steps_of_file(checked_rows(read_file(file), project), mode), file.name
    else:
        chosen = find_snapshot(opened.snapshots, snapshot)
        steps = chosen.steps().filter(split=split.value, **({"mode": mode.value} if mode else {}))
        on = f"the {split} split of {chosen.name}"
    with progress() as show:
        groups = list(compare.evaluate(models, steps, on, opened.snapshots, show, device, threshold))
    if unscored := len(steps) - sum(len(group[0].results) for group in groups):
        note(f"Left out {counted(unscored, 'step')} of modes for which there is no model.")
    _compare(groups, report, as_json)


@commands.command()
def ablate(
    snapshot: Source = None,
    without: Annotated[Without, Option(help="What the second model goes without.")] = Without.GENERATED,
    model: Kind = DEFAULT_KIND,
    preset: Length = Preset.DEFAULT,
    mode: OnlyMode = None,
    report: ReportFile = None,
    force: Force = False,
    seed: Seed = 0,
    device: Device = "auto",
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Train with and without the generated steps, the real ones or the spectators, and compare.

    Example: curlyarrow ablate --model two-stage --without generated
    """
    run, opened = Run(model, preset, seed, device, mode, promote=False), open_project(project)

    from ...db.versions.splits import is_generated
    from ...train.retrain import Skipped, Trainer
    from ..training import snapshot_to_train_on

    if report:
        refuse_existing(report, force)
    chosen = snapshot_to_train_on(opened, snapshot, reviewer_name(reviewer), without != Without.SPECTATORS)
    if without != Without.SPECTATORS and not len(chosen.steps().filter(is_generated())):
        raise CurlyarrowError(f"{chosen.name} has no generated steps: add some with `curlyarrow generate`.")
    by_mode: dict[Mode, list[Evaluation]] = {}
    for variant in (run, replace(run, without=without)):
        with progress() as show:
            for result in Trainer(opened.models, opened.cache, variant, show).retrain(chosen):
                if not isinstance(result, Skipped):
                    by_mode.setdefault(result.model.mode, []).append(result)
    if not (groups := [group for group in by_mode.values() if len(group[0].results)]):
        raise CurlyarrowError("The models are saved, but no real step is held out: use `curlyarrow evaluate FILE`.")
    _compare(groups, report, as_json)


def _compare(groups: Sequence[Sequence["Evaluation"]], report: Path | None, as_json: bool) -> None:
    from ...train.evaluation.tables import side_by_side

    for group in groups:
        if as_json:
            for each in group:
                about = {name: each.saved.card[name] for name in ("model", "mode")}
                emit({"name": each.saved.name, **about, "without": each.saved.without, "on": each.on, **each.figures})
            continue
        say(f"{group[0].model.mode.capitalize()} steps, on {group[0].on}\n")
        for header, rows in side_by_side(group):
            table(header, rows)
            say()
    if report:
        from ...train.evaluation.report import model_report

        with atomic_write(report, overwrite=True) as draft:
            draft.write_text(model_report([each for group in groups for each in group]), "utf-8")


@commands.command()
def suspects(
    snapshot: Source = None,
    preset: Length = Preset.DEFAULT,
    mode: OnlyMode = None,
    top: Annotated[int, Option(min=1, help="How many to list.")] = 20,
    seed: Seed = 0,
    device: Device = "auto",
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Rank the stored steps that models which never saw them find least likely, and fill the Suspects queue.

    Example: curlyarrow suspects --top 50
    """
    from ...train.suspects import find_suspects
    from ..training import snapshot_to_train_on

    opened, run = open_project(project), Run(DEFAULT_KIND, preset, seed, device, mode)
    chosen = snapshot_to_train_on(opened, snapshot, reviewer_name(reviewer))
    with progress() as report:
        found = find_suspects(chosen, opened.models, opened.cache, run, report).head(top).to_dicts()
    if as_json:
        for row in found:
            emit(row)
    else:
        table(("Step", "Probability", "Text"), ((row["id"], f"{row['probability']:.1e}", row["step"]) for row in found))
        say("Judge them on the Suspects page of `curlyarrow review`.")
