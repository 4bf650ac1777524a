"""Training, measuring and choosing models. Torch is loaded only when it is needed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

lazy import polars as pl

from ...curate.errors import ConflictError, Remedy
from ...curate.vocabulary import Mode, Split, chosen, chosen_or_none
from ...curate.wording import counted
from ...db.history import AUTOMATIC_PROMOTION
from ...db.search import unchanged_and_awaiting
from ...db.versions.snapshot import Snapshot
from ...db.versions.splits import is_generated
from ...db.writer import Change, Writer
from ...train import registry
from ...train.presets import DEFAULT_KIND, Run, Without
from ...train.recipe.sources import CREDITS, OPEN_FILES
from ...train.registry import SavedModel
from .base import AnyPath, path_of, text_of
from .checking import Checking
from .importing import DOWNLOADS, Report, no_report
from .versions import Versions, WhichSnapshot
lazy from ...train.evaluation import compare
lazy from ...train.evaluation.report import model_report
lazy from ...train.evaluation.tables import side_by_side
lazy from ...train.fitting.devices import choose_device, first_process_first, rank
lazy from ...train.recipe.build import Recipe, build
lazy from ...train.retrain import Trainer
lazy from ...train.suspects import find_suspects, read_suspects

if TYPE_CHECKING:  # as the type of a field, a lazy import would load at once
    from ...train.evaluation.tables import Evaluation

PROMOTE, ROLL_BACK = "promote", "roll back"


@dataclass(frozen=True)
class ModelSummary:
    name: str
    current: bool
    model: str  # its kind
    mode: str
    snapshot: str | None  # None for the built-in model
    preset: str | None
    without: str | None
    steps: int
    top1: float | None
    top10: float | None
    report: Path | None


@dataclass(frozen=True)
class Trained:
    lines: tuple[str, ...]  # what happened, in words
    model: SavedModel
    report: Path


@dataclass(frozen=True)
class Comparison:
    groups: list[list[Evaluation]]  # for each mode, its models' results on the same steps
    unscored: int = 0  # steps of modes for which there is no model

    def tables(self, group: Sequence[Evaluation]) -> Iterator[tuple[Sequence[str], Sequence[Sequence[str]]]]:
        """Headers and rows."""
        yield from side_by_side(group)

    def html(self) -> str:
        return model_report([each for group in self.groups for each in group])


class Training(Versions, Checking):
    def snapshot_to_train_on(self, name: WhichSnapshot = None, generated: bool = False) -> Snapshot:
        """With no name, the live data, split by the project's scheme."""
        return self.snapshot(name) if name else self.create_snapshot(None, "Made for training", generated=generated)

    def train(
        self,
        snapshot: WhichSnapshot = None,
        run: Run | None = None,
        generated: bool = False,
        report: Report = no_report,
    ) -> Trained | None:
        """Train, evaluate and save a model. A run that was cut off resumes. Under `torchrun`, one process has it."""
        run = run or Run()
        choose_device(run.device)
        with first_process_first():
            chosen_snapshot = self.snapshot_to_train_on(snapshot, generated)
        result = self._retrain(chosen_snapshot, run, no_report if rank() else report)
        if not result:
            return None
        return Trained(
            tuple(_described(result.saved, chosen_snapshot)), result.saved, result.saved.folder / registry.REPORT_FILE
        )

    def _retrain(self, snapshot: Snapshot, run: Run, report: Report) -> Evaluation | None:
        self.project.require_writable()
        result = Trainer(self.project.models, self.project.cache, run, report).retrain(snapshot)
        if result and result.saved.card["promoted"]:
            change = Change(self.reviewer, AUTOMATIC_PROMOTION, result.saved.name)
            with Writer(self.project, change).transaction() as writer:
                writer.record()
        return result

    def evaluate(
        self,
        snapshot: WhichSnapshot = None,
        split: str = Split.VAL,
        file: AnyPath | None = None,
        models: Sequence[str] = (),
        mode: str | None = None,
        threshold: float | None = None,
        device: str = "auto",
        report: Report = no_report,
    ) -> Comparison:
        """Models, by default all current ones, on a snapshot's split or else on a file."""
        saved, only = compare.chosen_models(self.project.models, models), chosen_or_none(Mode, mode)
        if file:
            steps, on = compare.steps_of_file(self.check_file(file), only), path_of(file).name
        else:
            source, part = self.snapshot(snapshot), chosen(Split, split)
            steps, on = source.steps().filter(split=part.value), f"the {part} split of {source.name}"
            steps = steps.filter(mode=only.value) if only else steps
        groups = list(compare.evaluate(saved, steps, on, self.project.snapshots, report, device, threshold))
        return Comparison(groups, len(steps) - sum(len(group[0].results) for group in groups))

    def ablate(self, snapshot: WhichSnapshot, run: Run, without: str, report: Report = no_report) -> Comparison:
        """Train with and without the generated steps, the real ones or the spectators. Neither becomes current."""
        left_out = chosen(Without, without)
        source = self.snapshot_to_train_on(snapshot, generated=left_out != Without.SPECTATORS)
        if left_out != Without.SPECTATORS and not len(source.steps().filter(is_generated())):
            raise ConflictError(f"{source.name} has no generated steps.", Remedy.GENERATE_STEPS)
        variants = (replace(run, without=variant, promote=False) for variant in (None, left_out))
        both = [result for variant in variants if (result := self._retrain(source, variant, report))]
        if not both or not both[0].figures["steps"]:
            raise ConflictError("The models are saved, but no real step is held out: evaluate them on a file.")
        return Comparison([both])

    def find_suspects(
        self,
        snapshot: WhichSnapshot = None,
        run: Run | None = None,
        report: Report = no_report,
        fine_tune: bool = False,
    ) -> pl.DataFrame:
        """Rank the stored steps by how unlikely the built-in model finds them, and keep that ranking.

        With `fine_tune`, each step is instead scored by a model that is fine-tuned on the others.
        """
        source = self.snapshot_to_train_on(snapshot)
        return find_suspects(source, self.project.models, self.project.cache, run or Run(), report, fine_tune)

    def suspects(self) -> pl.DataFrame | None:
        """Those of the latest ranking that wait for your vote, the least likely first. None if there is no ranking."""
        if (ranked := read_suspects(self.project.models)) is None:
            return None
        return unchanged_and_awaiting(self._checked, ranked.drop_nulls("instead"), self.reviewer)

    def fetch_open_data(self, name: str, mirror: str | None = None) -> list[Path]:
        """Download and verify `uspto` or `synepd`, which the built-in model is made from. No project is needed."""
        return [file.download(self.folder / DOWNLOADS, mirror) for file in OPEN_FILES if file.dataset == name.lower()]

    def open_data_credit(self, name: str) -> str | None:
        return CREDITS.get(name.lower())

    def rebuild_builtin(
        self,
        output: AnyPath,
        data: AnyPath | None = None,
        patents: int | None = None,
        device: str = "auto",
        report: Report = no_report,
    ) -> None:
        """Make the built-in model afresh in the folder `output`, by default from what `fetch_open_data` saved."""
        choose_device(device)
        build(path_of(data or self.folder / DOWNLOADS), path_of(output), Recipe(patents), report, device)

    def models(self) -> list[ModelSummary]:
        """The built-in model, and then the project's, the oldest first."""
        current = {model.name for model in registry.current_by_role(self.project.models).values()}
        return [
            ModelSummary(
                name=model.name,
                current=model.name in current,
                model=model.card["model"],
                mode=model.card["mode"],
                snapshot=model.card["snapshot"]["name"] if model.card["snapshot"] else None,
                preset=model.card["settings"]["preset"],
                without=model.without,
                steps=model.card["trained_on"],
                top1=model.card["evaluation"]["top1"] if model.card["evaluation"] else None,
                top10=model.card["evaluation"]["top10"] if model.card["evaluation"] else None,
                report=report if (report := model.folder / registry.REPORT_FILE).exists() else None,
            )
            for model in registry.list_models(self.project.models)
        ]

    def model_report(self, name: str) -> str | None:
        """Its HTML, with links that lead to the pages of whichever app shows it."""
        path = registry.find_model(self.project.models, name).folder / registry.REPORT_FILE
        return path.read_text("utf-8").replace(registry.APP_ADDRESS, "") if path.exists() else None

    def current_in_place_of(self, name: str) -> str:
        """The model that promoting this one would replace: itself if it is current, and empty if there is none."""
        role = registry.find_model(self.project.models, name).roles[0]
        current = registry.current_by_role(self.project.models).get(role)
        return current.name if current else ""

    def promote(self, name: str, seen_current: str | None = None) -> str:
        """Make a model current. `seen_current` names the one that you saw as current, or is empty if you saw none."""
        with Writer(self.project, Change(self.reviewer, PROMOTE, text_of(name, "A name"))).transaction() as writer:
            writer.record()
            return registry.promote(self.project.models, name, seen_current).name

    def roll_back(self, kind: str = DEFAULT_KIND, mode: str | None = None, seen_current: str | None = None) -> str:
        """Gives the name of the model that is current again."""
        role = kind, str(Run(kind, mode=chosen_or_none(Mode, mode)).modes[0])
        current = registry.current_by_role(self.project.models).get(role)
        name = current.name if current else ""
        with Writer(self.project, Change(self.reviewer, ROLL_BACK, name)).transaction() as writer:
            writer.record()
            return registry.roll_back(self.project.models, *role, name if seen_current is None else seen_current).name


def _described(model: SavedModel, snapshot: Snapshot) -> Iterator[str]:
    card = model.card
    yield (
        f"Saved {model.name}: {counted(card['trained_on'], 'step')} of snapshot {snapshot.name}, "
        f"{card['seconds']:.0f} s on {card['device']}."
    )
    yield from (f"  {about.capitalize()}: {value}." for about, value in card["notes"].items())
    if (scores := card["evaluation"]) and scores["top1"] is not None:
        shares = {1: scores["top1"], 3: scores["top3"], 5: scores["top5"], 10: scores["top10"]}
        figures = "  ".join(f"top-{k} {share:.1%}" for k, share in shares.items())
        yield f"  {figures}  ({counted(scores['steps'], 'step')}, {scores['on']})"
    else:
        yield "  Not evaluated: no step new to it is held out. Import some as val, or evaluate it on a file."
    if versus := card["comparison"]:
        steps = counted(versus["steps"], "step")
        yield f"  Top-1 is {versus['top1']:.1%} against {versus['top1_before']:.1%} for {versus['with']}, on {steps}."
    if card["promoted"]:
        yield "  It is now the current model."
    elif versus:
        yield "  It is worse, so it is not current. You can still promote it."
    elif not model.without:
        yield "  Nothing shows that it beats the built-in model, so it is not current. You can still promote it."
