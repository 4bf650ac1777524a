"""From a snapshot to saved, evaluated models: one for each mode that has enough steps."""

import platform
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl
import torch
from filelock import FileLock, Timeout

from ..curate.describe.identity import digest
from ..curate.errors import CurlyarrowError
from ..curate.parallel import core_count, map_items
from ..curate.spectators.edit import without_spectators
from ..curate.vocabulary import Mode
from ..db.versions.snapshot import Snapshot
from .cache import FEATURES_VERSION
from .data_split import SCORED_COLUMNS, DataSplit, left_by_ablation, split_off_stopping, training_steps
from .evaluation.results import evaluate_steps, figures, unseen
from .evaluation.tables import Evaluation
from .familiarity import scope_of
from .families import step_keys
from .fitting.devices import choose_device, cpu_capabilities, meet, rank, world_size
from .fitting.loop import Fitter
from .model import SEEN, Model, Report, TrainingSet
from .presets import KINDS, Run, Schedule, Without
from .registry import SavedModel, current_by_role, model_class, promote_all, save_model

MIN_STEPS = 10


@dataclass(frozen=True)
class Skipped:
    mode: Mode
    steps: int


@dataclass(frozen=True)
class _Unsaved:
    model: Model
    card: dict[str, Any]
    scored_on: str
    results: pl.DataFrame
    typical_step: str


@dataclass(frozen=True)
class Trainer:
    models: Path
    cache: Path
    run: Run
    report: Report

    def retrain(self, snapshot: Snapshot) -> Iterator[Evaluation | Skipped]:
        """Nothing is saved until every mode is done. Under `torchrun`, only the first process saves and yields."""
        run, steps = self.run, snapshot.steps()
        choose_device(run.device)
        plans = {mode: DataSplit.of(steps, mode) for mode in run.modes}
        taught = {mode: left_by_ablation(plan.train, run.without) for mode, plan in plans.items()}
        if all(len(train) < MIN_STEPS for train in taught.values()):
            raise CurlyarrowError(
                f"{snapshot.name} has under {MIN_STEPS} training steps that are {' or '.join(run.modes)}: "
                "import more, and not all as val or test. Generated ones count only with --generated."
            )
        finished: list[Skipped | _Unsaved] = []
        for mode, plan in plans.items():
            started, others = time.monotonic(), steps.join(plan.train, "id", how="anti")
            with self.training_set(mode, taught[mode], others, run.schedule) as data:
                model = model_class(run.model).train(data) if len(taught[mode]) >= MIN_STEPS else None
                if not model:
                    finished.append(Skipped(mode, len(taught[mode])))
                elif not rank():
                    division = DataSplit(taught[mode], plan.scored, plan.scored_on)
                    finished.append(self._finish(snapshot, division, data, model, started))
        if rank():
            return
        self.report("Saving", 1)  # the last moment at which a run can be cancelled
        results = [self._save(each) if isinstance(each, _Unsaved) else each for each in finished]
        saved = [result.saved for result in results if isinstance(result, Evaluation)]
        promote_all(self.models, [model for model in saved if model.card["promoted"]])
        yield from results

    @contextmanager
    def training_set(
        self, mode: Mode, train: pl.DataFrame, others: pl.DataFrame, schedule: Schedule
    ) -> Iterator[TrainingSet]:
        """Its checkpoints last until it ends well, so the same run resumes after a kill."""
        run, device = self.run, choose_device(self.run.device)
        fitted, stopping = split_off_stopping(train.sort("step"), KINDS[run.model].stopping_share)
        # A step is also shown without its spectators, unless that is a step on which it is judged.
        judged = pl.concat([others["core_key"], stopping["core_key"]]).implode()
        bare = fitted.filter(pl.col("key") != pl.col("core_key"), ~pl.col("core_key").is_in(judged))["step"].to_list()
        steps = fitted["step"].to_list()
        if run.without == Without.SPECTATORS:
            steps, bare = (
                [*fitted.filter(pl.col("key") == pl.col("core_key"))["step"], *map_items(without_spectators, bare)],
                [],
            )
        about = (
            run.model,
            run.preset,
            run.seed,
            schedule,
            FEATURES_VERSION,
            version("curlyarrow"),
            len(steps),
            len(bare),
        )
        folder = self.cache / "runs" / digest(repr(about), *steps, *bare, *stopping["step"])
        fitter = Fitter(
            schedule, device, run.seed, folder, lambda name, done: self.report(f"Training {mode} {name}", done)
        )
        with _claimed(folder):
            yield TrainingSet(
                mode, run.preset, steps, bare, stopping["step"].to_list(), fitter, self.cache / "features", self.report
            )

    def _finish(self, snapshot: Snapshot, plan: DataSplit, data: TrainingSet, model: Model, started: float) -> _Unsaved:
        run, mode = self.run, data.mode
        model.tables[SEEN] = torch.as_tensor(step_keys(plan.train["step"])).unique()
        results = evaluate_steps(model, plan.scored, plan.train, partial(self.report, f"Evaluating {mode}"))
        candidate = run.promote and not run.without
        comparison = self._against_current(mode, results, snapshot.folder.parent) if candidate else None
        card = {
            "model": run.model,
            "mode": mode,
            "snapshot": {"name": snapshot.name, "hash": snapshot.hash},
            "seed": run.seed,
            "settings": {"preset": run.preset, "without": run.without, **asdict(run.schedule)},
            "device": model.device.type,
            "hardware": _hardware(model.device),
            "versions": {name: version(name) for name in ("curlyarrow", "torch", "rdkit")},
            "trained_on": len(data.steps),
            "carved_out": len(data.stopping),
            "scope": scope_of(data.steps),
            "notes": data.notes,
            "evaluation": {"on": plan.scored_on, **figures(results)} if len(unseen(results)) else None,
            "comparison": comparison,
            "promoted": candidate and not (comparison and comparison["worse"]),
            "seconds": round(time.monotonic() - started, 1),
            "curves": {name: [[p._asdict() for p in c] for c in curves] for name, curves in data.fitter.curves.items()},
        }

        typical = sorted(data.steps, key=len)[len(data.steps) // 2]
        return _Unsaved(model, card, plan.scored_on, results, typical)

    def _save(self, new: _Unsaved) -> Evaluation:
        from .evaluation.report import model_report

        def evaluation(saved: SavedModel) -> Evaluation:
            return Evaluation(saved, new.model, new.scored_on, new.results)

        def report(saved: SavedModel) -> str:
            return model_report([evaluation(saved)], new.typical_step)

        return evaluation(save_model(self.models, new.model, new.card, report))

    def _against_current(self, mode: Mode, results: pl.DataFrame, snapshots: Path) -> dict[str, Any] | None:
        """On the held-out steps that neither model was trained on. Top-1 decides, and then the mean reciprocal rank."""
        if not (current := current_by_role(self.models).get((self.run.model, mode))):
            return None
        steps, report = unseen(results), partial(self.report, f"Evaluating {current.name}")
        model, train = current.load(self.run.device), training_steps(current, snapshots)
        theirs = unseen(evaluate_steps(model, steps.select(SCORED_COLUMNS), train, report, sites=False))
        if not len(fair := steps.join(theirs, "id", how="semi")):
            return None
        new, old = ((found["top1"], found["reciprocal_rank"]) for found in map(figures, (fair, theirs)))
        return {"with": current.name, "steps": len(fair), "top1": new[0], "top1_before": old[0], "worse": new < old}


@contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder.with_suffix(f".{rank()}.lock"), timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise CurlyarrowError("The same training is running already: wait for it, or choose another --seed.") from None
    try:
        yield
        meet()
        if not rank():
            shutil.rmtree(folder)
    finally:
        lock.release()


def _hardware(device: torch.device) -> dict[str, Any]:
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else cpu_capabilities().get("cpu_name")
    return {"processor": name, "cores": core_count(), "processes": world_size(), "system": platform.system()}
