"""From a snapshot to a saved, evaluated model."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Final

import torch
from filelock import FileLock, Timeout
lazy import polars as pl

from ..curate.describe.identity import digest
from ..curate.errors import ConflictError, InvalidError, Remedy
from ..curate.parallel import map_items
from ..curate.spectators.edit import without_spectators
from ..curate.vocabulary import Level
from ..db.versions.snapshot import Snapshot
from .cache import FEATURES_VERSION
from .card import Contest, TrainingRecord
from .data_split import SCORED_COLUMNS, DataSplit, left_by_ablation, split_off_stopping, training_steps
from .evaluation.results import evaluate_steps, figures, unseen
from .evaluation.tables import Evaluation
from .familiarity import scope_of
from .families import step_keys
from .fitting.devices import choose_device, meet, rank
from .fitting.loop import Fitter
from .model import SEEN, Model, Report, TrainingSet
from .presets import DEFAULT_KIND, MODEL_KINDS, Run, Schedule, Without
from .provenance import provenance
from .registry import SavedModel, builtin_model, current_by_role, find_model, model_class, promote, save_model
lazy from .evaluation.report import model_report

MIN_STEPS = 10
_DECIDING: Final = ("top1", "reciprocal_rank", "probability")


@dataclass(frozen=True)
class Trainer:
    models: Path
    cache: Path
    run: Run
    report: Report

    def retrain(self, snapshot: Snapshot) -> Evaluation | None:
        """Under `torchrun`, only the first process evaluates and saves, and the others return None."""
        run, steps, started = self.run, snapshot.steps(), time.monotonic()
        choose_device(run.device)
        split = DataSplit.of(steps, run.modes)
        others = steps.join(split.train, "id", how="anti")
        split = replace(split, train=left_by_ablation(split.train, run.without))
        if len(split.train) < MIN_STEPS:
            raise ConflictError(
                f"{snapshot.name} has under {MIN_STEPS} training steps that are {' or '.join(run.modes)}: "
                "import more, and not all as val or test. Generated ones count only if they are asked for.",
                Remedy.IMPORT_STEPS,
            )
        with self.training_set(split.train, others, run.schedule) as data:
            if not (model := model_class(run.model).train(data)):
                raise ConflictError(f"A {run.model} model can learn from none of the steps of {snapshot.name}.")
            return None if rank() else self._finish(snapshot, split, data, model, started)

    @contextmanager
    def training_set(self, train: pl.DataFrame, others: pl.DataFrame, schedule: Schedule) -> Iterator[TrainingSet]:
        """Its checkpoints last until it ends well, so the same run resumes after a kill."""
        run, device = self.run, choose_device(self.run.device)
        fitted, stopping = split_off_stopping(train.sort("step"), MODEL_KINDS[run.model].stopping_share)
        # A step is also shown without its spectators, unless that is a step on which it is scored.
        scored = pl.concat([others["core_key"], stopping["core_key"]]).implode()
        bare = fitted.filter(pl.col("key") != pl.col("core_key"), ~pl.col("core_key").is_in(scored))["step"].to_list()
        steps = fitted["step"].to_list()
        if run.without == Without.SPECTATORS:
            alone = fitted.filter(pl.col("key") == pl.col("core_key"))["step"]
            steps, bare = [*alone, *map_items(without_spectators, bare)], []
        labels = {step: (source, sink) for step, source, sink in train.select("step", "source", "sink").iter_rows()}
        parent = find_model(self.models, run.parent) if run.parent else None
        if parent and parent.card["model"] != run.model:
            raise InvalidError(f"{parent.name} is not a {run.model} model, so training cannot start from it.")
        about = (run.model, run.preset, run.seed, schedule, parent and parent.card["created"], len(steps), len(bare))
        versions = f"{FEATURES_VERSION} {version('curlyarrow')}"
        folder = self.cache / "runs" / digest(repr(about), versions, repr(sorted(labels.items())), *steps, *bare)
        with _claimed(folder):
            yield TrainingSet(
                mode=run.modes[0] if len(run.modes) == 1 else None,
                preset=run.preset,
                steps=steps,
                also_bare=bare,
                stopping=stopping["step"].to_list(),
                labels=labels,
                parent=parent.load("cpu") if parent else None,
                fitter=Fitter(
                    schedule, device, run.seed, folder, lambda name, done: self.report(f"Training {name}", done)
                ),
                cache=self.cache / "features",
                report=self.report,
            )

    def _finish(
        self, snapshot: Snapshot, split: DataSplit, data: TrainingSet, model: Model, started: float
    ) -> Evaluation:
        run, parent = self.run, find_model(self.models, self.run.parent).card if self.run.parent else None
        inherited = [data.parent.tables[SEEN]] if data.parent else []
        model.tables[SEEN] = torch.cat([torch.as_tensor(step_keys(split.train["step"])), *inherited]).unique()
        results = evaluate_steps(model, split.scored, split.train, partial(self.report, "Evaluating"))
        candidate = run.promote and not run.without
        comparison = self._against_rivals(unseen(results), snapshot.folder.parent) if candidate else None
        # With nothing to compare on, a network that started from nothing is no match for the built-in one.
        is_better = not comparison["worse"] if comparison else run.model != DEFAULT_KIND or bool(parent)
        card: TrainingRecord = {
            "model": run.model,
            "mode": data.mode or Level.ELEMENTARY,
            "snapshot": {"name": snapshot.name, "hash": snapshot.hash},
            "parent": run.parent,
            "licences": sorted(_licences(snapshot).union(parent.get("licences", ()) if parent else ())),
            "seed": run.seed,
            "settings": {"preset": run.preset, "without": run.without, **asdict(run.schedule)},
            **provenance(model),
            "trained_on": len(data.steps),
            "carved_out": len(data.stopping),
            "scope": scope_of(data.steps, parent["scope"] if parent else None),
            "notes": data.notes,
            "by_products": {},
            "evaluation": {**figures(results), "on": split.scored_on} if len(unseen(results)) else None,
            "comparison": comparison,
            "promoted": candidate and is_better,
            "seconds": round(time.monotonic() - started, 1),
            "curves": data.fitter.curves_as_json(),
        }

        def evaluation(saved: SavedModel) -> Evaluation:
            return Evaluation(saved, model, card["mode"], split.scored_on, results)

        typical = sorted(data.steps, key=len)[len(data.steps) // 2]
        self.report("Saving", 1)  # the last moment at which a run can be cancelled
        saved = save_model(self.models, model, card, lambda saved: model_report([evaluation(saved)], typical))
        if card["promoted"]:
            promote(self.models, saved.name)
        return evaluation(saved)

    def _against_rivals(self, results: pl.DataFrame, snapshots: Path) -> Contest | None:
        """With the current models and the built-in one: the first comparison that is lost, or else the first."""
        current, comparisons = current_by_role(self.models), []
        rivals = [current.get((self.run.model, mode)) for mode in self.run.modes]
        if self.run.model == DEFAULT_KIND:
            rivals.append(builtin_model())
        for rival in dict.fromkeys(filter(None, rivals)):
            if comparison := self._against(rival, results, snapshots):
                comparisons.append(comparison)
        return max(comparisons, key=lambda comparison: comparison["worse"], default=None)

    def _against(self, rival: SavedModel, results: pl.DataFrame, snapshots: Path) -> Contest | None:
        """On the held-out steps that neither model was trained on. Top-1 decides, and the other figures break a tie."""
        steps = results.filter(pl.col("mode").is_in(list(map(str, rival.modes)))).select(SCORED_COLUMNS)
        model, train = rival.load(self.run.device), training_steps(rival, snapshots)
        theirs = unseen(evaluate_steps(model, steps, train, partial(self.report, f"Evaluating {rival.name}"), False))
        if not len(ours := results.join(theirs, "id", how="semi")):
            return None
        new, old = ([found[name] for name in _DECIDING] for found in map(figures, (ours, theirs)))
        return {"with": rival.name, "steps": len(ours), "top1": new[0], "top1_before": old[0], "worse": new < old}


@contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder.with_suffix(f".{rank()}.lock"), timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise ConflictError("The same training is running already: wait for it, or choose another seed.") from None
    try:
        yield
        meet()
        if not rank():
            shutil.rmtree(folder)
    finally:
        lock.release()


def _licences(snapshot: Snapshot) -> set[str]:
    return {source["licence"] for source in snapshot.manifest["sources"] if source["licence"]}
