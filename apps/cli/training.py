"""Commands that train and measure models."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from ...curate.formats.atomic import atomic_write, refuse_existing
from ...curate.vocabulary import Mode, Split
from ...curate.wording import counted
from ...train.presets import DEFAULT_KIND, Preset, Run, Without
from .options import (
    HERE,
    AsJson,
    Device,
    Force,
    Generated,
    ProjectFolder,
    Reviewer,
    Threshold,
    workbench,
)
from .output import emit, note, progress, say, table
lazy from ..workbench import Comparison

commands = Typer()

SnapshotToUse = Annotated[
    str | None, Argument(metavar="[SNAPSHOT]", help="By default the live data, snapshotted first.")
]
ModelKindOption = Annotated[str, Option("--model", help="chain, two-stage, lstm or seq2seq.")]
PresetOption = Annotated[Preset, Option("--preset", help="How long to train.")]
OnlyMode = Annotated[
    Mode | None, Option("--mode", help="Only this kind of step; by default all that the model can learn.")
]
Seed = Annotated[int, Option(min=0, max=999_999, help="The same seed repeats a run on a CPU, but not on a GPU.")]
ReportFile = Annotated[Path | None, Option("--report", metavar="FILE.html", help="Also write a report.")]


@commands.command()
def train(
    snapshot: SnapshotToUse = None,
    model: ModelKindOption = DEFAULT_KIND,
    preset: PresetOption = Preset.DEFAULT,
    mode: OnlyMode = None,
    generated: Generated = False,
    without: Annotated[
        Without | None, Option(help="Leave these out, as an experiment: the model does not become current.")
    ] = None,
    start: Annotated[
        str | None,
        Option("--from", metavar="NAME", help="Start from this model or from scratch, not builtin."),
    ] = None,
    seed: Seed = 0,
    device: Device = "auto",
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Train, evaluate and save a model, by default from the built-in one. A run that was cut off resumes.

    Example: curlyarrow train v1 --preset quick
    """
    run, bench = Run(model, preset, seed, device, mode, without, start=start), workbench(project, reviewer)
    with progress() as report:
        trained = bench.train(snapshot, run, generated, report)
    if trained and as_json:
        emit({"name": trained.model.name, **trained.model.card})
    elif trained:
        say("\n".join((*trained.lines, f"  Report: {trained.report}")))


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
    bench = workbench(project)
    if report:
        refuse_existing(report, force)
    if snapshot and Path(snapshot).is_file() and snapshot not in [each.name for each in bench.snapshots()]:
        file = Path(snapshot)
    with progress() as show:
        comparison = bench.evaluate(snapshot, split, file, model or (), mode, threshold, device, show)
    if comparison.unscored:
        note(f"Left out {counted(comparison.unscored, 'step')} of modes for which there is no model.")
    _compare(comparison, report, as_json)


@commands.command()
def ablate(
    snapshot: SnapshotToUse = None,
    without: Annotated[Without, Option(help="What the second model goes without.")] = Without.GENERATED,
    model: ModelKindOption = DEFAULT_KIND,
    preset: PresetOption = Preset.DEFAULT,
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
    run, bench = Run(model, preset, seed, device, mode), workbench(project, reviewer)
    if report:
        refuse_existing(report, force)
    with progress() as show:
        comparison = bench.ablate(snapshot, run, without, show)
    _compare(comparison, report, as_json)


def _compare(comparison: Comparison, report: Path | None, as_json: bool) -> None:
    for group in comparison.groups:
        if as_json:
            for each in group:
                about = {"model": each.saved.card["model"], "mode": each.mode}
                emit({"name": each.saved.name, **about, "without": each.saved.without, "on": each.on, **each.figures})
            continue
        say(f"{group[0].mode.capitalize()} steps, on {group[0].on}\n")
        for header, rows in comparison.tables(group):
            table(header, rows)
            say()
    if report:
        with atomic_write(report, overwrite=True) as draft:
            draft.write_text(comparison.html(), "utf-8")


@commands.command()
def suspects(
    snapshot: SnapshotToUse = None,
    preset: PresetOption = Preset.DEFAULT,
    mode: OnlyMode = None,
    top: Annotated[int, Option(min=1, help="How many to list.")] = 20,
    fine_tune: Annotated[
        bool, Option("--fine-tune", help="Score each step with a model that has learnt your others. It takes minutes.")
    ] = False,
    seed: Seed = 0,
    device: Device = "auto",
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Rank the stored steps that the built-in model finds least likely, and fill the Suspects queue.

    Example: curlyarrow suspects --top 50
    """
    bench, run = workbench(project, reviewer), Run(DEFAULT_KIND, preset, seed, device, mode)
    with progress() as report:
        found = bench.find_suspects(snapshot, run, report, fine_tune).head(top).to_dicts()
    if as_json:
        for row in found:
            emit(row)
    else:
        table(("Step", "Probability", "Text"), ((row["id"], f"{row['probability']:.1e}", row["step"]) for row in found))
        say("Judge them on the Suspects page of `curlyarrow review`.")


@commands.command()
def rebuild(
    output: Annotated[Path, Argument(metavar="DIR", help="Where the model goes, and what is needed to resume.")],
    data: Annotated[Path | None, Option(metavar="DIR", help="The open data; by default where `fetch` put it.")] = None,
    patents: Annotated[int | None, Option(min=1, metavar="N", help="Use only so many; by default all.")] = None,
    device: Device = "auto",
    project: ProjectFolder = HERE,
) -> None:
    """Make the built-in model afresh from `fetch uspto` and `fetch synepd`. It takes hours, and resumes.

    Example: curlyarrow rebuild new-builtin
    """
    with progress() as report:
        workbench(project, required=False).rebuild_builtin(output, data, patents, device, report)
    say(f"The model is in {output}. To use it, copy that folder into a project's `models` and promote it.")
